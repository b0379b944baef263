// Robust least squares over the rows of a sample. One matrix of moments serves every subset of
// taps.

import { ROW } from "./sample.ts";
import { listTaps, TAPS } from "./stencil.ts";

/** The rounds of iteratively reweighted least squares. Tuned. */
const ROUNDS = 3;
/** The rounds before the last only decide the importance of each point, and need fewer points. */
const DRAFT_POINTS = 4096;
/** The variance that rounding to the grid adds to every index. */
const GRID_NOISE = 1 / 12;

/** The mean products of each pair in a row, weighted so that rough places do not rule the fit. */
export function robustMoments(rows: Int32Array[], taps: number): Float64Array {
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
    const row = n * ROW;
    const share = importance[n] / total;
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

/** Weights for some taps. */
export interface Fit {
  taps: number;
  weights: number[];
  /** About how many bits a value costs with it, up to a constant. */
  bits: number;
}

/** The weights on `taps` that add up to one and leave the least squared error. */
export function solve(moments: Float64Array, taps: number): Fit {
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
