// Rounds with error feedback in plain TypeScript and f64. method.ts explains the steps.

import { roundDown, roundUp, runs } from "../../base/integers.ts";
import { checkpoint, type Task } from "../../base/progress.ts";
import { emptyOctet, Lattice, OCTET } from "../../formats/lattice/lattice.ts";
import type { Levels } from "../../formats/levels.ts";
import { position } from "../../formats/scale_math.ts";
import type { Stored } from "../../formats/stored.ts";
import { hostFloat32 } from "../../tensors/values.ts";
import { quantizeOnCpu } from "../on_cpu.ts";
import { LEAST_IMPORTANCE, type Recipe } from "../recipe.ts";
import { NEAREST, type Rounding, type Scaled } from "../rounding.ts";
import {
  badActivations,
  DRIFT_SHARE,
  GREATEST_ENERGY,
  LEAST_ENERGY,
  NORM_EPSILON,
  OWN_RIDGE,
  shrinkageFor,
  type Sums,
} from "./method.ts";
import type { Tokens } from "./tokens.ts";

/** A matrix, row by row. */
export type Rows = Float64Array[];

/** Sums whose Hessian is factored. */
export interface FactoredOnCpu extends Omit<Sums<Rows>, "hessian"> {
  /** The columns by rising energy. */
  readonly order: readonly number[];
  /** In that order, R on and above the diagonal and Rᵀ below it. */
  readonly factor: Rows;
}

/** So many tokens of every column stay in the cache together. Tuned. */
const SLAB_TOKENS = 128;

function zeros(rows: number, cols: number): Rows {
  return Array.from({ length: rows }, () => new Float64Array(cols));
}

function dot(a: Float64Array, b: Float64Array, start: number, end: number): number {
  let sum = 0;
  for (let i = start; i < end; i++) sum += a[i] * b[i];
  return sum;
}

/** A run of tokens that are summed together, with the weight of each. */
interface Slab {
  readonly first: number;
  readonly weights: readonly number[];
}

function weightOfToken(stream: Float32Array): number {
  const squares = stream.reduce((sum, value) => sum + value * value, 0);
  return 1 / Math.sqrt(squares / stream.length + NORM_EPSILON);
}

/** The columns of a slab's weighted rows of `values`, less those of any `baseline`. */
function columnsOf(
  { first, weights }: Slab,
  width: number,
  values: Float32Array,
  baseline?: Float32Array,
): Rows {
  const columns = zeros(width, weights.length);
  for (let row = 0, at = first * width; row < weights.length; row++) {
    for (let col = 0; col < width; col++, at++) {
      columns[col][row] = weights[row] * (values[at] - (baseline ? baseline[at] : 0));
    }
  }
  return columns;
}

/** sums += left·rightᵀ. If the two are the same, the sums below the diagonal are left alone. */
function addProducts(sums: Rows, left: Rows, right: Rows): void {
  left.forEach((row, i) => {
    for (let j = left === right ? i : 0; j < right.length; j++) {
      sums[i][j] += dot(row, right[j], 0, row.length);
    }
  });
}

/** Adds a batch to the sums so far, if there are any, in place. */
export async function sumOnCpu(
  { count, cols, inputs, originalInputs, residuals }: Tokens,
  { signal }: Task,
  sums: Sums<Rows> = {
    cols,
    tokens: 0,
    hessian: zeros(cols, cols),
    inputDrift: originalInputs && zeros(cols, cols),
    residualDrift: residuals && zeros(cols, residuals.rows),
  },
): Promise<Sums<Rows>> {
  const [x, x0, r, r0] = [inputs, originalInputs, residuals?.quantized, residuals?.original]
    .map((operand) => operand && hostFloat32(operand));
  const rows = residuals?.rows ?? 0;
  const weightAt = (token: number): number =>
    r0 ? weightOfToken(r0.subarray(token * rows, (token + 1) * rows)) : 1;
  for (const [first, length] of runs(count, SLAB_TOKENS)) {
    const slab = { first, weights: Array.from({ length }, (_, i) => weightAt(first + i)) };
    const columns = columnsOf(slab, cols, x!);
    addProducts(sums.hessian, columns, columns);
    if (x0) addProducts(sums.inputDrift!, columnsOf(slab, cols, x0, x), columns);
    if (r0) addProducts(sums.residualDrift!, columns, columnsOf(slab, rows, r0, r));
    await checkpoint({ signal }, first, count);
  }
  return { ...sums, tokens: sums.tokens + count };
}

/**
 * Solves Rᵀx = b from the first unknown, or Rx = b from the last, turning `x` from b into the
 * solution. `settle` may give an unknown another value than its exact one.
 */
function substitute(
  factor: Rows,
  x: Float64Array,
  way: "forward" | "backward",
  settle: (ideal: number, i: number) => number = (ideal) => ideal,
): void {
  for (let turn = 0; turn < x.length; turn++) {
    const i = way === "forward" ? turn : x.length - 1 - turn;
    const known = way === "forward" ? dot(factor[i], x, 0, i) : dot(factor[i], x, i + 1, x.length);
    x[i] = settle((x[i] - known) / factor[i][i], i);
  }
}

function greatestInOctet(energies: number[], col: number): number {
  const first = roundDown(col, OCTET);
  return Math.max(...energies.slice(first, first + OCTET));
}

/** Sorts the columns, and damps and factors the Hessian. */
export async function factorOnCpu(
  sums: Sums<Rows>,
  inOctets: boolean,
  { signal }: Task,
): Promise<FactoredOnCpu> {
  const { hessian, ...rest } = sums;
  const energies = hessian.map((row, col) => row[col]);
  const bad = energies.findIndex((energy) => !(energy <= GREATEST_ENERGY));
  if (bad >= 0) throw badActivations(bad);
  const keys = inOctets ? energies.map((_, col) => greatestInOctet(energies, col)) : energies;
  const order = [...keys.keys()].sort((a, b) => keys[a] - keys[b]);
  const live = energies.filter((energy) => energy >= LEAST_ENERGY).sort((a, b) => a - b);
  const typical = live[live.length - 1 >> 1] ?? 1;

  const factor = zeros(sums.cols, sums.cols);
  for (const [rank, col] of order.entries()) {
    const row = factor[rank].subarray(0, rank);
    row.forEach((_, i) => row[i] = hessian[Math.min(col, order[i])][Math.max(col, order[i])]);
    substitute(factor, row, "forward");
    row.forEach((value, i) => factor[i][rank] = value);
    const ridge = OWN_RIDGE * energies[col] + shrinkageFor(sums) * typical;
    factor[rank][rank] = Math.sqrt(energies[col] + ridge - dot(row, row, 0, rank));
    await checkpoint({ signal }, rank, sums.cols);
  }
  return { ...rest, order, factor };
}

async function correctDrift(
  weights: Float32Array,
  { cols, order, factor, inputDrift = [], residualDrift }: FactoredOnCpu,
  { signal }: Task,
): Promise<Float32Array> {
  const corrected = new Float32Array(weights);
  for (const [start] of runs(weights.length, cols)) {
    const pull = new Float64Array(cols).map((_, col) => residualDrift?.[col][start / cols] ?? 0);
    inputDrift.forEach((drift, i) => {
      for (let col = 0; col < cols; col++) pull[col] += weights[start + i] * drift[col];
    });
    const step = Float64Array.from(order, (col) => pull[col]);
    substitute(factor, step, "forward");
    substitute(factor, step, "backward");
    order.forEach((col, rank) => corrected[start + col] += DRIFT_SHARE * step[rank]);
    await checkpoint({ signal }, start, weights.length);
  }
  return corrected;
}

/** Each column's pivot relative to the greatest, padded to whole records. */
function importanceOf({ cols, order, factor }: FactoredOnCpu): Float32Array {
  const pivots = factor.map((row, rank) => row[rank] ** 2);
  const greatest = pivots.reduce((a, b) => Math.max(a, b), 0);
  const importance = new Float32Array(roundUp(cols, 256));
  order.forEach((col, rank) => importance[col] = pivots[rank] / greatest);
  return importance.map((weight) => Math.max(weight, LEAST_IMPORTANCE));
}

function roundValues(
  { cols, order, factor }: FactoredOnCpu,
  { values, scalings }: Scaled,
  levels: Levels,
  codes: Uint16Array,
): void {
  substitute(factor, new Float64Array(cols), "backward", (idealError, rank) => {
    const col = order[rank];
    const { scale, offset } = scalings[col];
    codes[col] = levels.codeOf(position(values[col] - idealError, scale, offset));
    return values[col] - (scale * levels.levelOf(codes[col]) + offset);
  });
}

function roundOctets(
  { cols, order, factor }: FactoredOnCpu,
  { values, scalings }: Scaled,
  lattice: Lattice,
  codes: Uint16Array,
): void {
  const errors = new Float64Array(cols);
  for (let end = cols; end > 0;) {
    const length = order[end - 1] % OCTET + 1; // A row may end inside an octet.
    const first = end - length, col = order[first];
    const octet = emptyOctet();
    for (let rank = end - 1; rank >= first; rank--) {
      const row = factor[rank];
      errors[rank] = -dot(row, errors, rank + 1, cols) / row[rank];
      octet.values[rank - first] = values[order[rank]] - errors[rank];
      octet.weights[rank - first] = dot(row, row, first, rank + 1);
    }
    const { scale, shift } = scalings[col];
    lattice.round(octet, scale, shift);
    codes.set(octet.codes, col);
    for (let i = 0; i < length; i++) {
      errors[first + i] = values[col + i] - scale * lattice.levelOf(octet.codes[i], i);
    }
    end = first;
  }
}

function withFeedback(factored: FactoredOnCpu): Rounding {
  return {
    wholeRows: true,
    codesFor(scaled) {
      const { levels } = scaled;
      const codes = NEAREST.codesFor(scaled); // Only the padding keeps these.
      if (levels instanceof Lattice) roundOctets(factored, scaled, levels, codes);
      else roundValues(factored, scaled, levels, codes);
      return codes;
    },
  };
}

/** Quantizes row-major weights. A format without levels takes the nearest values. */
export async function feedbackOnCpu(
  weights: Float32Array,
  recipe: Recipe,
  factored: FactoredOnCpu,
  task: Task,
): Promise<Stored> {
  if (!recipe.layout.traits.levels) return await quantizeOnCpu(weights, recipe, task);
  const drifted = factored.inputDrift || factored.residualDrift;
  const target = drifted ? await correctDrift(weights, factored, task) : weights;
  const weighted = { ...recipe, importance: importanceOf(factored) };
  return await quantizeOnCpu(target, weighted, task, withFeedback(factored));
}
