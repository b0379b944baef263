// Codes batches on the GPU. A coder first leaves its packets in scratch memory and reports their
// lengths; the host adds those up, and a second kernel moves each packet to its place.

import type { Job } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import { bytesOf } from "../../base/arrays.ts";
import type { Bytes, Memory, Span } from "../../gpu/memory.ts";
import { countOf } from "../../tensors/shape.ts";
import { type Batch, wholeBatches } from "../batches.ts";
import type { Codec, Coding } from "../codec.ts";
import { type Stream, type StreamWriter, verifyPacket } from "../stream.ts";
import { GpuFastCoder } from "../fast/on_gpu.ts";
import { GpuSmallCoder } from "../small/on_gpu.ts";
import { GpuGrid, largestBuffer, startsOf } from "./values.ts";

/** The packets of a batch, end to end, and the word at which each starts and the last ends. */
export interface Packets {
  payload: Memory;
  offsets: Memory;
}

/** One of the two coders. */
export interface GpuCoder {
  /** The most bytes that a chunk takes in any one scratch buffer. */
  readonly scratchBytes: number;
  /**
   * Codes one limb, and writes its packets' `lengths`. The result moves them and frees the scratch.
   */
  encode(
    batch: Batch,
    values: Span,
    limb: number,
    lengths: Memory,
  ): Promise<(to: Packets) => Promise<void>>;
  decode(batch: Batch, packets: Packets, values: Bytes): Promise<void>;
}

/** The codec in WGSL. */
export class GpuCodec implements Codec {
  readonly mostChunks: number;
  readonly #limbs: number;
  #checks: (() => void)[] = [];

  private constructor(
    private readonly job: Job,
    private readonly coding: Coding,
    private readonly coder: GpuCoder,
  ) {
    this.#limbs = coding.grid.type.limbs;
    const byValues = largestBuffer(job) / (4 * this.#limbs * countOf(coding.chunking.chunk));
    const byScratch = Math.min(job.gpu.limits.bindingBytes, 2 * largestBuffer(job)) /
      coder.scratchBytes;
    this.mostChunks = Math.max(Math.floor(Math.min(byValues, byScratch)), 1);
  }

  static async open(job: Job, coding: Coding): Promise<GpuCodec> {
    const grid = await GpuGrid.upload(job, coding.grid);
    const { chunking, small } = coding;
    return new GpuCodec(
      job,
      coding,
      small ? new GpuSmallCoder(grid, chunking, small) : new GpuFastCoder(grid),
    );
  }

  batches(): Batch[] {
    return wholeBatches(this.coding.chunking, this.mostChunks);
  }

  count(batch: Batch, values: Bytes): Promise<Uint32Array[]> {
    return this.#onGpu(values, (span) => (this.coder as GpuSmallCoder).count(batch, span));
  }

  async encode(batch: Batch, values: Bytes, writer: StreamWriter): Promise<void> {
    const { job } = this;
    const first = batch.chunks[0] * this.#limbs;
    const end = first + batch.chunks.length * this.#limbs;
    const lengths = await job.allocate(4 * (end - first));
    const movers = await this.#onGpu(values, async (span) => {
      const movers = [];
      for (let limb = 0; limb < this.#limbs; limb++) {
        movers.push(await this.coder.encode(batch, span, limb, lengths));
      }
      return movers;
    });
    await job.startRead(lengths, writer.lengths.subarray(first, end));
    await job.settle();
    job.free(lengths);

    const { packets, words } = await this.#allocatePackets(writer.lengths.subarray(first, end));
    for (const move of movers) await move(packets);
    await this.#startChecksums(packets, writer.checksums.subarray(first, end));
    await job.startRead(packets.payload, writer.reserve(words));
    this.#free(packets);
  }

  async decode(batch: Batch, stream: Stream, values: Bytes): Promise<void> {
    const { offsets, words } = stream;
    const limbs = this.#limbs;
    const numbers = new Uint32Array(batch.chunks.length * limbs)
      .map((_, i) => batch.chunks[Math.floor(i / limbs)] * limbs + i % limbs);
    const { packets, words: length } = await this.#allocatePackets(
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
    await this.job.write(packets.payload, bytesOf(payload));
    const checksums = new Uint32Array(numbers.length);
    await this.#startChecksums(packets, checksums);
    this.#checks.push(() => numbers.forEach((n, i) => verifyPacket(stream, n, checksums[i])));
    await this.coder.decode(batch, packets, values);
    this.#free(packets);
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

  async #allocatePackets(lengths: Uint32Array): Promise<{ packets: Packets; words: number }> {
    const offsets = startsOf(lengths);
    const words = offsets[lengths.length];
    const payload = await this.job.allocate(4 * words);
    return { packets: { payload, offsets: await this.job.upload(offsets) }, words };
  }

  #startChecksums(packets: Packets, into: Uint32Array): Promise<void> {
    const buffers = { ...packets, checksums: bytesOf(into) };
    return this.job.dispatch(kernel("bounded/checksum"), { buffers, workgroups: into.length });
  }

  #free({ payload, offsets }: Packets): void {
    this.job.free(payload);
    this.job.free(offsets);
  }
}
