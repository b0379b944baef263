// How much the CPU handles at once. Its batches are always stacked.

import { ceilDiv } from "../../base/integers.ts";
import { countOf } from "../../tensors/shape.ts";
import { type Batch, chunksOf } from "../batches.ts";
import type { Chunking, Triple } from "../chunking.ts";

/** About how many values the CPU handles between two reports of progress. */
export const CPU_RUN = 2 ** 18;

/** The most chunks in a batch. */
export function mostChunksOnCpu({ chunk }: Chunking): number {
  return ceilDiv(CPU_RUN, countOf(chunk));
}

/** One limb of one chunk. */
export interface ChunkLimb {
  /** The number of its packet in the stream. */
  packet: number;
  indexes: Int32Array;
  limb: number;
  extents: Triple;
}

/** Cuts the `limbs` of a stacked batch into those of its chunks, in the order of their packets. */
export function chunkLimbs(chunking: Chunking, batch: Batch, limbs: Int32Array[]): ChunkLimb[] {
  return chunksOf(chunking, batch).flatMap(({ chunk, box: { extents }, start, length }) =>
    limbs.map((all, limb) => {
      const indexes = all.subarray(start, start + length);
      return { packet: chunk * limbs.length + limb, indexes, limb, extents };
    })
  );
}
