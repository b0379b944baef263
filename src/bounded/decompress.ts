// Decodes a stream, or a region of it.

import { bytesOf } from "../base/arrays.ts";
import { checkOptions, type OptionNames } from "../base/options.ts";
import { overlapping } from "../base/overlap.ts";
import type { ProgressOptions, Task } from "../base/progress.ts";
import { withFill } from "../tensors/fill.ts";
import type { Downloaded, GpuTensor } from "../tensors/gpu_tensor.ts";
import { PLACEMENT_OPTIONS, type PlacementOptions } from "../tensors/placement.ts";
import { denseResult, TENSOR } from "../tensors/results.ts";
import { run } from "../tensors/run.ts";
import { countOf } from "../tensors/shape.ts";
import type { FloatArray, Tensor } from "../tensors/types.ts";
import type { StreamDecoder } from "./backend.ts";
import {
  areRuns,
  type Batch,
  chunksOf,
  liesInPlace,
  stackedBatches,
  valuesOf,
  wholeBatches,
} from "./batches.ts";
import { CpuDecoder } from "./cpu/decoder.ts";
import { Threads } from "./cpu/threads.ts";
import { GpuDecoder } from "./gpu/decoder.ts";
import type { Header } from "./header.ts";
import { codedPartOf, withRemainders } from "./lattice/decoder.ts";
import { destinationOf } from "./destination.ts";
import { type Region, type Selection, selectionOf } from "./region.ts";
import { openStream } from "./stream.ts";

/** Options of {@link decompress}. */
export interface DecompressOptions extends PlacementOptions, ProgressOptions {
  /**
   * The box of the field to return. Only the chunks that it touches are decoded. Default: all.
   */
  region?: Region;
  /**
   * The array to fill, of the field's type and the result's length. One that is used again saves
   * the time that the system takes to supply new memory. Default: a new one.
   */
  into?: FloatArray;
}

const OPTIONS: OptionNames<DecompressOptions> = { ...PLACEMENT_OPTIONS, region: true, into: true };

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
): Promise<Downloaded | GpuTensor> {
  const action = "decompress";
  checkOptions(action, options, OPTIONS);
  const stream = openStream(action, bytes);
  const { header, header: { shape, coder: { chunking }, grid: { type, fillValue } } } = stream;
  const { region } = options;
  const into = options.into ?? undefined;
  const selection = selectionOf(shape, region);
  const chunks = selection.chunksIn(chunking);
  const workload = Math.min(chunks.length * countOf(chunking.chunk), countOf(shape));
  using threads = new Threads(workload);
  const destination = destinationOf(options, type, selection.shape, bytes);
  const stacked = (decoder: StreamDecoder, task: Task): Promise<Tensor> =>
    decodeStacked(header, selection, chunks, decoder, task, into);
  const field = await run<Downloaded, GpuTensor>({
    action,
    operands: [stream.source, destination],
    options,
    workload,
    async definition(task) {
      const decoder = withRemainders(stream, new CpuDecoder(codedPartOf(stream), threads), threads);
      return await stacked(decoder, task);
    },
    async kernels(job, output) {
      const decoder = await GpuDecoder.open(job, codedPartOf(stream));
      const batches = wholeBatches(chunking, decoder.mostChunks);
      if (region !== undefined || header.lattice || !areRuns(batches)) {
        return await stacked(withRemainders(stream, decoder, threads), job);
      }

      // Each batch is a run of the field, so the kernels write it straight to its place.
      const size = countOf(shape) * type.bytes;
      const values = (into && bytesOf(into)) ??
        (liesInPlace(batches, type.bytes) ? await output(size) : new Uint8Array(size));
      await eachBatch(
        batches,
        decoder,
        job,
        (batch) => decoder.decode(batch, valuesOf(batch, values, type.bytes)),
      );
      return into ? { data: into, shape: [...shape] } : denseResult(shape, type.name, values);
    },
  }, TENSOR);
  return withFill(field, fillValue);
}

/** Decodes the `chunks` that `selection` touches, and copies what it has of each on the host. */
async function decodeStacked(
  { coder: { chunking }, grid: { type } }: Header,
  selection: Selection,
  chunks: Uint32Array,
  decoder: StreamDecoder,
  task: Task,
  data: FloatArray = new type.array(countOf(selection.shape)),
): Promise<Tensor> {
  const batches = stackedBatches(chunking, chunks, decoder.mostChunks);
  await eachBatch(batches, decoder, task, async (batch) => {
    const values = new type.array(batch.length);
    await decoder.decode(batch, bytesOf(values));
    await decoder.settle();
    for (const { box, start } of chunksOf(chunking, batch)) {
      selection.insert(chunking, box, values.subarray(start), data);
    }
  });
  return { data, shape: [...selection.shape] };
}

async function eachBatch(
  batches: Batch[],
  decoder: StreamDecoder,
  task: Task,
  decode: (batch: Batch) => Promise<void>,
): Promise<void> {
  const advance = task.meter(batches.length + 1);
  for await (const _ of overlapping(batches, decoder.overlap, decode)) await advance(1);
  await decoder.settle();
  await advance(1);
}
