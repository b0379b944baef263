// Encodes commands in order, and submits them in batches.

import { BindGroups } from "./bind_groups.ts";
import type { Command } from "./commands.ts";
import { guarded } from "./errors.ts";
import type { Pipeline } from "./kernel.ts";
import type { Window } from "./pool.ts";
import { conclude, type Verdict } from "./verdict.ts";

// Tuned. A submission costs both sides time, but the GPU idles until it comes, so batches start
// short and grow while work keeps coming.
const SHORTEST_BATCH = 64;
const LONGEST_BATCH = 1024;
const TIMED_BATCH = 8192;
/**
 * A dispatch that comes round again within a pass finds its buffers used, and waits for all the
 * others. If at least so many make the round, a new pass is cheaper.
 */
const LEAST_ROUND = 4;

interface Batch {
  readonly encoder: GPUCommandEncoder;
  readonly verdict: Verdict;
  readonly settle: () => void;
  pass?: GPUComputePassEncoder;
  pipeline?: Pipeline;
  /** The count of dispatches at which it is submitted. */
  readonly end: number;
}

/** The one ordered stream of work that fewbits sends to a device. */
export class Queue {
  /** While set, each pass asks it where to write timestamps, and batches are long. */
  timestamps?: () => GPUComputePassTimestampWrites;
  readonly bindGroups: BindGroups;
  #batch?: Batch;
  /** How many dispatches there have been: in all, before the open pass, and at the last `flush`. */
  #count = 0;
  #passStart = 0;
  #flushedAt = 0;

  constructor(readonly device: GPUDevice) {
    this.bindGroups = new BindGroups(device, () => this.flush());
  }

  /** Queues `command`, and returns the verdict of its submission. */
  add(command: Command): Verdict {
    if (typeof command === "function") {
      const batch = this.#outsidePasses();
      command(batch.encoder);
      return batch.verdict;
    }
    const { pipeline, workgroups, queuedAt } = command;
    if (command.bound?.generation !== this.bindGroups.generation) {
      command.bound = this.bindGroups.of(command);
    }
    const comesRound = queuedAt >= this.#passStart && this.#count - queuedAt >= LEAST_ROUND;
    const batch = comesRound ? this.#outsidePasses() : this.#open();
    if (!batch.pass) {
      batch.pass = batch.encoder.beginComputePass({ timestampWrites: this.timestamps?.() });
      this.#passStart = this.#count;
    }
    if (batch.pipeline !== pipeline) batch.pass.setPipeline(pipeline.pipeline);
    batch.pipeline = pipeline;
    batch.pass.setBindGroup(0, command.bound.group);
    batch.pass.dispatchWorkgroups(workgroups);
    command.queuedAt = this.#count++;
    if (this.#count >= batch.end) this.#submit();
    return batch.verdict;
  }

  /** The encoder for commands that lie outside compute passes. `verdicts` gets their verdict. */
  encoder(verdicts: Set<Verdict>): GPUCommandEncoder {
    const batch = this.#outsidePasses();
    verdicts.add(batch.verdict);
    return batch.encoder;
  }

  /** Writes `bytes` after all work queued so far, padding the last word with zeros. */
  write({ pooled, offset }: Window, bytes: Uint8Array): Promise<void> {
    this.flush();
    const whole = bytes.subarray(0, bytes.length - bytes.length % 4);
    const tail = new Uint8Array(4);
    tail.set(bytes.subarray(whole.length));
    const { queue } = this.device;
    return guarded(this.device, () => {
      // An empty write kills Deno.
      if (whole.length > 0) queue.writeBuffer(pooled.buffer, offset, whole as BufferSource);
      if (whole.length < bytes.length) {
        queue.writeBuffer(pooled.buffer, offset + whole.length, tail);
      }
      queue.submit([]); // The transfer runs while the host prepares the next one.
    });
  }

  /** Submits what has been queued. */
  flush(): void {
    this.#flushedAt = this.#count;
    this.#submit();
  }

  #submit(): void {
    const batch = this.#batch;
    if (!batch) return;
    this.#batch = undefined;
    guarded(this.device, () => {
      batch.pass?.end();
      this.bindGroups.sendParams();
      this.device.queue.submit([batch.encoder.finish()]);
    })
      .then(() => conclude(batch.verdict), (error) => conclude(batch.verdict, error))
      .then(batch.settle);
  }

  /** Submits what has been queued, and waits until the GPU has done it. */
  async drain(): Promise<void> {
    this.flush();
    await this.device.queue.onSubmittedWorkDone();
  }

  #outsidePasses(): Batch {
    const batch = this.#open();
    batch.pass?.end();
    batch.pass = batch.pipeline = undefined;
    return batch;
  }

  #open(): Batch {
    if (this.#batch) return this.#batch;
    const grown = Math.min(SHORTEST_BATCH + (this.#count - this.#flushedAt) / 2, LONGEST_BATCH);
    const { promise, resolve } = Promise.withResolvers<void>();
    return this.#batch = {
      encoder: this.device.createCommandEncoder({ label: "fewbits batch" }),
      verdict: { cleared: false, submitted: promise },
      settle: resolve,
      pass: undefined,
      pipeline: undefined,
      end: this.#count + (this.timestamps ? TIMED_BATCH : Math.floor(grown)),
    };
  }
}
