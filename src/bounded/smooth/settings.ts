// What both back ends of the wavelet coder need to know about a field.

import { ceilDiv } from "../../base/integers.ts";
import { countOf } from "../../tensors/shape.ts";
import type { Chunking, Triple } from "../chunking.ts";
import type { Grid } from "../grid.ts";
import { type Role, type Split, splitsOf, unfolded } from "./wavelet.ts";

/** What the encoder chose, and a header records. */
export interface Settings {
  readonly chunking: Chunking;
  /** The view's first axis is really two, and this is the length of the second. */
  readonly inner: number;
  /** The role of each of the four axes. */
  readonly roles: readonly Role[];
  /** The step that coefficients are quantized to, in cells of the grid. */
  readonly step: number;
  /** How many lanes a chunk has. Each has its own code, and on a GPU its own thread. */
  readonly lanes: number;
}

/** What the grid asks of decoded indexes. */
export interface Limits {
  /** The indexes of the field's least and greatest value. */
  readonly lowest: number;
  readonly highest: number;
  /** The index halfway between, which a sample of 0 stands for. */
  readonly centre: number;
  /** By how many cells an index may move. */
  readonly tolerance: number;
  /** Where zero is the least value, estimates below this index are zero. Otherwise it is 0. */
  readonly zeroBelow: number;
}

/** The most numbers in a group, which is a piece of a row. A lane is a run of groups. */
export const GROUP = 16;
/** How many contexts of a lane learn their own odds. */
export const CONTEXTS = 113;
/** The most values in a chunk. */
export const MOST_CHUNK_VALUES = 2 ** 22;
/** The most layers or rows in a chunk, since one thread of a GPU goes along each. */
export const MOST_ROWS = 2 ** 14;
/** The most lanes in a chunk. */
export const MOST_LANES = 256;
/** The least and the greatest step. They keep quantized coefficients to 29 bits. */
export const STEPS = [8, 2 ** 16] as const;
/** The least and the greatest `finer` of a grid. */
export const FINER = [4, 7] as const;

/** The range's width in cells, which leaves 11 bits for the gain of a transform of 2¹⁸ values. */
const WIDEST_RANGE = 2n ** 20n;
const LARGEST_INDEX = 2n ** 29n;

/** The limits of a finer grid, unless its range is too wide for the transform or unevenly cut. */
export function limitsOf(grid: Grid): Limits | undefined {
  const { type, evenEnd, tolerance, spec: { range, floor } } = grid;
  if (!range || floor !== undefined || tolerance === 0) return undefined;
  if (type.bitsOf(Math.max(Math.abs(range.min), Math.abs(range.max))) >= evenEnd) return undefined;
  const [low, high] = [range.min, range.max].map((value) => grid.index(type.bitsOf(value)));
  if (high - low > WIDEST_RANGE || low < -LARGEST_INDEX || high > LARGEST_INDEX) return undefined;
  const [lowest, highest] = [Number(low), Number(high)];
  const zeroBelow = range.min === 0 ? 3 * tolerance >> 2 : 0;
  return { lowest, highest, centre: lowest + highest >> 1, tolerance, zeroBelow };
}

/** The most values in a chunk whose coefficients fit. The gain is about the root of their number. */
export function mostValuesWithin({ lowest, highest }: Limits): number {
  return Math.min(2 ** 18 * (Number(WIDEST_RANGE) / (highest - lowest)) ** 2, MOST_CHUNK_VALUES);
}

/** The splits of every chunk. One that is cut short skips those along an axis of one sample. */
export function chunkSplits({ chunking, inner, roles }: Settings): Split[] {
  return splitsOf(unfolded(chunking.chunk, inner), roles);
}

/** How many groups a chunk has. */
export function groupsOf([depth, height, width]: Triple): number {
  return depth * height * ceilDiv(width, GROUP);
}

/** The words that a lane may write. A GPU reserves that much. */
export function laneCapacity({ chunking, lanes }: Settings): number {
  return ceilDiv(countOf(chunking.chunk), lanes) + 16;
}

/** What is added to a magnitude before it is divided by `step`. Tuned: 0.36 of it, not a half. */
export function roundingOf(step: number): number {
  return 23 * step >> 6;
}
