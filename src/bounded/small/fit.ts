// Fits the predictors of the "small" mode to a sample of the field, by robust least squares. Both
// back ends fit here, on the host, and the stream carries the result as integers.

import { countOf } from "../../tensors/shape.ts";
import { HOLE_KINDS } from "../grid.ts";
import { type Layout, stridesOf, triple } from "../layout.ts";
import type { Walk } from "./plan.ts";
import { along, listTaps, stencilOf, tapOffsets, TAPS, tapsInside, tapsWhere } from "./stencil.ts";

/** A weighted mean of some neighbours. */
export interface Predictor {
  /** The neighbours that it needs. */
  taps: number;
  /** One weight per tap, zero for the unused. They add up to 2^WEIGHT_BITS. */
  weights: Int32Array;
}

/** The fraction bits of a weight. */
export const WEIGHT_BITS = 12;
/** The most predictors of a plane. A value uses the first whose neighbours all exist. */
export const MOST_PREDICTORS = 12;

/** Tuned: three times as many points gain 0.1%. */
const SAMPLE_POINTS = 16384;
/** How often the points are weighed anew. Tuned. */
const ROUNDS = 3;
/** The rounds before the last only find the weighing, and need fewer points. */
const DRAFT_POINTS = 4096;

/** The numbers that one sampled point has: each tap, then the point itself. */
const ROW = TAPS + 1;

/** Points of a field with their neighbourhoods. */
export interface Sample {
  /** `ROW` positions in the view for each point. A tap outside the chunk repeats the point. */
  positions: Uint32Array;
  /** For each point, the taps inside its chunk. */
  inside: Int32Array;
}

/** Points spread evenly over the view, with a jitter that keeps them off any period of the data. */
export function chooseSample(layout: Layout, { axes, rank }: Walk): Sample {
  const total = countOf(layout.view);
  const points = Math.min(total, SAMPLE_POINTS);
  const stencil = stencilOf(rank);
  const strides = along(axes, stridesOf(layout.view));
  const offsets = tapOffsets(stencil, strides);
  const [view, chunk] = [along(axes, layout.view), along(axes, layout.chunk)];
  const rest = triple((i) => view[i] % chunk[i]);
  const [whole, partial] = [tapsInside(stencil, chunk), tapsInside(stencil, rest)];
  const sample = { positions: new Uint32Array(points * ROW), inside: new Int32Array(points) };
  for (let point = 0; point < points; point++) {
    const jitter = (Math.imul(point, 0x9e3779b9) >>> 0) / 2 ** 32;
    const at = Math.floor((point + jitter) * total / points);
    let inside = -1;
    for (let i = 0; i < 3; i++) {
      const coordinate = Math.floor(at / strides[i]) % view[i];
      inside &= (coordinate < view[i] - rest[i] ? whole : partial)[i][coordinate % chunk[i]];
    }
    sample.inside[point] = inside;
    for (let tap = 0; tap < ROW; tap++) {
      sample.positions[point * ROW + tap] = inside >> tap & 1 ? at + offsets[tap] : at;
    }
  }
  return sample;
}

/** The predictors for one plane of `total` indexes, from those at the sample's positions. */
export function fitPredictors(
  indexes: Int32Array,
  inside: Int32Array,
  { rank, hole, total }: { rank: number; hole: number; total: number },
): Predictor[] {
  const isHole = (at: number): boolean => (indexes[at] - hole) >>> 0 < HOLE_KINDS;
  const points: { row: Int32Array; usable: number }[] = [];
  inside.forEach((usable, point) => {
    if (isHole(point * ROW + TAPS)) return;
    for (let tap = 0; tap < TAPS; tap++) if (isHole(point * ROW + tap)) usable &= ~(1 << tap);
    points.push({ row: indexes.subarray(point * ROW, (point + 1) * ROW), usable });
  });
  const demand = new Map<number, number>();
  const common = commonTaps(points.map(({ usable }) => usable));
  if (common === 0) return [];
  for (const { usable } of points) {
    demand.set(usable & common, (demand.get(usable & common) ?? 0) + total / inside.length);
  }
  const rows = points.filter(({ usable }) => (usable & common) === common).map(({ row }) => row);
  // Any weights predict a plateau, so it says nothing about them.
  const moments = robustMoments(
    rows.filter((row) => row.some((index) => index !== row[0])),
    common,
  );
  const stencil = stencilOf(rank);
  const frequent = [...demand].sort((a, b) => b[1] - a[1]).slice(0, 32).map(([taps]) => taps);
  const boxes = [1, 2].flatMap((reach) =>
    [1, 2, 3, 4, 5, 6, 7].flatMap((axes) =>
      [0, reach].map((ahead) =>
        tapsWhere(
          stencil,
          (step) => step.every((by, i) => by === 0 || axes >> i & 1 && by >= -reach && by <= ahead),
        )
      )
    )
  );
  const candidates = new Set([...frequent, ...boxes].map((taps) => taps & common));
  candidates.delete(0);
  const worthwhile = choose([...candidates].map((taps) => solve(moments, taps)), demand);
  return worthwhile.map(toIntegers);
}

/** As many taps, nearest first, as a fair share of the points have all of. */
function commonTaps(usable: number[]): number {
  let common = 0;
  let complete = usable;
  for (let tap = 0; tap < TAPS; tap++) {
    const left = complete.filter((taps) => taps >> tap & 1);
    if (left.length <= usable.length / 5 + 2 * tap) continue;
    common |= 1 << tap;
    complete = left;
  }
  return common;
}

/** The variance that rounding to the grid adds to every index. */
const GRID_NOISE = 1 / 12;

/** The mean products of each pair in a row, weighted so that rough places do not rule the fit. */
function robustMoments(rows: Int32Array[], taps: number): Float64Array {
  const used = [...listTaps(taps), TAPS];
  const differences = new Float64Array(rows.length * ROW);
  const importance = new Float64Array(rows.length);
  rows.forEach((row, n) => {
    let squares = 0;
    for (const tap of used) {
      squares += (differences[n * ROW + tap] = row[tap] - row[used[0]] | 0) ** 2;
    }
    importance[n] = 1 / (1 + squares / used.length);
  });
  for (let round = 1;; round++) {
    const moments = weightedMoments(
      differences,
      importance,
      round < ROUNDS ? Math.ceil(rows.length / DRAFT_POINTS) : 1,
    );
    if (round === ROUNDS) return moments;
    const { weights } = solve(moments, taps);
    const squares = importance.map((_, n) => {
      let miss = differences[n * ROW + TAPS];
      for (let tap = 0; tap < TAPS; tap++) miss -= weights[tap] * differences[n * ROW + tap];
      return miss * miss;
    });
    const median = squares.toSorted()[squares.length >> 1];
    squares.forEach((square, n) => importance[n] = 1 / (square + 4 * median + 1));
  }
}

function weightedMoments(
  rows: Float64Array,
  importance: Float64Array,
  every: number,
): Float64Array {
  const moments = new Float64Array(ROW * ROW);
  const total = importance.reduce((sum, each) => sum + each, 0);
  for (let n = 0; n < importance.length; n += every) {
    const [row, share] = [n * ROW, importance[n] / total];
    for (let i = 0; i < ROW; i++) {
      const scaled = rows[row + i] * share;
      if (scaled !== 0) {
        for (let j = 0; j <= i; j++) moments[i * ROW + j] += scaled * rows[row + j];
      }
    }
  }
  for (let i = 0; i < ROW; i++) {
    for (let j = 0; j < i; j++) moments[j * ROW + i] = moments[i * ROW + j];
  }
  return moments;
}

interface Fit {
  taps: number;
  weights: number[];
  /** About how many bits a value costs with it, up to a constant. */
  bits: number;
}

/** The weights on `taps` that add up to one and leave the least squared error. */
function solve(moments: Float64Array, taps: number): Fit {
  const [first, ...others] = listTaps(taps);
  const used = [...others, TAPS];
  const at = (i: number, j: number): number => moments[i * ROW + j];
  // The moments of differences from the first tap, which takes whatever weight the others leave.
  const matrix = used.map((i) =>
    used.map((j) => at(i, j) - at(i, first) - at(first, j) + at(first, first))
  );
  const n = others.length;
  for (let i = 0; i < n; i++) matrix[i][i] = matrix[i][i] * (1 + 1e-11) + 1e-4;
  for (let i = 0; i < n; i++) {
    for (let j = 0; j <= n; j++) {
      if (j === i) continue;
      const factor = matrix[j][i] / matrix[i][i];
      for (let k = i; k <= n; k++) matrix[j][k] -= factor * matrix[i][k];
    }
  }
  const weights = new Array<number>(TAPS).fill(0);
  others.forEach((tap, i) => weights[tap] = matrix[i][n] / matrix[i][i]);
  weights[first] = 1 - weights.reduce((sum, weight) => sum + weight);
  return { taps, weights, bits: Math.log2(Math.max(matrix[n][n], 0) + GRID_NOISE / 8) / 2 };
}

/** Adds the fit that saves most, while one saves more than it costs to store. Best fit first. */
function choose(fits: Fit[], demand: Map<number, number>): Fit[] {
  const worst = Math.max(...fits.map(({ bits }) => bits), 0) + 1;
  const groups = [...demand].map(([usable, count]) => ({ usable, count, bits: worst }));
  const served = ({ taps }: Fit): typeof groups =>
    groups.filter(({ usable }) => (taps & ~usable) === 0);
  const saving = (fit: Fit): number =>
    served(fit).reduce((sum, { count, bits }) => sum + count * Math.max(bits - fit.bits, 0), 0) -
    (TAPS + 14 * listTaps(fit.taps).length);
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
