// Measures GPU time with timestamp queries.

import type { Gpu } from "../../gpu/gpu.ts";
import { runJob } from "../../gpu/run_job.ts";

const MOST_PASSES = 2048;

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
    const querySet = device.createQuerySet({ label, type: "timestamp", count: 2 * MOST_PASSES });
    const usage = GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC;
    const resolved = device.createBuffer({ label, size: 16 * MOST_PASSES, usage });
    let count = 0;
    queue.flush();
    queue.timestamps = () => (
      { querySet, beginningOfPassWriteIndex: count++, endOfPassWriteIndex: count++ }
    );
    try {
      await work();
      if (count > 2 * MOST_PASSES) throw new RangeError(`Cannot time over ${MOST_PASSES} passes`);
      const memory = await job.allocate(8 * count);
      const [{ pooled }] = memory.windows(0, memory.size);
      const encoder = queue.encoder(new Set());
      encoder.resolveQuerySet(querySet, 0, count, resolved, 0);
      encoder.copyBufferToBuffer(resolved, 0, pooled.buffer, 0, memory.size);
      const stamps = new BigInt64Array((await job.read(memory)).buffer);
      return Number(stamps.reduce((sum, stamp, i) => i % 2 ? sum + stamp : sum - stamp, 0n)) / 1e9;
    } finally {
      queue.timestamps = undefined;
      queue.flush();
      resolved.destroy();
      querySet.destroy();
    }
  });
}
