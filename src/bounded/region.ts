// A box within a field, and the chunks that it touches.

import { countOf } from "../tensors/shape.ts";
import type { FloatArray } from "../tensors/types.ts";
import type { Box, Chunking } from "./chunking.ts";

/**
 * For each axis, the positions from `start` up to but without `end`. `null` takes the whole axis,
 * and so do axes left off the end.
 */
export type Region = readonly (readonly [start: number, end: number] | null)[];

/** A region that has been checked against its field. */
export class Selection {
  readonly shape: number[];
  readonly #starts: number[];
  /** How many of its values in a row are also neighbours in the field. */
  readonly #runLength: number;

  constructor(private readonly field: readonly number[], region: Region) {
    if (!Array.isArray(region) || region.some((span) => span != null && span.length !== 2)) {
      throw new TypeError(
        "Cannot decompress: region must hold one [start, end] for each axis, " +
          "such as [[0, 1], [10, 20]]",
      );
    }
    if (region.length > field.length) {
      throw new RangeError(
        `Cannot decompress: the region has ${region.length} axes, ` +
          `but the field has ${field.length}`,
      );
    }
    const spans = field.map((length, axis) => {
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
    const cut = this.shape.findLastIndex((length, axis) => length < field[axis]);
    this.#runLength = countOf(this.shape.slice(Math.max(cut, 0)));
  }

  /** The chunks that the region touches, in rising order. */
  chunksIn(chunking: Chunking): Uint32Array {
    const touched = new Set<number>();
    this.#forEachRun(0, countOf(this.field), (at, _inRegion, length) => {
      for (const end = at + length; at < end;) {
        const { chunk, run } = chunking.locate(at);
        touched.add(chunk);
        at += run;
      }
    });
    return Uint32Array.from(touched).sort();
  }

  /** Copies into `region` what it has of a box's `values`. */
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
    if (at >= countOf(this.field)) return countOf(this.shape);
    let [count, stride] = [0, 1];
    for (let axis = this.shape.length - 1; axis >= 0; axis--) {
      const [place, length] = [at % this.field[axis] - this.#starts[axis], this.shape[axis]];
      count = place < 0 ? 0 : place < length ? place * stride + count : length * stride;
      at = Math.floor(at / this.field[axis]);
      stride *= length;
    }
    return count;
  }

  #inField(inRegion: number): number {
    let [at, stride] = [0, 1];
    for (let axis = this.shape.length - 1; axis >= 0; axis--) {
      at += (this.#starts[axis] + inRegion % this.shape[axis]) * stride;
      inRegion = Math.floor(inRegion / this.shape[axis]);
      stride *= this.field[axis];
    }
    return at;
  }
}
