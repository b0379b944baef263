// Fits the predictors of the "small" mode to a sample of the field, by robust least squares. Both
// back ends fit here, on the host, and the stream carries the result as integers.

import type { Triple } from "../chunking.ts";
import { callWasm } from "../cpu/wasm.ts";
import { type Fit, robustMoments, solve } from "./least_squares.ts";
import { listTaps, stencilOf, TAPS, tapsWhere } from "./stencil.ts";

/** A weighted mean of some neighbours. */
export interface Predictor {
  /** The neighbours that it needs. */
  taps: number;
  /** One weight per tap, zero for the unused. They add up to 2^WEIGHT_BITS. */
  weights: Int32Array;
}

/** The fraction bits of a weight. */
export const WEIGHT_BITS = 12;
/** The most predictors of a limb. A value uses the first whose neighbours all exist. */
export const MOST_PREDICTORS = 12;

/** How many of the most frequent sets of usable taps get a fit of their own. */
const FREQUENT_SETS = 32;
/** About what a weight takes in the header. */
const BITS_PER_WEIGHT = 14;

/** In place of a set of taps: the point itself is a hole. */
const HOLE = 1 << TAPS;

/** The predictors for one limb of `total` indexes, from those at the sample's positions. */
export function fitPredictors(
  indexes: Int32Array,
  inside: Int32Array,
  { rank, hole, total }: { rank: number; hole: number; total: number },
): Predictor[] {
  const usable = overSample("usableTaps", indexes, inside, hole);
  const pointsBySet = new Map<number, number>();
  for (let start = 0, end = 0; start < usable.length; start = end) {
    const taps = usable[start];
    while (end < usable.length && usable[end] === taps) end++;
    if (taps !== HOLE) pointsBySet.set(taps, (pointsBySet.get(taps) ?? 0) + end - start);
  }
  const common = commonTaps([...pointsBySet]);
  if (common === 0) return [];
  const moments = robustMoments(overSample("rowsToFit", indexes, usable, common), common);

  // How many values of the whole limb have each set of taps.
  const demand = new Map<number, number>();
  for (const [taps, points] of pointsBySet) {
    // A product would round differently, and could change the bytes of a stream.
    let values = demand.get(taps & common) ?? 0;
    for (let point = 0; point < points; point++) values += total / inside.length;
    demand.set(taps & common, values);
  }
  const frequent = [...demand].sort((a, b) => b[1] - a[1]).slice(0, FREQUENT_SETS);
  const sets = [...frequent.map(([taps]) => taps), ...smallBoxes(stencilOf(rank))];
  const candidates = new Set(sets.map((taps) => taps & common).filter((taps) => taps !== 0));
  return choose([...candidates].map((taps) => solve(moments, taps)), demand).map(toIntegers);
}

/** Calls a function of wasm/small/sample.c. */
function overSample(name: string, indexes: Int32Array, sets: Int32Array, last: number): Int32Array {
  const args = [indexes, sets, sets.length, last];
  return new Int32Array(callWasm({ name, args, room: indexes.byteLength })!.slice().buffer);
}

/** Small sets of taps for values near a face or a hole: one or two steps along any set of axes. */
function smallBoxes(stencil: readonly Triple[]): number[] {
  return [[1, 0], [1, 1], [2, 0], [2, 2]].flatMap(([behind, ahead]) =>
    Array.from({ length: 8 }, (_, axes) => {
      const within = (by: number, axis: number): boolean =>
        axes >> axis & 1 ? -behind <= by && by <= ahead : by === 0;
      return tapsWhere(stencil, (step) => step.every(within));
    })
  );
}

/** The largest set of taps, nearest first, that is usable at a fifth of the points or more. */
function commonTaps(sets: [taps: number, points: number][]): number {
  const pointsIn = (some: typeof sets): number => some.reduce((sum, [, points]) => sum + points, 0);
  const all = pointsIn(sets);
  let common = 0;
  let complete = sets;
  for (let tap = 0; tap < TAPS; tap++) {
    const left = complete.filter(([taps]) => taps >> tap & 1);
    if (pointsIn(left) <= all / 5 + 2 * tap) continue;
    common |= 1 << tap;
    complete = left;
  }
  return common;
}

/** Adds the fit that saves most, while one saves more than it costs to store. Best fit first. */
function choose(fits: Fit[], demand: Map<number, number>): Fit[] {
  const worst = Math.max(...fits.map(({ bits }) => bits), 0) + 1;
  const groups = [...demand].map(([usable, count]) => ({ usable, count, bits: worst }));
  const served = ({ taps }: Fit): typeof groups =>
    groups.filter(({ usable }) => (taps & ~usable) === 0);
  const saving = (fit: Fit): number =>
    served(fit).reduce((sum, { count, bits }) => sum + count * Math.max(bits - fit.bits, 0), 0) -
    (TAPS + BITS_PER_WEIGHT * listTaps(fit.taps).length);
  const chosen: Fit[] = [];
  while (chosen.length < MOST_PREDICTORS) {
    const savings = fits.map(saving);
    const most = Math.max(...savings);
    if (!(most > 0)) break;
    const best = fits[savings.indexOf(most)];
    for (const group of served(best)) group.bits = Math.min(group.bits, best.bits);
    chosen.push(best);
  }
  return chosen.sort((a, b) => a.bits - b.bits);
}

/** Rounds the weights, passing each rounding error on so that their sum stays exact. */
function toIntegers({ taps, weights }: Fit): Predictor {
  const integers = new Int32Array(TAPS);
  const [first, ...others] = listTaps(taps);
  let error = 0;
  for (const tap of others.reverse()) {
    const exact = weights[tap] * 2 ** WEIGHT_BITS + error;
    integers[tap] = Math.max(Math.min(Math.round(exact), 2 ** 18), -(2 ** 18));
    error = exact - Math.round(exact);
  }
  integers[first] = 2 ** WEIGHT_BITS - integers.reduce((sum, weight) => sum + weight);
  return { taps, weights: integers };
}
