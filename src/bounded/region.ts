// A box within a field, and the chunks that it touches.

import { countOf } from "../tensors/shape.ts";
import type { FloatArray } from "../tensors/types.ts";
import { allChunks } from "./batches.ts";
import type { Box, Chunking } from "./chunking.ts";

/**
 * For each axis, the positions from `start` up to but without `end`. `null` takes the whole axis,
 * and so do axes left off the end.
 */
export type Region = readonly (readonly [start: number, end: number] | null)[];

/** The values of a field that a caller wants. */
export interface Selection {
  readonly shape: readonly number[];
  /** The chunks that it touches, in rising order. */
  chunksIn(chunking: Chunking): Uint32Array;
  /** Copies what it has of a chunk's `values` to their places in `selected`. */
  insert(chunking: Chunking, box: Box, values: FloatArray, selected: FloatArray): void;
}

/** Checks a region against a field of `shape`. Without one, all the field is selected. */
export function selectionOf(shape: readonly number[], region?: Region): Selection {
  if (region !== undefined) return new RegionSelection(shape, region);
  return {
    shape,
    chunksIn: allChunks,
    insert: (chunking, box, values, selected) => chunking.insert(box, values, selected),
  };
}

class RegionSelection implements Selection {
  readonly shape: number[];
  readonly #starts: number[];
  /** How many consecutive values of the region are consecutive in the field too. */
  readonly #runLength: number;

  constructor(private readonly fieldShape: readonly number[], region: Region) {
    if (!Array.isArray(region) || region.some((span) => span != null && span.length !== 2)) {
      throw new TypeError(
        "Cannot decompress: region must hold one [start, end] for each axis, " +
          "such as [[0, 1], [10, 20]]",
      );
    }
    if (region.length > fieldShape.length) {
      throw new RangeError(
        `Cannot decompress: the region has ${region.length} axes, ` +
          `but the field has ${fieldShape.length}`,
      );
    }
    const spans = fieldShape.map((length, axis) => {
      const [start, end] = region[axis] ?? [0, length];
      if (
        Number.isInteger(start) && Number.isInteger(end) && 0 <= start && start <= end &&
        end <= length
      ) {
        return [start, end];
      }
      throw new RangeError(
        `Cannot decompress: the region's [${start}, ${end}] on axis ${axis} must be ` +
          `whole numbers in order, from 0 to ${length}`,
      );
    });
    this.#starts = spans.map(([start]) => start);
    this.shape = spans.map(([start, end]) => end - start);
    const cut = this.shape.findLastIndex((length, axis) => length < fieldShape[axis]);
    this.#runLength = countOf(this.shape.slice(Math.max(cut, 0)));
  }

  chunksIn(chunking: Chunking): Uint32Array {
    const touched = new Set<number>();
    this.#forEachRun(0, countOf(this.fieldShape), (at, _inRegion, length) => {
      for (const end = at + length; at < end;) {
        const { chunk, run } = chunking.locate(at);
        touched.add(chunk);
        at += run;
      }
    });
    return Uint32Array.from(touched).sort();
  }

  insert(chunking: Chunking, box: Box, values: FloatArray, region: FloatArray): void {
    chunking.forEachRun(box, (start, inBox, count) => {
      this.#forEachRun(start, start + count, (at, inRegion, length) => {
        const first = inBox + at - start;
        region.set(values.subarray(first, first + length), inRegion);
      });
    });
  }

  /** Visits the region's unbroken runs between two positions of the field. */
  #forEachRun(
    from: number,
    to: number,
    visit: (at: number, inRegion: number, length: number) => void,
  ): void {
    const end = this.#countBefore(to);
    for (let inRegion = this.#countBefore(from); inRegion < end;) {
      const length = Math.min(this.#runLength - inRegion % this.#runLength, end - inRegion);
      visit(this.#inField(inRegion), inRegion, length);
      inRegion += length;
    }
  }

  /** How many of the region's values lie before position `at` of the field. */
  #countBefore(at: number): number {
    if (at >= countOf(this.fieldShape)) return countOf(this.shape);
    let [count, stride] = [0, 1];
    for (let axis = this.shape.length - 1; axis >= 0; axis--) {
      const [place, length] = [at % this.fieldShape[axis] - this.#starts[axis], this.shape[axis]];
      count = place < 0 ? 0 : place < length ? place * stride + count : length * stride;
      at = Math.floor(at / this.fieldShape[axis]);
      stride *= length;
    }
    return count;
  }

  #inField(inRegion: number): number {
    let [at, stride] = [0, 1];
    for (let axis = this.shape.length - 1; axis >= 0; axis--) {
      at += (this.#starts[axis] + inRegion % this.shape[axis]) * stride;
      inRegion = Math.floor(inRegion / this.shape[axis]);
      stride *= this.fieldShape[axis];
    }
    return at;
  }
}
