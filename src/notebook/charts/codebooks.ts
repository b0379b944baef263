// The chart of codebooks' levels beneath the weights that they stand for.

import { checkOptions } from "../../base/options.ts";
import { peakOf } from "../../formats/scale_math.ts";
import { traitsOf } from "../../formats/table.ts";
import type { Format } from "../../formats/types.ts";
import { labelOf } from "../../metrics/sweep/sweep.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { escapeHtml } from "../jupyter.ts";
import { isValid, onHost } from "../tensors.ts";
import { Chart, CHART_OPTIONS, type ChartOptions } from "./chart.ts";
import { histogram } from "./histogram.ts";
import { axis, markOf } from "./style.ts";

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
  options: ChartOptions = {},
): Promise<Chart> {
  const action = "plot codebooks";
  checkOptions(action, options, CHART_OPTIONS);
  const { title = "Levels and weights" } = options;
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
  const traits = traitsOf(action, format);
  if (traits.kind !== "planes" || traits.family !== "codebook") {
    throw new RangeError(`Cannot ${action}: ${labelOf(traits.format)} is not a codebook`);
  }
  const length = traits.format.values?.length ?? 2 ** traits.bits;
  const levels = Array.from({ length }, (_, code) => traits.levels.levelOf(code));
  return { levels, blockSize: traits.blockSize };
}

function scaledByBlock(values: Float64Array, blockSize: number): Float64Array {
  const scaled = values.slice();
  for (let start = 0; start < scaled.length; start += blockSize) {
    const block = scaled.subarray(start, start + blockSize);
    const peak = Math.abs(peakOf(block)) || 1;
    block.set(block.map((value) => value / peak));
  }
  return scaled;
}
