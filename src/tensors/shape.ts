// Shapes, and tensors seen as matrices.

import type { Matrix } from "../formats/layout.ts";

/** Positions are 32-bit words on the GPU, one of which means "none". */
export const MOST_VALUES = 2 ** 32 - 1;

/** How many values a shape holds, or its first `axes` do. */
export function countOf(shape: readonly number[], axes: number = shape.length): number {
  let count = 1;
  for (let axis = 0; axis < axes; axis++) count *= shape[axis];
  return count;
}

/** The rows and columns of a shape. A scalar is one row of one value. */
export function matrixOf(shape: readonly number[]): Matrix {
  return { rows: countOf(shape, shape.length - 1), cols: shape[shape.length - 1] ?? 1 };
}

/** The index along each axis of the value at `index` in row-major order. */
export function positionOf(shape: readonly number[], index: number): number[] {
  return shape.map((length, axis) => Math.floor(index / countOf(shape.slice(axis + 1))) % length);
}

/** A shape or a position, as messages show it. */
export function show(axes: readonly number[]): string {
  return `[${axes.join(", ")}]`;
}

/** A copy of `shape`, which must be a list of lengths within the limit of size. */
export function checkedShape(action: string, shape: unknown): number[] {
  if (!Array.isArray(shape) || !shape.every((length) => Number.isInteger(length) && length >= 0)) {
    const given = Array.isArray(shape) ? show(shape) : String(shape);
    throw new TypeError(`Cannot ${action}: a shape is an array of whole numbers, not ${given}`);
  }
  if (countOf(shape.filter((length) => length > 0)) > MOST_VALUES) {
    throw new RangeError(
      `Cannot ${action}: shape ${show(shape)} is past the limit of ${MOST_VALUES} values`,
    );
  }
  return [...shape];
}
