// Finds the levels that represent a distribution with the least squared error.
//
// Lloyd's iteration alone creeps: with 256 levels it stalls far from the optimum. So the values are
// first cut into many small cells, dynamic programming groups those cells optimally, and Lloyd's
// iteration only settles the boundaries. No step subtracts one running sum from another, which an
// outlier would turn into noise.

import type { Distribution } from "./distribution.ts";

/** Eight for each level of the largest table. */
const CELLS = 2048;
const LLOYD_ROUNDS = 24;

/** The values from index `start` up to `end`, and their squared error about their mean. */
interface Cell {
  start: number;
  end: number;
  weight: number;
  mean: number;
  error: number;
}

/** `levels` ascending levels for a distribution that has more distinct values than that. */
export function lloydMax(distribution: Distribution, levels: number): number[] {
  const cells = splitIntoCells(distribution);
  let edges = groupOptimally(cells, levels);
  for (let round = 0;; round++) {
    const means = edges.slice(1).map((end, i) => meanOf(distribution, edges[i], end).mean);
    const next = nearestEdges(distribution.values, means);
    const settled = next.every((edge, i) => edge === edges[i]);
    const emptiesOne = next.some((edge, i) => edge === next[i + 1]);
    if (settled || emptiesOne || round === LLOYD_ROUNDS) return means;
    edges = next;
  }
}

/** Splits the cell with the most error at its mean, again and again. */
function splitIntoCells(distribution: Distribution): Cell[] {
  const { values } = distribution;
  const cells = [cellOf(distribution, 0, values.length)];
  while (cells.length < Math.min(CELLS, values.length)) {
    const worst = cells.reduce((best, { error }, i) => error > cells[best].error ? i : best, 0);
    const { start, end, mean } = cells[worst];
    const cut = Math.min(Math.max(countUpTo(values, mean), start + 1), end - 1);
    cells.splice(worst, 1, cellOf(distribution, start, cut), cellOf(distribution, cut, end));
  }
  return cells;
}

/** The `groups + 1` indices that bound the best division of `cells` into runs. */
function groupOptimally(cells: Cell[], groups: number): number[] {
  const errorsBefore = cells.map((_, last) => runErrors(cells, last));
  // least[n] is the least error of the first n cells, in as many groups as have been placed.
  let least = new Float64Array(cells.length + 1).fill(Infinity).fill(0, 0, 1);
  const lastStarts: Uint16Array[] = [];
  for (let group = 0; group < groups; group++) {
    const next = new Float64Array(least.length).fill(Infinity);
    const starts = new Uint16Array(least.length);
    // The last group's best start never falls as n grows, so each answer bounds its neighbours'.
    const solve = (from: number, to: number, earliest: number, latest: number): void => {
      if (from > to) return;
      const n = (from + to) >> 1;
      for (let start = earliest; start <= Math.min(latest, n - 1); start++) {
        const error = least[start] + errorsBefore[n - 1][start];
        if (error >= next[n]) continue;
        next[n] = error;
        starts[n] = start;
      }
      solve(from, n - 1, earliest, starts[n]);
      solve(n + 1, to, starts[n], latest);
    };
    solve(group + 1, cells.length, group, cells.length - 1);
    least = next;
    lastStarts.unshift(starts);
  }

  let n = cells.length;
  const edges = [cells[n - 1].end];
  for (const starts of lastStarts) edges.unshift(cells[n = starts[n]].start);
  return edges;
}

/** For each `first`, the error of cells `first` to `last` about their common mean. */
function runErrors(cells: Cell[], last: number): Float64Array {
  const errors = new Float64Array(last + 1);
  let { weight, mean, error } = cells[last];
  errors[last] = error;
  for (let first = last - 1; first >= 0; first--) {
    const cell = cells[first];
    const step = cell.mean - mean;
    const share = cell.weight / (weight + cell.weight);
    errors[first] = error += cell.error + step * step * weight * share;
    mean += step * share;
    weight += cell.weight;
  }
  return errors;
}

/** The indices that bound the values nearest to each level. */
function nearestEdges(values: Float32Array, levels: number[]): number[] {
  const inner = levels.slice(1).map((level, i) => countUpTo(values, (levels[i] + level) / 2));
  return [0, ...inner, values.length];
}

function cellOf(distribution: Distribution, start: number, end: number): Cell {
  const { values, weights } = distribution;
  const { weight, mean } = meanOf(distribution, start, end);
  let error = 0;
  for (let i = start; i < end; i++) error += weights[i] * (values[i] - mean) * (values[i] - mean);
  return { start, end, weight, mean, error };
}

/** Sums from the first value, so that a single value is its own mean exactly. */
function meanOf(
  { values, weights }: Distribution,
  start: number,
  end: number,
): { weight: number; mean: number } {
  let weight = 0;
  let moment = 0;
  for (let i = start; i < end; i++) {
    weight += weights[i];
    moment += weights[i] * (values[i] - values[start]);
  }
  return { weight, mean: values[start] + moment / weight };
}

/** How many of the sorted `values` are at most `limit`. */
function countUpTo(values: Float32Array, limit: number): number {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
