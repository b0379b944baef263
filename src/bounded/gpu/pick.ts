// Copies scattered values of a field on the GPU.

import { runs } from "../../base/integers.ts";
import type { Job } from "../../gpu/job.ts";
import { type Memory, slice, type Span } from "../../gpu/memory.ts";
import {
  bufferRuns,
  flatWorkgroups,
  kernelFor,
  largestBuffer,
  type TypedBytes,
} from "./kernels.ts";

/** The values of a field at `positions`, and zeros where those lie past its end. */
export async function pickOnGpu(
  job: Job,
  { type, count, bytes }: TypedBytes,
  positions: Span,
): Promise<Memory> {
  const results = await job.zeros(positions.size / 4 * type.bytes);
  for (const [first, picked] of runs(positions.size / 4, largestBuffer(job) / 8)) {
    const buffers = {
      positions: slice(positions, 4 * first, 4 * picked),
      results: slice<Span>(results, first * type.bytes, picked * type.bytes),
    };
    for (const { start, length, of } of bufferRuns(job, type, count)) {
      await job.dispatch(kernelFor("pick", type), {
        buffers: { ...buffers, values: of(bytes) },
        params: { count: picked, runStart: start, runLength: length },
        workgroups: flatWorkgroups(picked),
      });
    }
  }
  return results;
}
