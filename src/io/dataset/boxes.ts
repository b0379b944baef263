// Cuts variables into boxes, and copies values between boxes.

import { countOf } from "../../tensors/shape.ts";
import { elementSize } from "../elements.ts";
import type { Box, Values, VariableType } from "./types.ts";

/** The box of all of an array. */
export function wholeBox(shape: readonly number[]): Box {
  return { start: shape.map(() => 0), shape };
}

/** What two boxes share. It is empty if they are apart. */
export function intersect(a: Box, b: Box): Box {
  const start = a.start.map((first, axis) => Math.max(first, b.start[axis]));
  const end = (box: Box, axis: number): number => box.start[axis] + box.shape[axis];
  const shape = start.map((first, axis) =>
    Math.max(0, Math.min(end(a, axis), end(b, axis)) - first)
  );
  return { start, shape };
}

/** The pieces of `box` that lie in each cell of a grid from the origin, last axis fastest. */
export function* cut(
  box: Box,
  cellShape: readonly number[],
  corner: number[] = [],
): Generator<Box> {
  const axis = corner.length;
  if (axis === cellShape.length) return yield intersect(box, { start: corner, shape: cellShape });
  if (box.shape.includes(0)) return;
  const [start, length, step] = [box.start[axis], box.shape[axis], cellShape[axis]];
  for (let at = start - start % step; at < start + length; at += step) {
    yield* cut(box, cellShape, [...corner, at]);
  }
}

/** How many items of {@link Values} one value takes: its bytes, or one string. */
export function widthOf(type: VariableType): number {
  return type === "char" || type === "string" ? 1 : elementSize(type);
}

/** Zeros, or empty strings, for a box of this shape. */
export function blankValues(type: VariableType, shape: readonly number[]): Values {
  const length = countOf(shape) * widthOf(type);
  return type === "string" ? new Array(length).fill("") : new Uint8Array(length);
}

/** The values that two boxes share, in runs of one `length`, and where each starts in either box. */
export function sharedRuns(a: Box, b: Box): { length: number; starts: number[][] } {
  const shared = intersect(a, b);
  if (shared.shape.includes(0)) return { length: 0, starts: [[], []] };
  // A run takes in the last axis, and each earlier one for as long as the boxes agree.
  const first = shared.shape.findLastIndex((length, axis) =>
    axis === 0 || length !== a.shape[axis] || length !== b.shape[axis]
  );
  const startsIn = (box: Box): number[] =>
    shared.shape.slice(0, first + 1).reduce((starts, length, axis) => {
      const stride = countOf(box.shape.slice(axis + 1));
      const skipped = shared.start[axis] - box.start[axis];
      const steps = Array.from({ length: axis < first ? length : 1 }, (_, i) => skipped + i);
      return starts.flatMap((start) => steps.map((step) => start + step * stride));
    }, [0]);
  return { length: countOf(shared.shape.slice(first)), starts: [startsIn(a), startsIn(b)] };
}

/** Values, and the box that they fill. */
export interface Block {
  box: Box;
  values: Values;
}

/** Copies the values that both blocks cover. */
export function copyShared(type: VariableType, from: Block, to: Block): void {
  const width = widthOf(type);
  const { length: count, starts: [sources, targets] } = sharedRuns(from.box, to.box);
  const length = count * width;
  sources.forEach((start, run) => {
    const [source, target] = [start * width, targets[run] * width];
    if (Array.isArray(to.values)) {
      for (let i = 0; i < length; i++) to.values[target + i] = from.values[source + i] as string;
    } else {
      to.values.set((from.values as Uint8Array).subarray(source, source + length), target);
    }
  });
}

/** The values of `box`, with blanks where `from` does not cover it. */
export function valuesIn(type: VariableType, from: Block, box: Box): Values {
  const values = blankValues(type, box.shape);
  copyShared(type, from, { box, values });
  return values;
}
