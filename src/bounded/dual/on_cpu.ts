// The definition of dual quantization and of its inverse.

import { lengthOf } from "../../base/arrays.ts";
import type { FloatArray } from "../../tensors/types.ts";
import { stridesOf } from "../chunking.ts";
import { firstHole, type Grid } from "../grid.ts";
import { fromLimbs, highLimbOf, holeKind, toLimbs } from "../limbs.ts";
import type { Blocks, DualRules } from "./blocks.ts";
import type { Coded } from "./types.ts";

/** The code of each value, and the outliers as they come back from the grid. */
export function dualQuantizeOnCpu(values: FloatArray, { grid, blocks, radius }: DualRules): Coded {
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
export function dualDequantizeOnCpu(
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
