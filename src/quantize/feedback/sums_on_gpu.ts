// Sums a layer's statistics on the GPU, and factors its Hessian. method.ts explains the steps.

import { ceilDiv, roundUp, runs } from "../../base/integers.ts";
import { checkpoint } from "../../base/progress.ts";
import type { Job, Launch } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import { type Bytes, type Memory, slice } from "../../gpu/memory.ts";
import { eachRun } from "../../tensors/split.ts";
import { float32Of } from "../../tensors/values.ts";
import { LEAST_IMPORTANCE } from "../recipe.ts";
import {
  addProduct,
  type Copying,
  copyMatrix,
  type DenseMatrix,
  diagonalOf,
  freeMatrices,
  rowMajor,
  zeroMatrix,
} from "./matrices.ts";
import {
  badActivations,
  GREATEST_ENERGY,
  LEAST_ENERGY,
  NORM_EPSILON,
  OWN_RIDGE,
  shrinkageFor,
  type Sums,
} from "./method.ts";
import type { Tokens } from "./tokens.ts";
import { factorInPlace } from "./triangular.ts";

/** Sums whose Hessian is factored. The matrices' columns of inputs are sorted as `order` says. */
export interface FactoredOnGpu extends Omit<Sums<DenseMatrix>, "hessian"> {
  /** The columns by rising energy, padding included, and the reverse map. */
  readonly order: Memory;
  readonly ranks: Memory;
  /** R on and above the diagonal, and Rᵀ below it. */
  readonly factor: DenseMatrix;
  /** Each column's pivot, relative to about the greatest, padded to whole records. */
  readonly importance: Memory;
}

/** The tokens that are copied into padded matrices at a time. */
const SLAB_TOKENS = 4096;

const WEIGH_TOKENS = kernel("feedback/token_weights", { NORM_EPSILON: `${NORM_EPSILON}f` });
const COLUMN_CONSTANTS = {
  OWN_RIDGE: `${OWN_RIDGE}f`,
  LEAST_ENERGY: `${LEAST_ENERGY}f`,
  GREATEST_ENERGY: `${GREATEST_ENERGY}f`,
  LEAST_IMPORTANCE: `${LEAST_IMPORTANCE}f`,
};

/** A run of tokens that are summed together. */
interface Slab {
  readonly first: number;
  readonly length: number;
  readonly rowWeights?: Memory;
}

function rowsIn({ first, length }: Slab, values: Bytes, width: number): Bytes {
  return slice(values, 4 * first * width, 4 * length * width);
}

/** The weight of each of a slab's tokens, from their residual stream. */
async function weighTokens(job: Job, slab: Slab, width: number, stream: Bytes): Promise<Memory> {
  const weights = await job.allocate(4 * slab.length);
  await eachRun(
    job,
    slab.length,
    { residuals: [rowsIn(slab, stream, width), 4 * width], weights: [weights, 4] },
    ({ length, buffers }) =>
      job.dispatch(WEIGH_TOKENS, { buffers, params: { width }, workgroups: length }),
  );
  return weights;
}

/** A slab's weighted rows of `values`, less those of any `baseline`, as a padded matrix. */
async function matrixOfSlab(
  job: Job,
  slab: Slab,
  width: number,
  values: Bytes,
  baseline?: Bytes,
): Promise<DenseMatrix> {
  const { length, rowWeights } = slab;
  const source = (all: Bytes): DenseMatrix =>
    rowMajor(job, rowsIn(slab, all, width), length, width);
  const matrix = await zeroMatrix(job, length, width);
  await copyMatrix(job, source(values), matrix, { rowWeights });
  if (baseline) await copyMatrix(job, source(baseline), matrix, { rowWeights, add: -1 });
  return matrix;
}

/** Adds a batch to the sums so far, if there are any, in place. */
export async function sumOnGpu(
  job: Job,
  { count, cols, inputs, originalInputs, residuals }: Tokens,
  sums?: Sums<DenseMatrix>,
): Promise<Sums<DenseMatrix>> {
  sums ??= {
    cols,
    tokens: 0,
    hessian: await zeroMatrix(job, cols, cols),
    inputDrift: originalInputs && await zeroMatrix(job, cols, cols),
    residualDrift: residuals && await zeroMatrix(job, cols, residuals.rows),
  };
  const x = await float32Of(job, inputs);
  const x0 = originalInputs && await float32Of(job, originalInputs);
  const r = residuals && await float32Of(job, residuals.quantized);
  const r0 = residuals && await float32Of(job, residuals.original);
  for (const [first, length] of runs(count, SLAB_TOKENS)) {
    const rowWeights = r0 && await weighTokens(job, { first, length }, residuals.rows, r0);
    const slab = { first, length, rowWeights };
    const given = await matrixOfSlab(job, slab, cols, x);
    const inputDrift = x0 && await matrixOfSlab(job, slab, cols, x0, x);
    const residualDrift = r0 && await matrixOfSlab(job, slab, residuals.rows, r0, r);
    await addProduct(job, sums.hessian, { left: given, right: given, upper: true });
    if (inputDrift) await addProduct(job, sums.inputDrift!, { left: inputDrift, right: given });
    if (residualDrift) {
      await addProduct(job, sums.residualDrift!, { left: given, right: residualDrift });
    }
    freeMatrices(job, given, inputDrift, residualDrift);
    await checkpoint({ signal: job.signal }, first, count);
  }
  return { ...sums, tokens: sums.tokens + count };
}

async function copyOfDiagonal(job: Job, matrix: DenseMatrix): Promise<Memory> {
  const values = await job.allocate(4 * matrix.rows);
  await copyMatrix(job, diagonalOf(matrix), rowMajor(job, values, matrix.rows, 1));
  return values;
}

async function reorder(job: Job, matrix: DenseMatrix, how: Copying): Promise<void> {
  const copy = await zeroMatrix(job, matrix.rows, matrix.cols);
  await copyMatrix(job, matrix, copy, how);
  await copyMatrix(job, copy, matrix);
  freeMatrices(job, copy);
}

/** Sorts the columns, and damps and factors the Hessian, all in the memory of the sums. */
export async function factorOnGpu(
  job: Job,
  sums: Sums<DenseMatrix>,
  inOctets: boolean,
): Promise<FactoredOnGpu> {
  const { cols, tokens, hessian, inputDrift, residualDrift } = sums;
  const padded = hessian.rows;
  const eachColumn = (section: string, count: number, buffers: Launch["buffers"]): Promise<void> =>
    job.dispatch(kernel(`feedback/columns#${section}`, COLUMN_CONSTANTS), {
      buffers,
      params: { cols, padded, shrinkage: shrinkageFor(sums) },
      workgroups: ceilDiv(count, 64),
    });

  const energies = await copyOfDiagonal(job, hessian);
  const order = await job.allocate(4 * padded);
  const ranks = await job.allocate(4 * padded);
  const ridges = await job.allocate(4 * padded);
  const typical = await job.allocate(4);
  const faults = await job.flag(([word]) => word === 0 ? undefined : badActivations(~word));
  await eachColumn("sort", padded, { energies, order, ranks, typical, faults });
  if (inOctets) await eachColumn("octets", padded, { energies, order, ranks });
  await eachColumn("damp", padded, { energies, ranks, typical, ridges });

  const sorted = { rowMap: order, colMap: order };
  await reorder(job, hessian, { ...sorted, symmetric: true });
  if (inputDrift) await reorder(job, inputDrift, sorted);
  if (residualDrift) await reorder(job, residualDrift, { rowMap: order });
  await factorInPlace(job, hessian, ridges);

  const roots = await copyOfDiagonal(job, hessian);
  const importance = await job.allocate(4 * roundUp(cols, 256));
  await eachColumn("weigh", importance.size / 4, { roots, ranks, ridges, importance });
  return { cols, tokens, order, ranks, factor: hessian, importance, inputDrift, residualDrift };
}
