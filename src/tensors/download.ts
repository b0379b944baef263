// Brings resident values to the host.

import type { ProgressOptions } from "../base/progress.ts";
import { runJob } from "../gpu/run_job.ts";
import { withFill } from "./fill.ts";
import type { AnyTensor, Downloaded, GpuTensor } from "./gpu_tensor.ts";
import { type Operand, operandOf } from "./operand.ts";
import { type DeviceOptions, placeOf } from "./placement.ts";
import { holdingOf, Resident } from "./resident.ts";
import type { FloatArray, HostTensor, Tensor } from "./types.ts";
import { copyOnHost, type Uploaded } from "./upload.ts";
import { hostValues } from "./values.ts";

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
  return withFill(await copyToHost(value, options), (value as Tensor).fillValue);
}

async function copyToHost(
  value: Resident<unknown> | HostTensor,
  options: DownloadOptions,
): Promise<unknown> {
  if (!(value instanceof Resident)) return copyOnHost(operandOf("download", value));
  const holding = holdingOf("download", value);
  await placeOf("download", [{ home: holding.backend }], options);
  if (holding.backend === "cpu") return structuredClone(holding.host);
  return runJob(holding.backend, "download", options, async (job) => {
    job.inherit(holding.verdicts);
    const host = await holding.toHost(job);
    await job.checkpoint(1, 1);
    return host;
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
