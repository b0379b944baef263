// Fits the codebook with the least squared error.

import type { AnyTensor } from "../tensors/gpu_tensor.ts";
import { lloydMax } from "./fitting/lloyd_max.ts";
import { type CodebookOptions, makeTable, type Method } from "./fitting/make_table.ts";

const LLOYD_MAX: Method = {
  action: "fit a codebook",
  // An error in a scaled value comes back multiplied by its block's scale.
  weightOf: (blockScale) => blockScale * blockScale,
  choose: lloydMax,
};

/**
 * The Lloyd-Max table for a tensor: the `values` of the `codebook` format that give it the least
 * squared error. Data with no more distinct values than `levels` gets exactly those.
 *
 * It runs on the host. Beyond two million values it fits a fixed sample that keeps all outliers.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { dequantize, fitCodebook, quantize } from "@fewbits/fewbits";
 *
 * const data = Float32Array.of(1, 2, 3, 10, 12);
 * const values = await fitCodebook(data, { levels: 2 });
 * const back = await dequantize(await quantize(data, { name: "codebook", values }));
 * assert.deepEqual(back.data, Float32Array.of(2, 2, 2, 11, 11));
 * ```
 */
export function fitCodebook(tensor: AnyTensor, options: CodebookOptions = {}): Promise<number[]> {
  return makeTable(LLOYD_MAX, tensor, options);
}
