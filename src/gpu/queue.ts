// Encodes commands in order, and submits them in batches.

import { BindGroups } from "./bind_groups.ts";
import type { Command } from "./commands.ts";
import { guarded } from "./errors.ts";
import type { Pipeline } from "./kernel.ts";
import type { Window } from "./pool.ts";
import { conclude, type Verdict } from "./verdict.ts";

/** Tuned: a submission costs as much as a dozen dispatches, but the GPU idles until it comes. */
export const BATCH_DISPATCHES = 128;
const TIMED_DISPATCHES = 8192;

interface Batch {
  readonly encoder: GPUCommandEncoder;
  readonly verdict: Verdict;
  readonly settle: () => void;
  pass?: GPUComputePassEncoder;
  pipeline?: Pipeline;
  dispatches: number;
}

/** The one ordered stream of work that fewbits sends to a device. */
export class Queue {
  /** While set, each pass asks it where to write timestamps, and batches are long. */
  timestamps?: () => GPUComputePassTimestampWrites;
  readonly bindGroups: BindGroups;
  #batch?: Batch;

  constructor(readonly device: GPUDevice) {
    this.bindGroups = new BindGroups(device, () => this.flush());
  }

  /** Queues `command`, and adds the verdict of its submission to `verdicts`. */
  add(command: Command, verdicts: Set<Verdict>): void {
    if (typeof command === "function") return command(this.encoder(verdicts));
    const { pipeline, workgroups } = command;
    if (command.bound?.generation !== this.bindGroups.generation) {
      command.bound = this.bindGroups.of(command);
    }
    const batch = this.#open();
    verdicts.add(batch.verdict);
    batch.pass ??= batch.encoder.beginComputePass({ timestampWrites: this.timestamps?.() });
    if (batch.pipeline !== pipeline) batch.pass.setPipeline(pipeline.pipeline);
    batch.pipeline = pipeline;
    batch.pass.setBindGroup(0, command.bound.group);
    batch.pass.dispatchWorkgroups(workgroups);
    if (++batch.dispatches >= (this.timestamps ? TIMED_DISPATCHES : BATCH_DISPATCHES)) this.flush();
  }

  /** The encoder for a command that lies outside compute passes, such as a copy. */
  encoder(verdicts: Set<Verdict>): GPUCommandEncoder {
    const batch = this.#open();
    verdicts.add(batch.verdict);
    batch.pass?.end();
    batch.pass = batch.pipeline = undefined;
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

  #open(): Batch {
    if (this.#batch) return this.#batch;
    const { promise, resolve } = Promise.withResolvers<void>();
    return this.#batch = {
      encoder: this.device.createCommandEncoder({ label: "fewbits batch" }),
      verdict: { cleared: false, submitted: promise },
      settle: resolve,
      pass: undefined,
      pipeline: undefined,
      dispatches: 0,
    };
  }
}
