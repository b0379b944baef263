// Histograms: of errors, and of weights beneath the levels of codebooks.

import { describeFormat } from "../../tensors/describe.ts";
import { codecOf } from "../../formats/table.ts";
import type { Format } from "../../formats/types.ts";
import { compare } from "../../metrics/compare.ts";
import { labelOf } from "../../metrics/sweep.ts";
import { type AnyTensor, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { escapeHtml } from "../jupyter.ts";
import { isValid, onHost } from "../tensors.ts";
import { Chart, type ChartOptions } from "./chart.ts";
import { axis, lineStyles, markOf } from "./style.ts";

/** Options of {@link plotErrors}. */
export interface ErrorsOptions extends ChartOptions {
  /** The unit of the values, for the axis. */
  unit?: string;
  /** Marks missing values. Default: the reference's own `fillValue`, if any. */
  fillValue?: number;
}

const BINS = 101;
/** How many times the largest RMSE the histogram of errors reaches, at most. */
const WIDEST = 5;

/** The centre of each bin from `low` to `high`, and its percentage of all `values`. */
function histogram(values: Float64Array, low: number, high: number): { x: number[]; y: number[] } {
  const width = (high - low) / BINS;
  const counts = new Array<number>(BINS).fill(0);
  for (const value of values) {
    if (value >= low && value <= high) {
      counts[Math.min(Math.floor((value - low) / width), BINS - 1)]++;
    }
  }
  return {
    x: counts.map((_, bin) => low + (bin + 0.5) * width),
    y: counts.map((count) => 100 * count / values.length),
  };
}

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
  { title = "The distribution of the error", unit, fillValue }: ErrorsOptions = {},
): Promise<Chart> {
  const action = "plot errors";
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

/**
 * Draws the levels of codebooks under the histogram of the weights, each divided by its block's
 * largest magnitude as the codebooks see them. The codebooks must share a `blockSize`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { plotCodebooks } from "@fewbits/fewbits/notebook";
 *
 * const weights = Float32Array.from({ length: 256 }, (_, i) => Math.sin(i));
 * const { figure } = await plotCodebooks(weights, { NF4: "nf4" });
 * assert.equal((figure.data[1].x as number[]).length, 16);
 * ```
 */
export async function plotCodebooks(
  weights: AnyTensor,
  codebooks: Readonly<Record<string, Format>>,
  { title = "Levels and weights" }: ChartOptions = {},
): Promise<Chart> {
  const action = "plot codebooks";
  const books = Object.entries(codebooks).map(([name, format]) => (
    { name: escapeHtml(name), ...levelsOf(action, format) }
  ));
  const blockSizes = new Set(books.map(({ blockSize }) => blockSize));
  if (blockSizes.size !== 1) {
    throw new RangeError(`Cannot ${action}: give one or more codebooks that share a blockSize`);
  }
  const [blockSize] = blockSizes;
  const field = await onHost(action, weights);
  const values = new Float64Array(field.data).filter((value) => isValid(field, value));
  const scaled = blockSize ? scaledByBlock(values, blockSize) : values;
  const low = scaled.reduce((a, b) => Math.min(a, b), Infinity);
  const high = scaled.reduce((a, b) => Math.max(a, b), -Infinity);

  const bars = {
    type: "bar",
    name: "weights",
    ...low < high ? histogram(scaled, low, high) : histogram(scaled, low - 1, low + 1),
    marker: { color: "#b0b0b0" },
  };
  const ticks = books.map(({ name, levels }) => ({
    x: levels,
    y: levels.map(() => name),
    yaxis: "y2",
    mode: "markers",
    marker: { ...markOf("codebook"), symbol: "line-ns-open", size: 16, line: { width: 2.5 } },
    hoverinfo: "x+y",
  }));
  const xTitle = blockSize ? `Weight ÷ largest magnitude in its block of ${blockSize}` : "Weight";
  const split = Math.min(0.09 * books.length, 0.6);
  const layout = {
    xaxis: axis(xTitle, { anchor: "y2" }),
    yaxis: axis("Weights per bin (%)", { domain: [split + 0.04, 1] }),
    yaxis2: { domain: [0, split], type: "category", range: [books.length - 0.5, -0.5] },
    bargap: 0,
    showlegend: false,
  };
  return new Chart({ data: [bars, ...ticks], layout }, { title });
}

function levelsOf(action: string, format: Format): { levels: number[]; blockSize?: number } {
  const codec = codecOf(action, format);
  if (codec.kind !== "planes" || codec.family !== "codebook") {
    throw new RangeError(`Cannot ${action}: ${labelOf(codec.format)} is not a codebook`);
  }
  const length = codec.format.values?.length ?? 2 ** codec.bits;
  const levels = Array.from({ length }, (_, code) => codec.grid.levelOf(code));
  return { levels, blockSize: codec.blockSize };
}

function scaledByBlock(values: Float64Array, blockSize: number): Float64Array {
  const scaled = values.slice();
  for (let start = 0; start < scaled.length; start += blockSize) {
    const block = scaled.subarray(start, start + blockSize);
    const peak = block.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
    block.set(block.map((value) => value / peak));
  }
  return scaled;
}
