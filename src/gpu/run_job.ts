// Runs a job to its end: cleans up, and words the error.

import { GpuFailure } from "./errors.ts";
import type { Gpu } from "./gpu.ts";
import { Job } from "./job.ts";
import type { ProgressOptions } from "../base/progress.ts";

/**
 * Runs `work` as one job. Whatever it allocated and did not keep is freed, however it ends. If it
 * read anything back, it resolves only after all the work behind those bytes was found sound.
 */
export async function runJob<T>(
  gpu: Gpu,
  action: string,
  options: ProgressOptions,
  work: (job: Job) => Promise<T>,
): Promise<T> {
  const job = new Job(gpu, options);
  try {
    options.signal?.throwIfAborted();
    if (gpu.lost) throw gpu.lost;
    const result = await work(job);
    if (job.awaitsReads) await job.settle();
    job.close(true);
    return result;
  } catch (error) {
    job.close(false);
    // News of a lost device comes a moment after the failures that it causes.
    if (error instanceof GpuFailure) await new Promise((resume) => setTimeout(resume));
    const failure = gpu.lost ?? error;
    throw failure instanceof GpuFailure ? failure.during(action) : error;
  }
}
