// Brings resident values to the host.

import { checkOptions } from "../base/options.ts";
import type { ProgressOptions } from "../base/progress.ts";
import { withFill } from "./fill.ts";
import type { AnyTensor, Downloaded, GpuTensor } from "./gpu_tensor.ts";
import { type Operand, operandOf } from "./operand.ts";
import { CALL_OPTIONS, type DeviceOptions } from "./placement.ts";
import { heldBy, type OnGpu, Resident } from "./resident.ts";
import { run } from "./run.ts";
import type { FloatArray, HostTensor, Tensor } from "./types.ts";
import type { Uploaded } from "./upload.ts";
import { copyOnHost, hostValues } from "./values.ts";

/** Options of {@link download}. */
export interface DownloadOptions extends DeviceOptions, ProgressOptions {}

/**
 * Waits for the work behind a resident value, and returns a copy on the host. It rejects if any of
 * that work found an error. A quantized tensor comes back with the bytes that it was uploaded with.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { download, quantize } from "@fewbits/fewbits";
 *
 * using resident = await quantize(new Float32Array(32), "q4_0", { resident: true });
 * assert.equal((await download(resident)).data.length, 18);
 * ```
 */
export function download<Host>(value: Resident<Host>, options?: DownloadOptions): Promise<Host>;
/** A tensor that is on the host already is copied. */
export function download<Input extends HostTensor | GpuTensor>(
  value: Input,
  options?: DownloadOptions,
): Promise<Uploaded<Input> extends Resident<infer Host> ? Host : Downloaded>;
export async function download(
  value: Resident<unknown> | HostTensor,
  options: DownloadOptions = {},
): Promise<unknown> {
  const action = "download";
  checkOptions(action, options, CALL_OPTIONS);
  const copy = value instanceof Resident
    ? await readBack(action, value, options)
    : copyOnHost(operandOf(action, value));
  return withFill(copy, (value as Tensor).fillValue);
}

function readBack<Host>(
  action: string,
  resident: Resident<Host>,
  options: DownloadOptions,
): Promise<Host> {
  const held = heldBy(action, resident);
  return run<Host>({
    action,
    operands: [held],
    options,
    definition: () => structuredClone(held.value as Host),
    kernels: () => Promise.resolve(held.value as OnGpu<Host>),
  });
}

/** The {@link hostValues} of a checked tensor, which is downloaded first if it is resident. */
export async function fetchValues(
  tensor: AnyTensor,
  operand: Operand,
  signal?: AbortSignal,
): Promise<FloatArray> {
  if (!operand.home) return hostValues(operand);
  return hostValues(operandOf("download", await download(tensor, { signal })));
}
