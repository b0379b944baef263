// Moves tensors to a device.

import { tensorOf } from "../formats/stored.ts";
import type { ResolvedFormat } from "../formats/types.ts";
import { type Job, TRANSFER_BYTES } from "../gpu/job.ts";
import { runJob } from "../gpu/run_job.ts";
import { runs } from "../base/integers.ts";
import { type Bytes, type Memory, sizeOf, slice, type Span } from "../gpu/memory.ts";
import type { ProgressOptions } from "../base/progress.ts";
import { denseTensor } from "./dense.ts";
import { withFill } from "./fill.ts";
import {
  type AnyTensor,
  type Downloaded,
  type GpuTensor,
  residentDense,
  residentOnCpu,
  residentTiled,
} from "./gpu_tensor.ts";
import { type Operand, operandOf } from "./operand.ts";
import { type DeviceOptions, placeOf } from "./placement.ts";
import { copyTiled, uploadStored } from "./tiled.ts";
import type { QuantizedTensor, Tensor } from "./types.ts";

/** Options of {@link upload}. */
export interface UploadOptions extends DeviceOptions, ProgressOptions {}

/** The resident form of a tensor. */
export type Uploaded<Input> = Input extends GpuTensor ? Input
  : Input extends QuantizedTensor ? GpuTensor<QuantizedTensor<ResolvedFormat>>
  : Input extends Tensor<infer Data> ? GpuTensor<Tensor<Widened<Data>>>
  : GpuTensor<Tensor<Widened<Input>>>;

/**
 * The class of a float array, whatever kind of buffer it has.
 * @internal
 */
type Widened<Data> = Data extends Float16Array ? Float16Array
  : Data extends Float32Array ? Float32Array
  : Float64Array;

/** New memory with the same contents. */
async function copyToGpu(job: Job, bytes: Bytes): Promise<Memory> {
  const memory = await job.allocate(sizeOf(bytes));
  for (const [start, length] of runs(memory.size, TRANSFER_BYTES)) {
    const [from, to] = [slice(bytes, start, length), slice<Span>(memory, start, length)];
    if (from instanceof Uint8Array) await job.write(to, from);
    else await job.copy(from, to);
    await job.checkpoint(start + length, memory.size);
  }
  return memory;
}

/** A copy of an operand that is not on a GPU, sharing nothing with it. */
export function copyOnHost({ body, shape }: Operand): Downloaded {
  if (body.kind === "tiled" || !(body.bytes instanceof Uint8Array)) {
    throw new Error("Cannot copy a tensor on the GPU without downloading it");
  }
  const bytes = new Uint8Array(body.bytes);
  if (body.kind === "dense") return denseTensor(body.type, shape, bytes);
  return tensorOf({ ...body, bytes }, shape);
}

/**
 * Copies a tensor to a device, where it stays until disposed. Operations on it queue their work
 * and return without waiting. A tensor that is already resident is copied on its device.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { download, upload } from "@fewbits/fewbits";
 *
 * using resident = await upload(Float32Array.of(1, 2, 3));
 * assert.deepEqual(await download(resident), { data: Float32Array.of(1, 2, 3), shape: [3] });
 * ```
 */
export function upload<Input extends AnyTensor>(
  tensor: Input,
  options?: UploadOptions,
): Promise<Uploaded<Input>>;
export async function upload(tensor: AnyTensor, options: UploadOptions = {}): Promise<GpuTensor> {
  const copy = await copyToDevice(tensor, options);
  return withFill(copy, (tensor as Tensor).fillValue);
}

async function copyToDevice(tensor: AnyTensor, options: UploadOptions): Promise<GpuTensor> {
  const operand = operandOf("upload", tensor);
  const { body, shape, verdicts } = operand;
  const { backend } = await placeOf("upload", [operand], { ...options, resident: true });
  if (backend === "cpu") return residentOnCpu(copyOnHost(operand));
  return runJob(backend, "upload", options, async (job) => {
    job.inherit(verdicts);
    if (body.kind === "dense") {
      return residentDense(job, shape, body.type, await copyToGpu(job, body.bytes));
    }
    const matrix = body.kind === "tiled"
      ? await copyTiled(job, body)
      : await uploadStored(job, body);
    await job.checkpoint(matrix.tiles.size, matrix.tiles.size);
    return residentTiled(job, shape, matrix);
  });
}
