// The public `dequantize`.

import { decodeStretch, stretches } from "../formats/decode.ts";
import { runJob } from "../gpu/run_job.ts";
import { bytesOf, lengthOf } from "../base/arrays.ts";
import { checkpoint, type ProgressOptions } from "../base/progress.ts";
import type { AnyTensor, Downloaded, GpuTensor } from "../tensors/gpu_tensor.ts";
import { type Operand, operandOf } from "../tensors/operand.ts";
import {
  deliverFromCpu,
  deliverFromGpu,
  type Output,
  type OutputOptions,
  outputTypeOf,
} from "../tensors/output.ts";
import { type Placed, type PlacementOptions, placeOf } from "../tensors/placement.ts";
import { countOf } from "../tensors/shape.ts";
import { hostValues, writeFloat32 } from "../tensors/values.ts";

/** Options of {@link dequantize}. */
export interface DequantizeOptions extends PlacementOptions, OutputOptions, ProgressOptions {}

/** Like `hostValues`, but it reports progress, and the result is never the input's own array. */
async function decodeOnCpu(
  operand: Operand,
  options: ProgressOptions,
): Promise<Float32Array<ArrayBuffer>> {
  const { body, shape } = operand;
  if (body.kind !== "stored") return new Float32Array(hostValues(operand));
  const values = new Float32Array(countOf(shape));
  for (const stretch of stretches(body.layout)) {
    values.set(decodeStretch(body, stretch), stretch.start);
    await checkpoint(options, stretch.start + stretch.length, lengthOf(values));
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
  const operand = operandOf("dequantize", tensor);
  const { shape } = operand;
  const type = outputTypeOf("dequantize", options);
  const { backend, resident } = await placeOf("dequantize", [operand], options);
  const delivery = { shape, type, resident };
  if (backend === "cpu") return deliverFromCpu(await decodeOnCpu(operand, options), delivery);
  return runJob(backend, "dequantize", options, async (job) => {
    if (resident || type !== "f32") {
      return deliverFromGpu(job, delivery, (values) => writeFloat32(job, operand, values));
    }
    // The values stream to the host, so the GPU never holds all of them.
    const data = new Float32Array(countOf(shape));
    await writeFloat32(job, operand, bytesOf(data));
    await job.settle();
    return { data, shape: [...shape] };
  });
}
