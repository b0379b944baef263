// Sums a layer's statistics on the GPU, and factors its Hessian. method.ts explains the steps.

import { ceilDiv, roundUp, runs } from "../../base/integers.ts";
import { checkpoint } from "../../base/progress.ts";
import type { Job, Launch } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import { type Bytes, type Memory, slice } from "../../gpu/memory.ts";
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

const COLUMN_CONSTANTS = {
  OWN_RIDGE: `${OWN_RIDGE}f`,
  LEAST_ENERGY: `${LEAST_ENERGY}f`,
  GREATEST_ENERGY: `${GREATEST_ENERGY}f`,
  LEAST_IMPORTANCE: `${LEAST_IMPORTANCE}f`,
};

/** Some rows of `values` as a padded matrix, less those of `baseline` if there is one. */
async function slabOf(
  job: Job,
  [first, count]: [first: number, count: number],
  cols: number,
  values: Bytes,
  baseline?: Bytes,
): Promise<DenseMatrix> {
  const rowsOf = (bytes: Bytes): DenseMatrix =>
    rowMajor(job, slice(bytes, 4 * first * cols, 4 * count * cols), count, cols);
  const slab = await zeroMatrix(job, count, cols);
  await copyMatrix(job, rowsOf(values), slab);
  if (baseline) await copyMatrix(job, rowsOf(baseline), slab, { add: -1 });
  return slab;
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
  for (const run of runs(count, SLAB_TOKENS)) {
    const slab = await slabOf(job, run, cols, x);
    const inputDrift = x0 && await slabOf(job, run, cols, x0, x);
    const residualDrift = r0 && await slabOf(job, run, residuals.rows, r0, r);
    await addProduct(job, sums.hessian, { left: slab, right: slab, upper: true });
    if (inputDrift) await addProduct(job, sums.inputDrift!, { left: inputDrift, right: slab });
    if (residualDrift) {
      await addProduct(job, sums.residualDrift!, { left: slab, right: residualDrift });
    }
    freeMatrices(job, slab, inputDrift, residualDrift);
    await checkpoint({ signal: job.signal }, run[0], count);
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
export async function factorOnGpu(job: Job, sums: Sums<DenseMatrix>): Promise<FactoredOnGpu> {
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
