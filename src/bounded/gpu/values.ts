// The passes over a field on the GPU.

import { bytesOf } from "../../base/arrays.ts";
import type { Job } from "../../gpu/job.ts";
import type { Bytes, Span } from "../../gpu/memory.ts";
import { arrayOf } from "../../tensors/dense.ts";
import { F32, type FloatType } from "../../tensors/float_types.ts";
import type { FloatArray } from "../../tensors/types.ts";
import { float32Of } from "../../tensors/values.ts";
import type { FieldValues, PassMeter } from "../backend.ts";
import { type Batch, liesInPlace, stack, valuesOf, wholeBatches } from "../batches.ts";
import { needsRange, type Range } from "../bound.ts";
import type { Chunking } from "../chunking.ts";
import type { Coder, Gather, Survey } from "../coder.ts";
import type { Grid } from "../grid.ts";
import type { BoundedInput } from "../input.ts";
import { limbCount } from "../limbs.ts";
import type { StreamWriter } from "../stream.ts";
import { GpuGrid } from "./grid.ts";
import { largestBuffer, mostChunksOnGpu, type TypedBytes } from "./kernels.ts";
import { allocatePackets, freePackets, startChecksums } from "./packets.ts";
import { pickOnGpu } from "./pick.ts";
import { rangeOnGpu } from "./range.ts";

/** The values of a field as a job reads them. */
export class GpuValues implements FieldValues, TypedBytes {
  private constructor(
    private readonly job: Job,
    readonly type: FloatType,
    readonly count: number,
    /** Where a kernel best reads the values. */
    readonly bytes: Bytes,
    /** The values, if the host has them. */
    private readonly host?: FloatArray,
  ) {}

  /**
   * The values for an operation that makes so many `passes`, besides any for the range. Host values
   * that are read more than once are uploaded here, if they fit one buffer.
   */
  static async open(job: Job, input: BoundedInput, passes = 1): Promise<GpuValues> {
    const { operand, operand: { body }, type, count, asked } = input;
    const bytes = type !== F32 && body.kind === "dense"
      ? body.bytes
      : await float32Of(job, operand);
    if (!(bytes instanceof Uint8Array)) return new GpuValues(job, type, count, bytes);
    const uploads = (passes > 1 || needsRange(asked)) && bytes.byteLength <= largestBuffer(job);
    const host = arrayOf(type.name, bytes);
    return new GpuValues(job, type, count, uploads ? await job.upload(bytes) : bytes, host);
  }

  open(input: BoundedInput): Promise<FieldValues> {
    return GpuValues.open(this.job, input, 2);
  }

  async onHost(): Promise<FloatArray> {
    return this.host ?? arrayOf(this.type.name, await this.job.read(this.bytes as Span));
  }

  range(fillValue?: number): Promise<Range> {
    return rangeOnGpu(this.job, this, fillValue);
  }

  async pick(positions: Uint32Array): Promise<FloatArray> {
    const { job, type, host } = this;
    if (host) return type.gather(host, positions);
    const picked = await pickOnGpu(job, this, await job.upload(positions));
    return arrayOf(type.name, await job.read(picked));
  }

  async survey(grid: Grid, survey: Survey, advance: PassMeter): Promise<void> {
    const { scratchBytes, visit } = survey.onGpu(await GpuGrid.upload(this.job, grid));
    for await (const [batch, values] of this.#batches(survey.chunking, scratchBytes, advance)) {
      await this.#withUploaded(values, (span) => visit(batch, span));
    }
  }

  /**
   * A coder first leaves its packets in scratch memory and reports their lengths. The host adds
   * those up, and a second kernel moves each packet to its place.
   */
  async encode(grid: Grid, coder: Coder, writer: StreamWriter, advance: PassMeter): Promise<void> {
    const { job } = this;
    const limbs = limbCount(this.type);
    const kernels = coder.onGpu(await GpuGrid.upload(job, grid));
    const batches = this.#batches(coder.chunking, kernels.scratchBytes, advance);
    for await (const [batch, values] of batches) {
      const first = batch.chunks[0] * limbs;
      const end = first + batch.chunks.length * limbs;
      const lengths = await job.allocate(4 * (end - first));
      const gathers: Gather[] = [];
      await this.#withUploaded(values, async (span) => {
        for (let limb = 0; limb < limbs; limb++) {
          gathers.push(await kernels.encode(batch, span, limb, lengths));
        }
      });
      await job.startRead(lengths, writer.lengths.subarray(first, end));
      await job.settle();
      job.free(lengths);

      const packets = await allocatePackets(job, writer.lengths.subarray(first, end));
      for (const gather of gathers) await gather(packets);
      await startChecksums(job, packets, writer.checksums.subarray(first, end));
      await job.startRead(packets.payload, writer.reserve(packets.payload.size / 4));
      freePackets(job, packets);
    }
    await job.settle();
  }

  /** Each batch with its values, which may lack the batch's padding. */
  async *#batches(
    chunking: Chunking,
    scratchBytes: number,
    advance: PassMeter,
  ): AsyncGenerator<[Batch, Bytes]> {
    const { job, type } = this;
    const batches = wholeBatches(chunking, mostChunksOnGpu(job, type, chunking, scratchBytes));
    const host = liesInPlace(batches, type.bytes) ? undefined : await this.onHost();
    const bytes = host ? bytesOf(host) : this.bytes;
    for (const batch of batches) {
      const values = batch.start === undefined
        ? bytesOf(stack(chunking, batch, host!))
        : valuesOf(batch, bytes, type.bytes);
      yield [batch, values];
      await advance(batch.chunks.length / chunking.chunks);
    }
  }

  /** Uploads host values for as long as `work` needs them. */
  async #withUploaded(values: Bytes, work: (span: Span) => Promise<void>): Promise<void> {
    if (!(values instanceof Uint8Array)) return await work(values);
    const memory = await this.job.upload(values);
    await work(memory);
    this.job.free(memory);
  }
}
