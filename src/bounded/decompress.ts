// Decodes a stream, or a region of it.

import type { Job } from "../gpu/job.ts";
import { runJob } from "../gpu/run_job.ts";
import { bytesOf } from "../base/arrays.ts";
import { type Bytes, slice } from "../gpu/memory.ts";
import type { ProgressOptions } from "../base/progress.ts";
import { withFill } from "../tensors/fill.ts";
import type { GpuTensor } from "../tensors/gpu_tensor.ts";
import { placeOf, residentDense } from "./placing.ts";
import type { PlacementOptions } from "../tensors/placement.ts";
import { countOf } from "../tensors/shape.ts";
import type { FloatArray, Tensor } from "../tensors/types.ts";
import { type Batch, type BatchedChunk, chunksOf, liesInPlace, stackedBatches } from "./batches.ts";
import { type Codec, CpuCodec } from "./codec.ts";
import { deliver, meter } from "./field.ts";
import { GpuCodec } from "./gpu/codec.ts";
import { Grid } from "./grid.ts";
import { type Region, Selection } from "./region.ts";
import { openStream, type Stream } from "./stream.ts";

/** Options of {@link decompress}. */
export interface DecompressOptions extends PlacementOptions, ProgressOptions {
  /**
   * The packet of the field to return. Only the chunks that it touches are decoded. Default: all.
   */
  region?: Region;
}

/**
 * Decodes what `compress` made, with its shape and type. A damaged stream is an error, never wrong
 * values. The result has a `fillValue` if the field had one.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compress, decompress } from "@fewbits/fewbits";
 *
 * const field = { data: Float32Array.of(1, 2, 3, 4, 5, 6), shape: [2, 3] };
 * const bytes = await compress(field, { abs: 0 });
 * const corner = await decompress(bytes, { region: [[1, 2], [0, 2]] });
 * assert.deepEqual(corner, { data: Float32Array.of(4, 5), shape: [1, 2] });
 * ```
 */
export function decompress(
  bytes: Uint8Array | ArrayBuffer,
  options: DecompressOptions & { resident: true },
): Promise<GpuTensor<Tensor>>;
/** The field on the host. */
export function decompress(
  bytes: Uint8Array | ArrayBuffer,
  options?: DecompressOptions & { resident?: false },
): Promise<Tensor & { fillValue?: number }>;
/** The field where `resident` puts it. */
export function decompress(
  bytes: Uint8Array | ArrayBuffer,
  options?: DecompressOptions,
): Promise<Tensor | GpuTensor<Tensor>>;
export async function decompress(
  bytes: Uint8Array | ArrayBuffer,
  options: DecompressOptions = {},
): Promise<Tensor | GpuTensor> {
  const stream = openStream("decompress", bytes);
  const { header } = stream;
  const selection = options.region === undefined
    ? undefined
    : new Selection(header.shape, options.region);
  const { backend, resident } = await placeOf("decompress", [], options);
  const coding = { ...header, grid: new Grid(header.grid) };
  const { type, fillValue } = header.grid;
  options.signal?.throwIfAborted();

  async function decodeWith(codec: Codec, job?: Job): Promise<Tensor | GpuTensor> {
    const shape = [...(selection ?? header).shape];
    const batches = selection
      ? stackedBatches(header.chunking, selection.chunksIn(header.chunking), codec.mostChunks)
      : codec.batches();
    const decoder = new Decoder(stream, codec, batches, options);
    if (job && resident && !selection && liesInPlace(batches, type.bytes)) {
      const memory = await job.allocate(countOf(shape) * type.bytes);
      await decoder.inPlace(memory);
      return withFill(residentDense(job, shape, type.name, memory), fillValue);
    }
    const data = new type.array(countOf(shape));
    if (selection) await decoder.region(selection, data);
    else if (batches[0]?.start !== undefined) await decoder.inPlace(bytesOf(data));
    else await decoder.scattered(data);
    return withFill(await deliver({ data, shape }, { job, resident }), fillValue);
  }

  if (backend === "cpu") return await decodeWith(new CpuCodec(coding));
  return await runJob(
    backend,
    "decompress",
    options,
    async (job) => await decodeWith(await GpuCodec.open(job, coding), job),
  );
}

/** Takes batches through a codec, and puts their values where they belong. */
class Decoder {
  constructor(
    private readonly stream: Stream,
    private readonly codec: Codec,
    private readonly batches: Batch[],
    private readonly options: ProgressOptions,
  ) {}

  /** For batches that are runs of the field. */
  inPlace(field: Bytes): Promise<void> {
    const { shape, grid: { type } } = this.stream.header;
    return this.#each((batch) => {
      const length = Math.min(batch.length, countOf(shape) - batch.start!);
      return this.codec.decode(
        batch,
        this.stream,
        slice(field, batch.start! * type.bytes, length * type.bytes),
      );
    });
  }

  /** For stacked batches. */
  scattered(field: FloatArray): Promise<void> {
    return this.#eachStacked((values, chunks) => {
      for (const { box, start } of chunks) {
        this.stream.header.chunking.insert(box, values.subarray(start), field);
      }
    });
  }

  region(selection: Selection, region: FloatArray): Promise<void> {
    return this.#eachStacked((values, chunks) => {
      for (const { box, start } of chunks) {
        selection.insert(this.stream.header.chunking, box, values.subarray(start), region);
      }
    });
  }

  #eachStacked(use: (values: FloatArray, chunks: BatchedChunk[]) => void): Promise<void> {
    const { chunking, grid: { type } } = this.stream.header;
    return this.#each(async (batch) => {
      const values = new type.array(batch.length);
      await this.codec.decode(batch, this.stream, bytesOf(values));
      await this.codec.settle();
      use(values, chunksOf(chunking, batch));
    });
  }

  async #each(decode: (batch: Batch) => Promise<void>): Promise<void> {
    const advance = meter(this.options, this.batches.length + 1);
    for (const batch of this.batches) {
      await decode(batch);
      await advance(1);
    }
    await this.codec.settle();
    await advance(1);
  }
}
