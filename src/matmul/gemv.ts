// The public `gemv`.

import type { AnyTensor, Downloaded, GpuTensor } from "../tensors/gpu_tensor.ts";
import { operandOf } from "../tensors/operand.ts";
import type { Output } from "../tensors/output.ts";
import type { Placed } from "../tensors/placement.ts";
import { countOf, matrixOf } from "../tensors/shape.ts";
import { mismatch, multiply } from "./multiply.ts";
import { checkedOptions, type MultiplyOptions } from "./options.ts";
import { repeated, residentCall } from "./repeats.ts";

/**
 * `alpha·weights·x + bias`, without unpacking the weights. The result has the weights' shape less
 * its last axis. Activations are not rounded, and sums are held in f32.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { gemv, quantize } from "@fewbits/fewbits";
 *
 * const q = await quantize({ data: Float32Array.of(-8, 1, 2, -8), shape: [2, 2] }, "q4_0");
 * const y = await gemv(q, Float32Array.of(1, 10), { bias: Float32Array.of(0.5, 0.5) });
 * assert.deepEqual(y, { data: Float32Array.of(2.5, -77.5), shape: [2] });
 * ```
 */
export function gemv<Input extends AnyTensor, const Options extends MultiplyOptions>(
  weights: AnyTensor,
  x: Input,
  options?: Options,
): Promise<Placed<Output<Options>, Input, Options>>;
export async function gemv(
  weights: AnyTensor,
  x: AnyTensor,
  given?: MultiplyOptions,
): Promise<Downloaded | GpuTensor> {
  const options = checkedOptions(given);
  const call = residentCall("gemv", weights, x, options);
  const result = call && repeated(call);
  if (result) return result;

  const matrix = operandOf("multiply", weights);
  const vector = operandOf("multiply", x);
  const { cols } = matrixOf(matrix.shape);
  if (countOf(vector.shape) !== cols || !isVector(vector.shape)) {
    throw mismatch(matrix, vector, `a vector of ${cols} values (gemm takes several)`);
  }
  return await multiply(matrix, vector, [], options, call);
}

function isVector(shape: readonly number[]): boolean {
  return shape.length === 1 || shape.filter((length) => length !== 1).length <= 1;
}
