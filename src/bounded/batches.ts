// The chunks that a back end handles at once, and how their values lie in its buffer.

import { ceilDiv, runs } from "../base/integers.ts";
import { type Bytes, sizeOf, slice } from "../gpu/memory.ts";
import { typeOf } from "../tensors/float_types.ts";
import { countOf } from "../tensors/shape.ts";
import type { FloatArray } from "../tensors/types.ts";
import { type Box, type Chunking, stridesOf, type Triple } from "./chunking.ts";

/** Some chunks in rising order, and a buffer of their values. */
export interface Batch {
  readonly chunks: Uint32Array;
  /** The values in the buffer, with any padding of the view. */
  readonly length: number;
  /**
   * If the buffer is simply a run of the field, where that starts. Otherwise chunks are stacked.
   */
  readonly start?: number;
}

/** The numbers from `first` on. */
function numbers(first: number, count: number): Uint32Array {
  const list = new Uint32Array(count);
  for (let i = 0; i < count; i++) list[i] = first + i;
  return list;
}

/** The number of every chunk. */
export function allChunks({ chunks }: Chunking): Uint32Array {
  return numbers(0, chunks);
}

/** Batches of at most `most` of `chunks`, in which each chunk's values follow the last one's. */
export function stackedBatches(chunking: Chunking, chunks: Uint32Array, most: number): Batch[] {
  return [...runs(chunks.length, most)].map(([first, count]) => {
    const own = chunks.subarray(first, first + count);
    return {
      chunks: own,
      length: own.reduce((sum, n) => sum + countOf(chunking.box(n).extents), 0),
    };
  });
}

/**
 * All the chunks, in batches of at most `most`. They are runs of the field if a whole layer of
 * chunks fits one, and stacked otherwise.
 */
export function wholeBatches(chunking: Chunking, most: number): Batch[] {
  const { view, chunk, counts, chunks } = chunking;
  if (chunks === 0) return [];
  const axis = Math.max(view.findIndex((length) => length > 1), 0);
  const layerChunks = chunks / counts[axis];
  if (layerChunks > most) return stackedBatches(chunking, allChunks(chunking), most);
  const layerValues = chunk[axis] * stridesOf(view)[axis];
  const layers = ceilDiv(counts[axis], ceilDiv(counts[axis], Math.floor(most / layerChunks)));
  return [...runs(counts[axis], layers)].map(([first, count]) => ({
    chunks: numbers(first * layerChunks, count * layerChunks),
    start: first * layerValues,
    length: Math.min(count * layerValues, countOf(view) - first * layerValues),
  }));
}

/** A chunk in the view, and in its batch's buffer. */
export interface BatchedChunk {
  chunk: number;
  box: Box;
  start: number;
  /** How many values it has. */
  length: number;
  strides: Triple;
}

/** Where each chunk of a batch lies. */
export function chunksOf(chunking: Chunking, batch: Batch): BatchedChunk[] {
  let stacked = 0;
  return Array.from(batch.chunks, (chunk) => {
    const box = chunking.box(chunk);
    const length = countOf(box.extents);
    return batch.start === undefined
      ? { chunk, box, length, start: (stacked += length) - length, strides: stridesOf(box.extents) }
      : { chunk, box, length, start: box.start - batch.start, strides: stridesOf(chunking.view) };
  });
}

/** Copies the values of a stacked batch out of `field`. */
export function stack(chunking: Chunking, batch: Batch, field: FloatArray): FloatArray {
  const stacked = new (typeOf(field).array)(batch.length);
  for (const { box, start } of chunksOf(chunking, batch)) {
    chunking.extract(box, field, stacked.subarray(start));
  }
  return stacked;
}

/** The values of a batch that is a run, among those of all the `field`. They lack any padding. */
export function valuesOf({ start, length }: Batch, field: Bytes, valueBytes: number): Bytes {
  const offset = start! * valueBytes;
  return slice(field, offset, Math.min(length * valueBytes, sizeOf(field) - offset));
}

/** Whether the batches are runs of the field, and not stacked. */
export function areRuns(batches: readonly Batch[]): boolean {
  return batches.every(({ start }) => start !== undefined);
}

/** Whether they are runs that start on whole words, as spans of GPU memory must. */
export function liesInPlace(batches: readonly Batch[], valueBytes: number): boolean {
  return areRuns(batches) && batches.every(({ start }) => start! * valueBytes % 4 === 0);
}
