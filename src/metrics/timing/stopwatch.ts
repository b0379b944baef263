// Times GPU work so that the figures repeat.
//
// A GPU's clock follows its load, and sags whenever the GPU waits for the host. So a measurement
// warms up first, its passes are long, and while the host records one the GPU is kept busy reading.

import { backendFor } from "../../gpu/backend.ts";
import type { Gpu } from "../../gpu/gpu.ts";
import { runs } from "../../base/integers.ts";
import type { Job } from "../../gpu/job.ts";
import { runJob } from "../../gpu/run_job.ts";
import { kernel } from "../../gpu/kernel.ts";
import { type Memory, slice, type Span } from "../../gpu/memory.ts";
import { gpuSeconds } from "./timer.ts";
import type { DeviceOptions } from "../../tensors/placement.ts";

/** How long to measure. */
export interface Schedule extends DeviceOptions {
  /** Milliseconds of load before the first timed pass. Default 3,000, or 0 on a software adapter. */
  warmUpMs?: number;
  /** The least length of a pass, in milliseconds. Default 100. */
  passMs?: number;
  /** How many passes to take the median of. Default 5. */
  passes?: number;
}

/** One repetition of the work. It should queue, not wait. */
export type Repetition = (index: number) => Promise<unknown>;

const READ = kernel("metrics/read");
const WORKGROUP_BYTES = 256 * 8 * 16;
const MOST_REPETITIONS = 20_000;
/** The seconds of load that bring a clock back up. */
const LOAD_BEFORE_CALL = 0.25;

/** How many bytes of input keep this device's caches from helping. */
export function uncachedBytes({ limits }: Gpu): number {
  return (limits.hardware ? 512 : 32) << 20;
}

/** `size` bytes that repeat `pattern`. */
export async function repeated(job: Job, pattern: ArrayBufferView, size: number): Promise<Memory> {
  const [once, memory] = [await job.upload(pattern), await job.allocate(size)];
  for (const [start, length] of runs(size, once.size)) {
    await job.copy(slice<Span>(once, 0, length), slice<Span>(memory, start, length));
  }
  job.free(once);
  return memory;
}

/** The middle one. */
export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** Times work on one device. */
export class Stopwatch {
  #readSeconds?: number;

  private constructor(
    readonly job: Job,
    private readonly schedule: Required<Omit<Schedule, "device">>,
    private readonly source: Memory,
    private readonly sink: Memory,
  ) {}

  /** Lends a stopwatch to `measure`. */
  static async run<T>(schedule: Schedule, measure: (watch: Stopwatch) => Promise<T>): Promise<T> {
    const action = "measure speed";
    const gpu = await backendFor(action, schedule.device);
    if (gpu === "cpu") throw new Error(`Cannot ${action}: it takes a GPU, and there is none`);
    const { warmUpMs = gpu.limits.hardware ? 3000 : 0, passMs = 100, passes = 5 } = schedule;
    return runJob(gpu, action, {}, async (job) => {
      const noise = crypto.getRandomValues(new Uint8Array(65536));
      const source = await repeated(job, noise, uncachedBytes(gpu));
      const sink = await job.allocate(4);
      return measure(new Stopwatch(job, { warmUpMs, passMs, passes }, source, sink));
    });
  }

  /** Queues one read of more memory than any cache holds. */
  async read(): Promise<void> {
    for (const [start, size] of runs(this.source.size, this.job.gpu.limits.bindingBytes)) {
      await this.job.dispatch(READ, {
        buffers: { source: slice<Span>(this.source, start, size), sink: this.sink },
        workgroups: size / WORKGROUP_BYTES,
      });
    }
  }

  /** The GPU's seconds for each repetition, from timestamp queries. They come in whole `laps`. */
  async gpuTime(repeat: Repetition, lap: number = 1): Promise<number> {
    const { gpu } = this.job;
    const { warmUpMs, passMs, passes } = this.schedule;
    await repeat(0); // Compiles.
    let count = lap;
    let hostSeconds = 0; // For each repetition.
    const pass = async (): Promise<number> => {
      if (gpu.limits.hardware) await this.#keepBusy(1.2 * hostSeconds * count);
      const seconds = await gpuSeconds(gpu, async () => {
        const start = performance.now();
        for (let index = 0; index < count; index++) await repeat(index);
        hostSeconds = (performance.now() - start) / 1000 / count;
      }) / count;
      count = Math.ceil(Math.min(passMs / 1000 / seconds, MOST_REPETITIONS) / lap) * lap;
      return seconds;
    };
    const warmAt = performance.now() + warmUpMs;
    do await pass(); while (performance.now() < warmAt);
    const times: number[] = [];
    while (times.length < passes) times.push(await pass());
    return median(times);
  }

  /**
   * The GPU's seconds and the caller's for a call that waits for the GPU itself. Such a call leaves
   * the GPU nearly idle, so each is timed alone, right after a load.
   */
  async callTime(call: () => Promise<unknown>): Promise<{ seconds: number; wallSeconds: number }> {
    const { gpu } = this.job;
    const { warmUpMs, passes } = this.schedule;
    await call(); // Compiles.
    const times: number[] = [], wallTimes: number[] = [];
    while (times.length < passes) {
      await this.#keepBusy(Math.min(warmUpMs / 1000, LOAD_BEFORE_CALL));
      await gpu.queue.drain();
      times.push(
        await gpuSeconds(gpu, async () => {
          const start = performance.now();
          await call();
          wallTimes.push((performance.now() - start) / 1000);
        }),
      );
    }
    return { seconds: median(times), wallSeconds: median(wallTimes) };
  }

  /** The caller's seconds for each repetition, over five passes. Each takes the GPU `seconds`. */
  async wallTime(repeat: Repetition, seconds: number): Promise<number> {
    const count = Math.ceil(Math.min(5 * this.schedule.passMs / 1000 / seconds, MOST_REPETITIONS));
    const start = performance.now();
    for (let index = 0; index < count; index++) await repeat(index);
    await this.job.gpu.queue.drain();
    return (performance.now() - start) / 1000 / count;
  }

  async #keepBusy(seconds: number): Promise<void> {
    this.#readSeconds ??= await gpuSeconds(this.job.gpu, () => this.read());
    for (let busy = 0; busy < seconds; busy += this.#readSeconds) await this.read();
  }
}
