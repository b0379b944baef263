// Copies scattered values of a field on the GPU.

import type { Job } from "../../gpu/job.ts";
import type { Memory, Span } from "../../gpu/memory.ts";
import { eachRun, type Run } from "../../tensors/split.ts";
import { flatWorkgroups, kernelFor, type TypedBytes } from "./kernels.ts";

/** The values of a field at `positions`, and zeros where those lie past its end. */
export async function pickOnGpu(
  job: Job,
  { type, count, bytes }: TypedBytes,
  positions: Span,
): Promise<Memory> {
  const picked = positions.size / 4;
  const results = await job.zeros(picked * type.bytes);
  const pickFromEachRun = (some: Run<"positions" | "results">): Promise<void> =>
    eachRun(
      job,
      count,
      { values: [bytes, type.bytes] },
      ({ buffers, start, length }) =>
        job.dispatch(kernelFor("pick", type), {
          buffers: { ...some.buffers, ...buffers },
          params: { count: some.length, runStart: start, runLength: length },
          workgroups: flatWorkgroups(some.length),
        }),
    );
  await job.silently(() =>
    eachRun(
      job,
      picked,
      { positions: [positions, 4], results: [results, type.bytes] },
      pickFromEachRun,
    )
  );
  return results;
}
