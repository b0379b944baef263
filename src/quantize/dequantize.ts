// The public `dequantize`.

import { lengthOf } from "../base/arrays.ts";
import { checkOptions } from "../base/options.ts";
import type { ProgressOptions, Task } from "../base/progress.ts";
import { decodeStretch, stretches } from "../formats/decode.ts";
import type { AnyTensor, Downloaded, GpuTensor } from "../tensors/gpu_tensor.ts";
import { type Operand, operandOf } from "../tensors/operand.ts";
import { FLOAT_OPTIONS, type Output, type OutputOptions, runFloats } from "../tensors/output.ts";
import type { Placed, PlacementOptions } from "../tensors/placement.ts";
import { countOf } from "../tensors/shape.ts";
import { hostValues, writeFloat32 } from "../tensors/values.ts";

/** Options of {@link dequantize}. */
export interface DequantizeOptions extends PlacementOptions, OutputOptions, ProgressOptions {}

/** Like `hostValues`, but it reports progress, and the result is never the input's own array. */
async function decodeOnCpu(
  operand: Operand,
  task: Task,
): Promise<Float32Array<ArrayBuffer>> {
  const { body, shape } = operand;
  if (body.kind !== "stored") return new Float32Array(hostValues(operand));
  const values = new Float32Array(countOf(shape));
  for (const stretch of stretches(body.layout)) {
    values.set(decodeStretch(body, stretch), stretch.start);
    await task.checkpoint(stretch.start + stretch.length, lengthOf(values));
  }
  return values;
}

/**
 * The values that a quantized tensor stands for. Plain floats are converted to the output type.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { dequantize, quantize } from "@fewbits/fewbits";
 *
 * const back = await dequantize(await quantize(Float32Array.of(-8, 0.9, 3.2), "q4_0"));
 * assert.deepEqual(back, { data: Float32Array.of(-8, 1, 3), shape: [3] });
 * ```
 */
export function dequantize<Input extends AnyTensor, const Options extends DequantizeOptions>(
  tensor: Input,
  options?: Options,
): Promise<Placed<Output<Options>, Input, Options>>;
export async function dequantize(
  tensor: AnyTensor,
  options: DequantizeOptions = {},
): Promise<Downloaded | GpuTensor> {
  const action = "dequantize";
  checkOptions(action, options, FLOAT_OPTIONS);
  const operand = operandOf(action, tensor);
  return await runFloats({
    action,
    operands: [operand],
    options,
    shape: operand.shape,
    writeOnly: true,
    definition: (task) => decodeOnCpu(operand, task),
    kernels: (job, results) => writeFloat32(job, operand, results),
  });
}
