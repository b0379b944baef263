// The packets of a batch in GPU memory.

import { bytesOf } from "../../base/arrays.ts";
import type { Job } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import type { Memory } from "../../gpu/memory.ts";
import { startsOf } from "./kernels.ts";

/** Two buffers, named as the kernels bind them. */
export interface GpuPackets {
  /** The packets, end to end. */
  payload: Memory;
  /** The word at which each starts, and at which the last ends. */
  offsets: Memory;
}

/** Room for packets of these `lengths` in words. */
export async function allocatePackets(job: Job, lengths: Uint32Array): Promise<GpuPackets> {
  const offsets = startsOf(lengths);
  const payload = await job.allocate(4 * offsets[lengths.length]);
  return { payload, offsets: await job.upload(offsets) };
}

/** Starts filling `into` with the checksum of each packet. It is complete once the job settles. */
export function startChecksums(job: Job, packets: GpuPackets, into: Uint32Array): Promise<void> {
  const buffers = { ...packets, checksums: bytesOf(into) };
  return job.dispatch(kernel("bounded/checksum"), { buffers, workgroups: into.length });
}

/** Frees both buffers. */
export function freePackets(job: Job, { payload, offsets }: GpuPackets): void {
  job.free(payload);
  job.free(offsets);
}
