// The range of a field, found on the GPU.

import { bytesOf } from "../../base/arrays.ts";
import { ceilDiv } from "../../base/integers.ts";
import type { Job } from "../../gpu/job.ts";
import { type Range, rangeOf } from "../bound.ts";
import { bufferRuns, halves, kernelFor, type TypedBytes } from "./kernels.ts";

/** The values that one workgroup scans. */
const RANGE_VALUES = 2 ** 15;

/** Each workgroup finds the `min`, `max` and `floor` of its values, and the host merges them. */
export async function rangeOnGpu(
  job: Job,
  { type, count, bytes }: TypedBytes,
  fillValue?: number,
): Promise<Range> {
  const [fillLow, fillHigh] = halves(type.bitsOf(fillValue ?? Infinity));
  const found = [];
  for (const run of bufferRuns(job, type, count)) {
    const workgroups = ceilDiv(run.length, RANGE_VALUES);
    found.push(new type.array(3 * workgroups));
    await job.dispatch(kernelFor("range", type, { RANGE_VALUES }), {
      buffers: { values: run.of(bytes), results: bytesOf(found.at(-1)!) },
      params: { count: run.length, fillLow, fillHigh, fillIsZero: Number(fillValue === 0) },
      workgroups,
    });
  }
  await job.settle();
  const all = Float64Array.from(found.flatMap((each) => [...each]));
  const { min, max } = rangeOf(all.filter((_, i) => i % 3 < 2));
  return { min, max, floor: rangeOf(all.filter((_, i) => i % 3 === 2)).floor };
}
