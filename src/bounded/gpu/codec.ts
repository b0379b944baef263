// Codes batches on the GPU. A coder first leaves its parts in scratch memory and reports their
// lengths; the host adds those up, and a second kernel moves each part to its place.

import type { Job } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import { bytesOf } from "../../base/arrays.ts";
import type { Bytes, Memory, Span } from "../../gpu/memory.ts";
import { countOf } from "../../tensors/shape.ts";
import { type Batch, wholeBatches } from "../batches.ts";
import type { Codec, Coding } from "../codec.ts";
import { type Stream, type StreamWriter, verifyPart } from "../stream.ts";
import { GpuFastCoder } from "./fast.ts";
import { GpuSmallCoder } from "./small.ts";
import { GpuGrid, largestBuffer, startsOf } from "./values.ts";

/** The parts of a batch, end to end, and the word at which each starts and the last ends. */
export interface Parts {
  payload: Memory;
  offsets: Memory;
}

/** One of the two coders. */
export interface GpuCoder {
  /** The most bytes that a chunk takes in any one scratch buffer. */
  readonly scratchBytes: number;
  /**
   * Codes one plane, and writes its parts' `lengths`. The result moves them and frees the scratch.
   */
  encode(
    batch: Batch,
    values: Span,
    plane: number,
    lengths: Memory,
  ): Promise<(to: Parts) => Promise<void>>;
  decode(batch: Batch, parts: Parts, values: Bytes): Promise<void>;
}

/** The codec in WGSL. */
export class GpuCodec implements Codec {
  readonly mostChunks: number;
  readonly #planes: number;
  #checks: (() => void)[] = [];

  private constructor(
    private readonly job: Job,
    private readonly coding: Coding,
    private readonly coder: GpuCoder,
  ) {
    this.#planes = coding.grid.type.planes;
    const byValues = largestBuffer(job) / (4 * this.#planes * countOf(coding.layout.chunk));
    const byScratch = Math.min(job.gpu.limits.bindingBytes, 2 * largestBuffer(job)) /
      coder.scratchBytes;
    this.mostChunks = Math.max(Math.floor(Math.min(byValues, byScratch)), 1);
  }

  static async open(job: Job, coding: Coding): Promise<GpuCodec> {
    const grid = await GpuGrid.upload(job, coding.grid);
    const { layout, small } = coding;
    return new GpuCodec(
      job,
      coding,
      small ? new GpuSmallCoder(grid, layout, small) : new GpuFastCoder(grid),
    );
  }

  batches(): Batch[] {
    return wholeBatches(this.coding.layout, this.mostChunks);
  }

  count(batch: Batch, values: Bytes): Promise<Uint32Array[]> {
    return this.#onGpu(values, (span) => (this.coder as GpuSmallCoder).count(batch, span));
  }

  async encode(batch: Batch, values: Bytes, writer: StreamWriter): Promise<void> {
    const { job } = this;
    const first = batch.chunks[0] * this.#planes;
    const end = first + batch.chunks.length * this.#planes;
    const lengths = await job.allocate(4 * (end - first));
    const movers = await this.#onGpu(values, async (span) => {
      const movers = [];
      for (let plane = 0; plane < this.#planes; plane++) {
        movers.push(await this.coder.encode(batch, span, plane, lengths));
      }
      return movers;
    });
    await job.startRead(lengths, writer.lengths.subarray(first, end));
    await job.settle();
    job.free(lengths);

    const { parts, words } = await this.#allocateParts(writer.lengths.subarray(first, end));
    for (const move of movers) await move(parts);
    await this.#startChecksums(parts, writer.checksums.subarray(first, end));
    await job.startRead(parts.payload, writer.reserve(words));
    this.#free(parts);
  }

  async decode(batch: Batch, stream: Stream, values: Bytes): Promise<void> {
    const { offsets, words } = stream;
    const planes = this.#planes;
    const numbers = new Uint32Array(batch.chunks.length * planes)
      .map((_, i) => batch.chunks[Math.floor(i / planes)] * planes + i % planes);
    const { parts, words: length } = await this.#allocateParts(
      numbers.map((n) => offsets[n + 1] - offsets[n]),
    );
    let payload = words.subarray(offsets[numbers[0]], offsets[numbers.at(-1)! + 1]);
    if (payload.length > length) {
      payload = new Uint32Array(length);
      let at = 0;
      for (const n of numbers) {
        payload.set(words.subarray(offsets[n], offsets[n + 1]), at);
        at += offsets[n + 1] - offsets[n];
      }
    }
    await this.job.write(parts.payload, bytesOf(payload));
    const checksums = new Uint32Array(numbers.length);
    await this.#startChecksums(parts, checksums);
    this.#checks.push(() => numbers.forEach((n, i) => verifyPart(stream, n, checksums[i])));
    await this.coder.decode(batch, parts, values);
    this.#free(parts);
  }

  async settle(): Promise<void> {
    await this.job.settle();
    for (const check of this.#checks.splice(0)) check();
  }

  /** Uploads host values for as long as `work` needs them. */
  async #onGpu<T>(values: Bytes, work: (span: Span) => Promise<T>): Promise<T> {
    if (!(values instanceof Uint8Array)) return await work(values);
    const memory = await this.job.upload(values);
    const result = await work(memory);
    this.job.free(memory);
    return result;
  }

  async #allocateParts(lengths: Uint32Array): Promise<{ parts: Parts; words: number }> {
    const offsets = startsOf(lengths);
    const words = offsets[lengths.length];
    const payload = await this.job.allocate(4 * words);
    return { parts: { payload, offsets: await this.job.upload(offsets) }, words };
  }

  #startChecksums(parts: Parts, into: Uint32Array): Promise<void> {
    const buffers = { ...parts, checksums: bytesOf(into) };
    return this.job.dispatch(kernel("bounded/checksum"), { buffers, workgroups: into.length });
  }

  #free({ payload, offsets }: Parts): void {
    this.job.free(payload);
    this.job.free(offsets);
  }
}
