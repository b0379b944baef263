// The range of a field, found on the GPU.

import { bytesOf } from "../../base/arrays.ts";
import { ceilDiv } from "../../base/integers.ts";
import type { Job } from "../../gpu/job.ts";
import { eachRun } from "../../tensors/split.ts";
import type { FloatArray } from "../../tensors/types.ts";
import { type Range, rangeOf } from "../bound.ts";
import { halves, kernelFor, type TypedBytes } from "./kernels.ts";

/** The values that one workgroup scans. */
const RANGE_VALUES = 2 ** 15;

/** Each workgroup finds the `min`, `max` and `floor` of its values, and the host merges them. */
export async function rangeOnGpu(
  job: Job,
  { type, count, bytes }: TypedBytes,
  fillValue?: number,
): Promise<Range> {
  const [fillLow, fillHigh] = halves(type.bitsOf(fillValue ?? Infinity));
  const found: FloatArray[] = [];
  await job.silently(() =>
    eachRun(job, count, { values: [bytes, type.bytes] }, ({ buffers, length }) => {
      const workgroups = ceilDiv(length, RANGE_VALUES);
      const results = new type.array(3 * workgroups);
      found.push(results);
      return job.dispatch(kernelFor("range", type, { RANGE_VALUES }), {
        buffers: { ...buffers, results: bytesOf(results) },
        params: { count: length, fillLow, fillHigh, fillIsZero: Number(fillValue === 0) },
        workgroups,
      });
    })
  );
  await job.settle();
  const all = Float64Array.from(found.flatMap((each) => [...each]));
  const { min, max } = rangeOf(all.filter((_, i) => i % 3 < 2));
  return { min, max, floor: rangeOf(all.filter((_, i) => i % 3 === 2)).floor };
}
