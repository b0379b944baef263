// The public `gemm`.

import type { AnyTensor, Downloaded, GpuTensor } from "../tensors/gpu_tensor.ts";
import { operandOf } from "../tensors/operand.ts";
import type { Output } from "../tensors/output.ts";
import type { Placed } from "../tensors/placement.ts";
import { matrixOf } from "../tensors/shape.ts";
import { mismatch, multiply } from "./multiply.ts";
import { checkedOptions, type MultiplyOptions } from "./options.ts";
import { repeated, residentCall } from "./repeats.ts";

/**
 * A linear layer: `gemv` for each row of `x`. Weights `[rows, cols]` and activations `[n, cols]`
 * give `[n, rows]`. Further leading axes of either are kept, those of `x` first.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { gemm, quantize } from "@fewbits/fewbits";
 *
 * const q = await quantize({ data: Float32Array.of(-8, 1), shape: [1, 2] }, "q4_0");
 * const y = await gemm(q, { data: Float32Array.of(1, 0, 0, 1, 1, 1), shape: [3, 2] });
 * assert.deepEqual(y, { data: Float32Array.of(-8, 1, -7), shape: [3, 1] });
 * ```
 */
export function gemm<Input extends AnyTensor, const Options extends MultiplyOptions>(
  weights: AnyTensor,
  x: Input,
  options?: Options,
): Promise<Placed<Output<Options>, Input, Options>>;
export async function gemm(
  weights: AnyTensor,
  x: AnyTensor,
  given?: MultiplyOptions,
): Promise<Downloaded | GpuTensor> {
  const options = checkedOptions(given);
  const call = residentCall("gemm", weights, x, options);
  const result = call && repeated(call);
  if (result) return result;

  const matrix = operandOf("multiply", weights);
  const activations = operandOf("multiply", x);
  const { cols } = matrixOf(matrix.shape);
  if (matrixOf(activations.shape).cols !== cols) {
    throw mismatch(matrix, activations, `activations of shape [n, ${cols}]`);
  }
  return await multiply(matrix, activations, activations.shape.slice(0, -1), options, call);
}
