// Records dispatches and copies in order, and submits them in batches.

import { BindGroups } from "./bind_groups.ts";
import { guarded } from "./errors.ts";
import { runs } from "../base/integers.ts";
import type { Pipeline } from "./kernel.ts";
import type { Window } from "./pool.ts";
import { conclude, type Verdict } from "./verdict.ts";

/** Values for a kernel's uniform structs, by member name. */
export type Params = Readonly<Record<string, number>>;

const SLOT_BYTES = 256; // One uniform struct, at the coarsest offset alignment that WebGPU allows.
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
  #batch?: Batch;
  readonly #bindGroups: BindGroups;
  readonly #params = new DataView(new ArrayBuffer(SLOTS * SLOT_BYTES));
  readonly #offsets = new Uint32Array(8);
  readonly #paramBuffer: GPUBuffer;

  constructor(readonly device: GPUDevice, private readonly maxWorkgroups: number) {
    this.#paramBuffer = device.createBuffer({
      label: "fewbits kernel parameters",
      size: SLOTS * SLOT_BYTES,
      usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST,
    });
    this.#bindGroups = new BindGroups(device, { buffer: this.#paramBuffer, size: SLOT_BYTES });
  }

  /**
   * Records a launch of `workgroups`, with `windows` in the order of the pipeline's storage slots.
   * Too many for one dispatch become several, each told its `firstWorkgroup`.
   */
  launch(
    pipeline: Pipeline,
    windows: readonly Window[],
    params: Params,
    workgroups: number,
    verdicts: Set<Verdict>,
  ): void {
    const bindGroup = this.#bindGroups.of(pipeline, windows);
    for (const [first, count] of runs(workgroups, this.maxWorkgroups)) {
      if (this.#open().slots + pipeline.uniforms.length > SLOTS) this.flush();
      const batch = this.#open();
      verdicts.add(batch.verdict);
      this.#writeParams(batch, pipeline, params, first);
      batch.pass ??= batch.encoder.beginComputePass({ timestampWrites: this.timestamps?.() });
      if (batch.pipeline !== pipeline) batch.pass.setPipeline(pipeline.pipeline);
      batch.pipeline = pipeline;
      batch.pass.setBindGroup(0, bindGroup, this.#offsets, 0, pipeline.uniforms.length);
      batch.pass.dispatchWorkgroups(count);
      if (++batch.dispatches >= BATCH_DISPATCHES && !this.timestamps) this.flush();
    }
  }

  /** The encoder for a command that lies outside compute passes, such as a copy. */
  encoder(verdicts: Set<Verdict>): GPUCommandEncoder {
    const batch = this.#open();
    verdicts.add(batch.verdict);
    batch.pass?.end();
    batch.pass = batch.pipeline = undefined;
    return batch.encoder;
  }

  /** Writes `bytes` after all work recorded so far, padding the last word with zeros. */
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

  /** Submits what has been recorded. */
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

  /** Submits what has been recorded, and waits until the GPU has done it. */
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
      dispatches: 0,
      slots: 0,
    };
  }

  /** Fills a slot for each uniform struct, and notes their offsets. */
  #writeParams(batch: Batch, pipeline: Pipeline, params: Params, first: number): void {
    pipeline.uniforms.forEach(({ members }, uniform) => {
      let at = this.#offsets[uniform] = batch.slots++ * SLOT_BYTES;
      for (const { name, float } of members) {
        const value = name === "firstWorkgroup" ? first : params[name];
        if (value === undefined) throw new Error(`Cannot run ${pipeline.label}: no ${name} given`);
        if (float) this.#params.setFloat32(at, value, true);
        else this.#params.setUint32(at, value, true);
        at += 4;
      }
    });
  }
}
