// How a field is cut into chunks. It is viewed as three axes, and a chunk is a box in that view.

import { lengthOf } from "../base/arrays.ts";
import { ceilDiv } from "../base/integers.ts";
import { countOf } from "../tensors/shape.ts";
import type { FloatArray } from "../tensors/types.ts";

type TypedArray = FloatArray | Uint16Array;

/** One number for each of three axes, slowest first. */
export type Triple = readonly [number, number, number];

/** A chunk's place in the view. */
export interface Box {
  /** The position of its first value in the flattened view. */
  start: number;
  /** Its size, which is less than a whole chunk's at the far faces of the view. */
  extents: Triple;
}

/** The distance between neighbours along each axis of a row-major box. */
export function stridesOf(extents: Triple): Triple {
  return [extents[1] * extents[2], extents[2], 1];
}

/** Applies `each` to the three axes. */
export function triple(each: (axis: number) => number): Triple {
  return [each(0), each(1), each(2)];
}

/** A view and its chunks. The view may be a little longer than the field; zeros pad it. */
export class Chunking {
  /** How many chunks lie along each axis. */
  readonly counts: Triple;
  /** How many chunks there are. They are numbered in row-major order. */
  readonly chunks: number;

  constructor(readonly view: Triple, readonly chunk: Triple) {
    this.counts = triple((axis) => ceilDiv(view[axis], chunk[axis]));
    this.chunks = countOf(this.counts);
  }

  /** Where chunk `n` lies. */
  box(n: number): Box {
    const { view, chunk, counts } = this;
    const z = Math.floor(n / (counts[1] * counts[2])) * chunk[0];
    const y = Math.floor(n / counts[2]) % counts[1] * chunk[1];
    const x = n % counts[2] * chunk[2];
    return {
      start: (z * view[1] + y) * view[2] + x,
      extents: [
        Math.min(chunk[0], view[0] - z),
        Math.min(chunk[1], view[1] - y),
        Math.min(chunk[2], view[2] - x),
      ],
    };
  }

  /**
   * The chunk that holds position `at`, the position within it, and how many values from there on
   * are consecutive in both the view and the chunk.
   */
  locate(at: number): { chunk: number; inBox: number; run: number } {
    const { view, chunk, counts } = this;
    const place = [
      Math.floor(at / (view[1] * view[2])),
      Math.floor(at / view[2]) % view[1],
      at % view[2],
    ];
    const [cz, cy, cx] = triple((axis) => Math.floor(place[axis] / chunk[axis]));
    const [z, y, x] = triple((axis) => place[axis] % chunk[axis]);
    const n = (cz * counts[1] + cy) * counts[2] + cx;
    const [, height, width] = this.box(n).extents;
    const rows = width === view[2] ? height - y : 1;
    return { chunk: n, inBox: (z * height + y) * width + x, run: rows * width - x };
  }

  /** Copies a box out of `field`. What lies past the field's end is left as it is in `into`. */
  extract<T extends TypedArray>(box: Box, field: T, into: T): void {
    this.forEachRun(box, (at, inBox, length) => into.set(field.subarray(at, at + length), inBox));
  }

  /** Copies a box into `field`, less what lies past the field's end. */
  insert<T extends TypedArray>(box: Box, values: T, field: T): void {
    this.forEachRun(box, (at, inBox, length) => {
      const kept = Math.min(length, lengthOf(field) - at);
      if (kept > 0) field.set(values.subarray(inBox, inBox + kept), at);
    });
  }

  /**
   * Visits the unbroken runs of a box in order, with their positions in the view and in the box.
   */
  forEachRun(
    { start, extents }: Box,
    visit: (at: number, inBox: number, length: number) => void,
  ): void {
    const [depth, height, width] = extents;
    const [, rows, columns] = this.view;
    if (width === columns && height === rows) return visit(start, 0, countOf(extents));
    const rowsInRun = width === columns ? height : 1;
    for (let z = 0; z < depth; z++) {
      for (let y = 0; y < height; y += rowsInRun) {
        visit(start + (z * rows + y) * columns, (z * height + y) * width, rowsInRun * width);
      }
    }
  }
}
