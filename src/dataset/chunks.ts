// The shapes of the chunks that are written, and of the slabs that are read.

import { ceilDiv } from "../base/integers.ts";
import { cut, wholeBox, widthOf } from "../io/dataset/boxes.ts";
import type { Box, Dataset, Variable } from "../io/dataset/types.ts";
import { countOf, show } from "../tensors/shape.ts";
import { byDimension } from "./names.ts";

/** What suits the chunks of one kind of output. */
export interface ChunkStyle {
  mostBytes: number;
  /** An axis before the last two is cut no shorter than this while they can still be cut. */
  leastDepth: number;
  /** How often the input's chunks may be decoded, before the output's follow their shape. */
  mostDecodings: number;
}

/** The most that is read at once, unless one chunk is larger. */
const SLAB_BYTES = 2 ** 24;
/** The same where the input's chunks would otherwise be decoded many times. */
const LARGEST_SLAB_BYTES = 2 ** 26;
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
    let shape = chunkShapeOf(variable, variable.shape, fixed, style);
    const needed = bytesIn(variable, shape) * countOf(countsToCover(variable, shape));
    if (needed > style.mostDecodings * LARGEST_SLAB_BYTES) {
      const slab = slabShapeOf(variable, variable.chunkShape ?? shape, LARGEST_SLAB_BYTES);
      shape = chunkShapeOf(variable, slab, fixed, style);
    }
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
  return cut(wholeBox(variable.shape), slabShapeOf(variable, chunkShape, SLAB_BYTES));
}

/** Enough chunks to cover one of the input's, and then more along the last axes, up to `room`. */
function slabShapeOf(variable: Variable, chunkShape: readonly number[], room: number): number[] {
  const counts = countsToCover(variable, chunkShape);
  const bytes = (): number => bytesIn(variable, chunkShape) * countOf(counts);
  while (bytes() > LARGEST_SLAB_BYTES && countOf(counts) > 1) {
    const longest = counts.indexOf(Math.max(...counts));
    counts[longest] = ceilDiv(counts[longest], 2);
  }
  for (let axis = counts.length - 1; axis >= 0; axis--) {
    const most = ceilDiv(variable.shape[axis], chunkShape[axis]);
    counts[axis] = Math.max(
      Math.min(counts[axis] * Math.floor(room / bytes()), most),
      counts[axis],
    );
  }
  return counts.map((count, axis) => count * chunkShape[axis]);
}

/** How many chunks of `chunkShape` it takes along each axis to cover one of the input's. */
function countsToCover(
  { shape, chunkShape: stored }: Variable,
  chunkShape: readonly number[],
): number[] {
  return shape.map((length, axis) =>
    ceilDiv(Math.min(stored?.[axis] ?? 1, length) || 1, chunkShape[axis])
  );
}

/** Cuts `outer` into equal parts, along the slowest axes first, so that a map stays in one piece. */
function chunkShapeOf(
  variable: Variable,
  outer: readonly number[],
  fixed: readonly (number | undefined)[],
  { mostBytes, leastDepth }: ChunkStyle,
): number[] {
  const whole = variable.shape.map((length, axis) =>
    Math.min(fixed[axis] ?? outer[axis], length) || 1
  );
  const shape = [...whole];
  const most = mostBytes / bytesIn(variable, []);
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
  // Narrower values are coded and compared as f32.
  return countOf(shape) * (type === "string" ? STRING_BYTES : Math.max(widthOf(type), 4));
}
