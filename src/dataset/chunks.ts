// The shapes of the chunks that are written, and of the slabs that are read.

import { ceilDiv } from "../base/integers.ts";
import { cut, wholeBox, widthOf } from "../io/dataset/boxes.ts";
import type { Box, Dataset, Variable } from "../io/dataset/types.ts";
import { countOf, show } from "../tensors/shape.ts";
import { byDimension } from "./names.ts";

/** What suits the chunks of one kind of output. */
export interface ChunkStyle {
  mostValues: number;
  /** An axis before the last two is cut no shorter than this while they can still be cut. */
  leastDepth: number;
}

/** The most that is read at once, unless one chunk is larger. */
const SLAB_BYTES = 2 ** 25;
/** The same where the input's chunks would otherwise be decoded many times. */
const LARGEST_SLAB_BYTES = 2 ** 27;
const LARGEST_CHUNK_BYTES = 2 ** 28;
/** About what a short string takes in memory. */
const STRING_BYTES = 64;

/** A chunk shape for each variable by name, with the `lengths` that the caller gave. */
export function chunkShapes(
  action: string,
  dataset: Dataset,
  style: ChunkStyle,
  lengths?: Readonly<Record<string, number>>,
): Map<string, number[]> {
  const given = new Map<string, number>();
  for (const [{ name }, length] of byDimension(action, dataset, lengths)) {
    if (!Number.isInteger(length) || length < 1) {
      throw new RangeError(
        `Cannot ${action}: a chunk's length along "${name}" must be a whole number above 0, ` +
          `not ${length}`,
      );
    }
    given.set(name, length);
  }
  return new Map(dataset.variables.map((variable) => {
    const { name, dimensions } = variable;
    // Readers load a dimension's own coordinates whole.
    const fixed = dimensions.map((each) => each === name ? undefined : given.get(each));
    const shape = chunkShapeOf(variable, fixed, style);
    if (bytesIn(variable, shape) > LARGEST_CHUNK_BYTES) {
      throw new RangeError(
        `Cannot ${action}: chunks of ${show(shape)} for "${name}" are past the limit of 256 MiB`,
      );
    }
    return [name, shape];
  }));
}

/** Slabs that cover a variable, each of whole chunks of `chunkShape`. */
export function slabsOf(
  variable: Variable,
  chunkShape: readonly number[] = variable.shape.map(() => 1),
): Generator<Box> {
  const { shape, chunkShape: storedShape } = variable;
  const most = shape.map((length, axis) => Math.max(ceilDiv(length, chunkShape[axis]), 1));
  const counts = most.map((count, axis) =>
    Math.min(ceilDiv(storedShape?.[axis] ?? 1, chunkShape[axis]), count)
  );
  const bytes = (): number => bytesIn(variable, chunkShape) * countOf(counts);
  while (bytes() > LARGEST_SLAB_BYTES && countOf(counts) > 1) {
    const longest = counts.indexOf(Math.max(...counts));
    counts[longest] = ceilDiv(counts[longest], 2);
  }
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const times = Math.max(Math.floor(SLAB_BYTES / bytes()), 1);
    counts[axis] = Math.min(counts[axis] * times, most[axis]);
  }
  return cut(wholeBox(shape), counts.map((count, axis) => count * chunkShape[axis]));
}

/** Cuts the slowest axes first, so that a map stays in one piece, and each axis into equal parts. */
function chunkShapeOf(
  variable: Variable,
  fixed: readonly (number | undefined)[],
  { mostValues, leastDepth }: ChunkStyle,
): number[] {
  const whole = variable.shape.map((length) => Math.max(length, 1));
  const shape = whole.map((length, axis) => Math.min(fixed[axis] ?? length, length));
  const most = variable.type === "string" ? mostValues / 16 : mostValues;
  const free = [...shape.keys()].filter((axis) => fixed[axis] === undefined);
  const shorten = (axis: number, least: number): void => {
    const fitting = Math.max(Math.floor(shape[axis] * most / countOf(shape)), least);
    if (fitting < shape[axis]) shape[axis] = ceilDiv(whole[axis], ceilDiv(whole[axis], fitting));
  };
  // The coders predict from three axes, so those before them gain nothing from any depth.
  const long = free.filter((axis) => shape[axis] > 1);
  for (const axis of long.slice(0, -3)) shorten(axis, 1);
  for (const axis of long.slice(-3, -2)) shorten(axis, leastDepth);
  while (countOf(shape) > most && free.some((axis) => shape[axis] > 1)) {
    const longest = free.reduce((a, b) => shape[b] > shape[a] ? b : a);
    shorten(longest, ceilDiv(shape[longest], 2));
  }
  return shape;
}

function bytesIn({ type }: Variable, shape: readonly number[]): number {
  return countOf(shape) * (type === "string" ? STRING_BYTES : widthOf(type));
}
