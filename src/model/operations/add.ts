// The sum of two tensors of one shape.

import { kernel } from "../../gpu/kernel.ts";
import { dispatchEachValue, runStep, type Values } from "./step.ts";

const ADD = kernel("model/each_value#add");

/** `values + addends`. */
export function add(values: Values, addends: Values): Promise<Values> {
  const { shape } = values;
  return runStep({
    inputs: { values, addends },
    shape,
    definition({ values, addends }, results) {
      for (let i = 0; i < results.length; i++) results[i] = values[i] + addends[i];
    },
    kernels: (job, inputs, results) =>
      dispatchEachValue(job, ADD, shape, { byRow: { ...inputs, results } }),
  });
}
