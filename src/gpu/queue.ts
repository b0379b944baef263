// Encodes commands in order, and submits them in batches.

import { BindGroups } from "./bind_groups.ts";
import type { Command, Dispatch } from "./commands.ts";
import { guarded } from "./errors.ts";
import type { Pipeline } from "./kernel.ts";
import type { Window } from "./pool.ts";
import { conclude, type Verdict } from "./verdict.ts";

export type { Params } from "./commands.ts";

const SLOT_BYTES = 256; // One uniform struct, at the coarsest offset alignment that WebGPU allows.
const SLOT_WORDS = SLOT_BYTES / 4;
const SLOTS = 16384;
// Tuned: a submission costs as much as a dozen dispatches, but the GPU idles until it comes.
const BATCH_DISPATCHES = 128;

interface Batch {
  readonly encoder: GPUCommandEncoder;
  readonly verdict: Verdict;
  readonly settle: () => void;
  pass?: GPUComputePassEncoder;
  pipeline?: Pipeline;
  dispatches: number;
  slots: number;
}

/** The one ordered stream of work that fewbits sends to a device. */
export class Queue {
  /** While set, each pass asks it where to write timestamps, and batches grow as long as they can. */
  timestamps?: () => GPUComputePassTimestampWrites;
  readonly bindGroups: BindGroups;
  #batch?: Batch;
  readonly #params = new Int32Array(SLOTS * SLOT_WORDS);
  readonly #offsets = new Uint32Array(8);
  readonly #paramBuffer: GPUBuffer;

  constructor(readonly device: GPUDevice) {
    this.#paramBuffer = device.createBuffer({
      label: "fewbits kernel parameters",
      size: SLOTS * SLOT_BYTES,
      usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST,
    });
    this.bindGroups = new BindGroups(device, { buffer: this.#paramBuffer, size: SLOT_BYTES });
  }

  /** Queues `command`, and adds the verdict of its submission to `verdicts`. */
  add(command: Command, verdicts: Set<Verdict>): void {
    if (typeof command === "function") return command(this.encoder(verdicts));
    const { pipeline, bindGroup, structs, workgroups } = command;
    if (this.#open().slots + structs.length > SLOTS) this.flush();
    const batch = this.#open();
    verdicts.add(batch.verdict);
    this.#fillSlots(batch, command);
    batch.pass ??= batch.encoder.beginComputePass({ timestampWrites: this.timestamps?.() });
    if (batch.pipeline !== pipeline) batch.pass.setPipeline(pipeline.pipeline);
    batch.pipeline = pipeline;
    batch.pass.setBindGroup(0, bindGroup, this.#offsets, 0, structs.length);
    batch.pass.dispatchWorkgroups(workgroups);
    if (++batch.dispatches >= BATCH_DISPATCHES && !this.timestamps) this.flush();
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
    const { queue } = this.device;
    const params = new Uint8Array(this.#params.buffer, 0, batch.slots * SLOT_BYTES);
    guarded(this.device, () => {
      batch.pass?.end();
      if (params.length > 0) queue.writeBuffer(this.#paramBuffer, 0, params);
      queue.submit([batch.encoder.finish()]);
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
      slots: 0,
    };
  }

  /** Fills a slot for each uniform struct, and notes their offsets. */
  #fillSlots(batch: Batch, { structs }: Dispatch): void {
    for (let struct = 0; struct < structs.length; struct++) {
      const words = structs[struct], first = batch.slots++ * SLOT_WORDS;
      for (let i = 0; i < words.length; i++) this.#params[first + i] = words[i];
      this.#offsets[struct] = 4 * first;
    }
  }
}
