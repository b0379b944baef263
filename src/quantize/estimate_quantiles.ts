// Makes the codebook whose levels are all used about equally often.

import type { AnyTensor } from "../tensors/gpu_tensor.ts";
import type { Distribution } from "./fitting/distribution.ts";
import { type CodebookOptions, makeTable, type Method } from "./fitting/make_table.ts";

const QUANTILES: Method = { action: "estimate quantiles", weightOf: () => 1, choose: binMedians };

/**
 * A tensor's quantiles at (i + ½) / `levels`, as `values` for the `codebook` format. Quantiles that
 * coincide are listed once, and data with no more distinct values than `levels` gets exactly those.
 * Such a table clips the tails; `fitCodebook` gives less error.
 *
 * It runs on the host, and is exact up to two million values. Beyond that it uses a fixed sample.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { estimateQuantiles } from "@fewbits/fewbits";
 *
 * const data = Float32Array.of(1, 2, 3, 4, 5, 100);
 * assert.deepEqual(await estimateQuantiles(data, { levels: 2 }), [2, 5]);
 * ```
 */
export function estimateQuantiles(
  tensor: AnyTensor,
  options: CodebookOptions = {},
): Promise<number[]> {
  return makeTable(QUANTILES, tensor, options);
}

/** The median of each of `bins` equally heavy bins. One that falls between two values halves them. */
function binMedians({ values, weights }: Distribution, bins: number): number[] {
  const total = weights.reduce((sum, weight) => sum + weight);
  let index = 0;
  let reached = weights[0];
  return Array.from({ length: bins }, (_, bin) => {
    const target = total * (bin + 0.5) / bins;
    while (reached < target) reached += weights[++index];
    return reached === target ? (values[index] + values[index + 1]) / 2 : values[index];
  });
}
