// Robust least squares over the rows of a sample. One matrix of moments serves every subset of
// taps.

import { callWasm, type WasmCall } from "../cpu/wasm.ts";
import { ROW } from "./sample.ts";
import { listTaps, TAPS } from "./stencil.ts";

/** The rounds of iteratively reweighted least squares. Tuned. */
const ROUNDS = 3;
/** The rounds before the last only decide the importance of each point, and need fewer points. */
const DRAFT_POINTS = 4096;
/** The variance that rounding to the grid adds to every index. */
const GRID_NOISE = 1 / 12;

/**
 * The mean products of each pair in a row, weighted so that rough places do not rule the fit. The
 * `rows` hold differences from the first of `taps`, and zeros for the taps outside that set.
 */
export function robustMoments(rows: Int32Array, taps: number): Float64Array {
  const count = rows.length / ROW;
  const overRows = (name: string, ...args: WasmCall["args"]): Float64Array => {
    const room = 8 * Math.max(count, ROW * ROW);
    return new Float64Array(callWasm({ name, args: [rows, count, ...args], room })!.slice().buffer);
  };
  const importance = overRows("meanSquares", listTaps(taps).length + 1);
  for (let n = 0; n < count; n++) importance[n] = 1 / (1 + importance[n]);
  for (let round = 1; round < ROUNDS; round++) {
    const draft = overRows("weightedMoments", importance, Math.ceil(count / DRAFT_POINTS));
    const squares = overRows("squaredMisses", Float64Array.from(solve(draft, taps).weights));
    const median = medianOf(squares);
    for (let n = 0; n < count; n++) importance[n] = 1 / (squares[n] + 4 * median + 1);
  }
  return overRows("weightedMoments", importance, 1);
}

/** What would lie in the middle of `numbers` if they were sorted, by quickselect. */
function medianOf(numbers: Float64Array): number {
  const own = numbers.slice();
  const middle = own.length >> 1;
  for (let first = 0, last = own.length - 1; first < last;) {
    const pivot = own[middle];
    let [low, high] = [first, last];
    while (low <= high) {
      while (own[low] < pivot) low++;
      while (pivot < own[high]) high--;
      if (low > high) break;
      const moved = own[low];
      own[low++] = own[high];
      own[high--] = moved;
    }
    if (high < middle) first = low;
    if (middle < low) last = high;
  }
  return own[middle];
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
