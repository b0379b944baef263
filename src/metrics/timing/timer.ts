// Measures GPU time with timestamp queries.

import { runs } from "../../base/integers.ts";
import type { Gpu } from "../../gpu/gpu.ts";
import { runJob } from "../../gpu/run_job.ts";

/** The most that WebGPU allows in one query set. */
const SET_QUERIES = 4096;

/**
 * The seconds that the GPU spends in the compute passes which `work` queues. Submission is held
 * back until `work` ends or reads something, so time that the host takes does not count.
 */
export function gpuSeconds(gpu: Gpu, work: () => Promise<unknown>): Promise<number> {
  const { device, queue } = gpu;
  if (!device.features.has("timestamp-query")) {
    throw new Error("Cannot time the GPU: the device has no timestamp-query feature");
  }
  return runJob(gpu, "time the GPU", {}, async (job) => {
    const label = "fewbits timestamps";
    const querySets: GPUQuerySet[] = [];
    const usage = GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC;
    let resolved: GPUBuffer | undefined;
    let count = 0;
    queue.flush();
    queue.timestamps = () => {
      const at = count % SET_QUERIES;
      if (at === 0) {
        querySets.push(device.createQuerySet({ label, type: "timestamp", count: SET_QUERIES }));
      }
      count += 2;
      return {
        querySet: querySets.at(-1)!,
        beginningOfPassWriteIndex: at,
        endOfPassWriteIndex: at + 1,
      };
    };
    try {
      await work();
      const memory = await job.allocate(8 * count);
      resolved = device.createBuffer({ label, size: memory.size, usage });
      const [{ pooled }] = memory.windows(0, memory.size);
      const encoder = queue.encoder(new Set());
      for (const [first, length] of runs(count, SET_QUERIES)) {
        encoder.resolveQuerySet(querySets[first / SET_QUERIES], 0, length, resolved, 8 * first);
      }
      encoder.copyBufferToBuffer(resolved, 0, pooled.buffer, 0, memory.size);
      const stamps = new BigInt64Array((await job.read(memory)).buffer);
      return Number(stamps.reduce((sum, stamp, i) => i % 2 ? sum + stamp : sum - stamp, 0n)) / 1e9;
    } finally {
      queue.timestamps = undefined;
      queue.flush();
      resolved?.destroy();
      for (const querySet of querySets) querySet.destroy();
    }
  });
}
