// The nonlinearity of a feed-forward network.

import { kernel } from "../../gpu/kernel.ts";
import type { Architecture } from "../architecture.ts";
import { dispatchEachValue, runStep, type Values } from "./step.ts";

const ACTIVATIONS = {
  silu: (x: number) => x / (1 + Math.exp(-x)),
  gelu: (x: number) => x / 2 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
};

/** The activation of each value. With `factors`, it is a gate and multiplies them. */
export function activate(
  activation: Architecture["activation"],
  values: Values,
  factors?: Values,
): Promise<Values> {
  const { shape } = values;
  return runStep({
    inputs: { values, factors },
    shape,
    definition({ values, factors }, results) {
      const curve = ACTIVATIONS[activation];
      for (let i = 0; i < results.length; i++) results[i] = curve(values[i]) * (factors?.[i] ?? 1);
    },
    kernels(job, { values, factors }, results) {
      const constants = { GELU: activation === "gelu", GATED: factors !== undefined };
      return dispatchEachValue(job, kernel("model/each_value#activate", constants), shape, {
        byRow: { values, factors, results },
      });
    },
  });
}
