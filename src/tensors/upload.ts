// Moves tensors to a device.

import { checkOptions } from "../base/options.ts";
import type { ProgressOptions } from "../base/progress.ts";
import type { ResolvedFormat } from "../formats/types.ts";
import { withFill } from "./fill.ts";
import type { AnyTensor, Downloaded, GpuTensor } from "./gpu_tensor.ts";
import { operandOf } from "./operand.ts";
import { CALL_OPTIONS, type DeviceOptions } from "./placement.ts";
import { copyToGpu, TENSOR } from "./results.ts";
import { run } from "./run.ts";
import type { QuantizedTensor, Tensor } from "./types.ts";
import { copyOnHost } from "./values.ts";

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
export async function upload(
  tensor: AnyTensor,
  options: UploadOptions = {},
): Promise<Downloaded | GpuTensor> {
  const action = "upload";
  checkOptions(action, options, CALL_OPTIONS);
  const operand = operandOf(action, tensor);
  const copy = await run<Downloaded, GpuTensor>({
    action,
    operands: [operand],
    options: { ...options, resident: true },
    definition: () => copyOnHost(operand),
    kernels: (job) => copyToGpu(job, operand),
  }, TENSOR);
  return withFill(copy, (tensor as Tensor).fillValue);
}
