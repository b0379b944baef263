// A box within a field, and the chunks that it touches.

import { countOf } from "../tensors/shape.ts";
import type { Layout } from "./layout.ts";

/**
 * For each axis, the positions from `start` up to but without `end`. `null` takes the whole axis,
 * and so do axes left off the end.
 */
export type Region = readonly (readonly [start: number, end: number] | null)[];

/** A run of values that is unbroken in the region, in the field and in one chunk. */
export interface Piece {
  chunk: number;
  inBox: number;
  inRegion: number;
  length: number;
}

/** A region that has been checked against its field. */
export class Selection {
  readonly shape: number[];
  readonly #starts: number[];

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
  }

  /** Visits all the region, in its own order. */
  forEachPiece(layout: Layout, visit: (piece: Piece) => void): void {
    const { field, shape } = this;
    const cut = Math.max(shape.findLastIndex((length, axis) => length < field[axis]), 0);
    const [total, rowLength] = [countOf(shape), countOf(shape.slice(cut))];
    for (let inRegion = 0; inRegion < total;) {
      const shift = this.#inField(inRegion) - inRegion;
      for (const end = inRegion + rowLength; inRegion < end;) {
        const { chunk, inBox, run } = layout.locate(inRegion + shift);
        const length = Math.min(run, end - inRegion);
        visit({ chunk, inBox, inRegion, length });
        inRegion += length;
      }
    }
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
