// The blocks of dual quantization, and its definition on the CPU.

import { lengthOf } from "../../base/arrays.ts";
import { countOf } from "../../tensors/shape.ts";
import type { FloatArray } from "../../tensors/types.ts";
import { firstHole, type Grid } from "../grid.ts";
import { stridesOf, type Triple } from "../chunking.ts";
import { fromLimbs, highLimbOf, holeKind, toLimbs } from "../limbs.ts";

/** A field as three axes, and its blocks. Both lack the middle axis in two dimensions. */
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

/** The codes of a field, and its outliers by rising position. */
export interface Coded {
  codes: Uint16Array;
  outliers: { indices: Uint32Array; values: FloatArray };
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
 * A workgroup must hold one face of a block, and one thread must be able to loop through it all.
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

/** The code of each value, and the outliers as they come back from the grid. */
export function quantizeOnCpu(values: FloatArray, { grid, blocks, radius }: DualRules): Coded {
  const limbs = toLimbs(grid, values);
  const known = limbs.map(() => new Int32Array(values.length));
  const codes = new Uint16Array(values.length);
  const isHole = holeTest(grid, limbs);
  forEachPrediction(blocks, known, (at, lowPrediction, highPrediction) => {
    if (isHole(at)) return;
    for (let limb = 0; limb < limbs.length; limb++) known[limb][at] = limbs[limb][at];
    const difference = limbs[0][at] - lowPrediction;
    const residual = difference | 0;
    const high = limbs[1] ? limbs[1][at] - highPrediction + carryOf(difference) | 0 : 0;
    if (high === 0 && Math.abs(residual) < radius) codes[at] = residual + radius;
  });
  const indices = zerosIn(codes);
  const exact = new grid.type.array(indices.length);
  fromLimbs(grid, limbs.map((limb) => Int32Array.from(indices, (at) => limb[at])), exact);
  return { codes, outliers: { indices, values: exact } };
}

/** Fills `values` from their codes and outliers. */
export function dequantizeOnCpu(
  { codes, outliers }: Coded,
  { grid, blocks, radius }: DualRules,
  values: FloatArray,
): void {
  const limbs = toLimbs(grid, outliers.values).map((given) => {
    const limb = new Int32Array(codes.length);
    outliers.indices.forEach((at, i) => limb[at] = given[i]);
    return limb;
  });
  const known = limbs.map(() => new Int32Array(codes.length));
  const isHole = holeTest(grid, limbs);
  forEachPrediction(blocks, known, (at, lowPrediction, highPrediction) => {
    if (codes[at] !== 0) {
      const sum = limbs[0][at] = lowPrediction + codes[at] - radius;
      if (limbs[1]) limbs[1][at] = highPrediction + carryOf(sum);
    }
    if (isHole(at)) return;
    for (let limb = 0; limb < limbs.length; limb++) known[limb][at] = limbs[limb][at];
  });
  fromLimbs(grid, limbs, values);
}

/** The positions of the codes that mark outliers. */
export function zerosIn(codes: Uint16Array): Uint32Array {
  let count = 0;
  for (let at = 0, end = lengthOf(codes); at < end; at++) if (codes[at] === 0) count++;
  let at = -1;
  return new Uint32Array(count).map(() => at = codes.indexOf(0, at + 1));
}

/** What a sum of low limbs passes on to the high limb. */
function carryOf(sum: number): number {
  return (sum - (sum | 0)) / 2 ** 32;
}

function holeTest({ type, holeIndex }: Grid, [low, high]: Int32Array[]): (at: number) => boolean {
  const [hole, holeHigh] = [firstHole(type), highLimbOf(holeIndex)];
  return (at) => holeKind(low[at], hole) > 0 && (!high || high[at] === holeHigh);
}

/**
 * Visits each position in order with its Lorenzo prediction from `known`: the alternating sum over
 * the other corners of the unit cube behind it. Corners outside the block count as zero.
 */
function forEachPrediction(
  { view, block }: Blocks,
  known: Int32Array[],
  visit: (at: number, low: number, high: number) => void,
): void {
  const [layer, row] = stridesOf(view);
  for (let z = 0, at = 0; z < view[0]; z++) {
    for (let y = 0; y < view[1]; y++) {
      const [behind, above] = [z % block[0] > 0, y % block[1] > 0];
      const others = (limb: Int32Array, at: number): number =>
        (behind ? limb[at - layer] : 0) + (above ? limb[at - row] : 0) -
        (behind && above ? limb[at - layer - row] : 0);
      const predict = (limb: Int32Array, at: number, left: boolean): number =>
        others(limb, at) + (left ? limb[at - 1] - others(limb, at - 1) : 0);
      for (let x = 0; x < view[2]; x++, at++) {
        const left = x % block[2] > 0;
        visit(at, predict(known[0], at, left), known[1] ? predict(known[1], at, left) : 0);
      }
    }
  }
}
