// The chart of how the errors of approximations are distributed.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import { compare } from "../../metrics/compare/compare.ts";
import { describeFormat } from "../../tensors/describe.ts";
import { type AnyTensor, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { escapeHtml } from "../jupyter.ts";
import type { LabelledField } from "../read_field.ts";
import { isValid, onHost } from "../tensors.ts";
import { Chart, CHART_OPTIONS, type ChartOptions } from "./chart.ts";
import { histogram } from "./histogram.ts";
import { axis, lineStyles } from "./style.ts";

/** Options of {@link plotErrors}. */
export interface ErrorsOptions extends ChartOptions {
  /** The unit of the values, for the axis. Default: the reference's own `unit`, if any. */
  unit?: string;
  /** Marks missing values. Default: the reference's own `fillValue`, if any. */
  fillValue?: number;
}

const OPTIONS: OptionNames<ErrorsOptions> = { ...CHART_OPTIONS, unit: true, fillValue: true };

/** The furthest that the error axis reaches, as a multiple of the largest RMSE. */
const WIDEST = 5;

/**
 * Draws the distribution of each approximation's error. The axis ends at the worst error or at five
 * times the largest RMSE, whichever is less.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { quantize } from "@fewbits/fewbits";
 * import { plotErrors } from "@fewbits/fewbits/notebook";
 *
 * const weights = Float32Array.from({ length: 256 }, (_, i) => Math.sin(i));
 * const { figure } = await plotErrors(weights, { "4 bits": await quantize(weights, "q4_0") });
 * assert.equal(figure.data[0].name, "4 bits");
 * ```
 */
export async function plotErrors(
  reference: AnyTensor,
  approximations: Readonly<Record<string, AnyTensor>>,
  options: ErrorsOptions = {},
): Promise<Chart> {
  const action = "plot errors";
  checkOptions(action, options, OPTIONS);
  const { title = "The distribution of the error", fillValue } = options;
  const unit = options.unit ?? (reference as LabelledField)?.unit;
  const named = Object.entries(approximations);
  if (named.length === 0 || "shape" in approximations || ArrayBuffer.isView(approximations)) {
    throw new TypeError(`Cannot ${action}: give the approximations by name, as { name: tensor }`);
  }
  const exact = await onHost(action, reference, fillValue);
  const errors: Float64Array[] = [];
  let reach = 0;
  for (const [, tensor] of named) {
    const { maxAbs, rmse } = await compare(reference, tensor, { fillValue: exact.fillValue });
    if (maxAbs < Infinity) reach = Math.max(reach, Math.min(maxAbs, WIDEST * rmse));
    const { data } = await onHost(action, tensor);
    errors.push(
      new Float64Array(data).map((value, i) => value - exact.data[i])
        .filter((_, i) => isValid(exact, exact.data[i])),
    );
  }
  reach ||= 1;
  const styles = lineStyles(named.map(([, tensor]) => familyOf(tensor)));
  const data = named.map(([name], index) => ({
    name: escapeHtml(name),
    ...histogram(errors[index], -reach, reach),
    mode: "lines",
    line: styles[index].line,
  }));
  const layout = {
    xaxis: axis(`Error (${unit ?? "in the unit of the values"})`),
    yaxis: axis("Values per bin (%)", { rangemode: "tozero" }),
    showlegend: true,
  };
  return new Chart({ data, layout }, { title });
}

/** Plain floats have no family, even as a resident tensor, whose format names their type. */
function familyOf(tensor: AnyTensor): string | undefined {
  if (!("format" in tensor)) return undefined;
  const isPlain = tensor instanceof GpuTensor && /^f\d+$/.test(tensor.format.name);
  return isPlain ? undefined : describeFormat(tensor.format).family;
}
