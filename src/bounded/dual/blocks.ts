// The blocks of dual quantization, and the other rules that decide a field's codes.

import { countOf } from "../../tensors/shape.ts";
import type { Triple } from "../chunking.ts";
import type { Grid } from "../grid.ts";

/** A field as three axes, and its blocks. In two dimensions, the middle axis has length 1. */
export interface Blocks {
  view: Triple;
  block: Triple;
}

/** All that decides the codes of a field. */
export interface DualRules {
  grid: Grid;
  blocks: Blocks;
  radius: number;
}

/** Along how many axes a field is predicted: those longer than 1, up to three. */
function rankOf(shape: readonly number[]): number {
  return Math.min(Math.max(shape.filter((length) => length > 1).length, 1), 3);
}

const DEFAULT_RADIUS = 512;
/** Twice the radius must fit 16 bits. */
const LARGEST_RADIUS = 32768;
/** The side of a block, by rank. */
const DEFAULT_EDGES = [32, 16, 8];
/**
 * By rank. One layer of a block must fit a workgroup, and the whole block the loop of one thread.
 */
const LARGEST_EDGES = [1024, 128, 32];

/** The radius and the side of a block for a field of `shape`, with defaults filled in. */
export function checkedSizes(
  action: string,
  shape: readonly number[],
  given: { radius?: number; blockSize?: number },
): { radius: number; blockSize: number } {
  const rank = rankOf(shape);
  const { radius = DEFAULT_RADIUS, blockSize = DEFAULT_EDGES[rank - 1] } = given;
  const check = (name: string, value: number, most: number): void => {
    if (Number.isInteger(value) && value >= 1 && value <= most) return;
    throw new RangeError(
      `Cannot ${action}: ${name} must be a whole number from 1 to ${most}, not ${value}`,
    );
  };
  check("radius", radius, LARGEST_RADIUS);
  check(`blockSize in ${rank}-D`, blockSize, LARGEST_EDGES[rank - 1]);
  return { radius, blockSize };
}

/** The blocks of a field, with `edge` values a side. Axes before the last two merge into one. */
export function blocksOf(shape: readonly number[], edge: number): Blocks {
  const lengths = shape.filter((length) => length !== 1);
  if (rankOf(shape) === 1 || lengths.includes(0)) {
    return { view: [1, 1, countOf(shape)], block: [1, 1, edge] };
  }
  if (lengths.length === 2) return { view: [lengths[0], 1, lengths[1]], block: [edge, 1, edge] };
  return {
    view: [countOf(lengths.slice(0, -2)), lengths.at(-2)!, lengths.at(-1)!],
    block: [edge, edge, edge],
  };
}
