// Cholesky's factorization and triangular solves on the GPU. Both settle STEP rows at a time, and
// then take those rows' share off all the rest in one product.

import { checkpoint } from "../../base/progress.ts";
import type { Job } from "../../gpu/job.ts";
import { type Kernel, kernel } from "../../gpu/kernel.ts";
import type { Bytes, Span } from "../../gpu/memory.ts";
import {
  addProduct,
  copyMatrix,
  type DenseMatrix,
  freeMatrices,
  lengthOfRange,
  locate,
  overlap,
  STEP,
  zeroMatrix,
} from "./matrices.ts";

/** A direction of substitution, with its kernel. */
export interface Substitution {
  readonly backward: boolean;
  readonly kernel: Kernel;
  /** The right-hand sides that one workgroup owns, if not as many as in substitute.wgsl. */
  readonly lanes?: number;
  /** The kernel's further buffers, for the panel that holds a value. */
  buffersAt?(row: number, col: number): Record<string, Bytes | undefined>;
}

/** The right-hand sides that one workgroup of a substitution owns. */
const LANES = 8;

const FACTOR_BLOCK = kernel("feedback/cholesky", { STEP });

function exactly(backward: boolean): Substitution {
  return { backward, kernel: kernel("feedback/substitute#exact", { STEP, BACKWARD: backward }) };
}

/** Solves Rᵀx = b. */
export const FORWARD: Substitution = exactly(false);
/** Solves Rx = b. */
export const BACKWARD: Substitution = exactly(true);

/** A system with a right-hand side in each column of `remainders`. */
interface System {
  readonly triangle: DenseMatrix;
  readonly remainders: DenseMatrix;
  readonly solution: DenseMatrix;
}

/** Solves the STEP rows from `row` on, in the columns from `firstCol` on. */
async function solveStep(
  job: Job,
  { triangle, remainders, solution }: System,
  substitution: Substitution,
  row: number,
  firstCol: number,
): Promise<void> {
  const block = locate(triangle, row, row);
  for (const panel of remainders.panels.filter(({ rows }) => rows[0] <= row && row < rows[1])) {
    const cols = overlap(panel.cols, [firstCol, remainders.cols]);
    if (lengthOfRange(cols) === 0) continue;
    const { bytes, start, stride } = locate(solution, row, cols[0]);
    await job.dispatch(substitution.kernel, {
      buffers: {
        triangle: block.bytes,
        remainders: panel.bytes,
        solution: bytes,
        ...substitution.buffersAt?.(row, cols[0]),
      },
      params: { triangleStart: block.start, triangleStride: block.stride, start, stride },
      workgroups: lengthOfRange(cols) / (substitution.lanes ?? LANES),
    });
  }
  await checkpoint({ signal: job.signal }, row, triangle.rows);
}

/**
 * Replaces a symmetric matrix by its factor, with `ridges` added to its diagonal: R on and above
 * the diagonal, and Rᵀ below it.
 */
export async function factorInPlace(job: Job, hessian: DenseMatrix, ridges: Span): Promise<void> {
  const size = hessian.rows;
  const factor = await zeroMatrix(job, size, size);
  const system = { triangle: hessian, remainders: hessian, solution: factor };
  for (let first = 0; first < size; first += STEP) {
    const { bytes, start, stride } = locate(hessian, first, first);
    await job.dispatch(FACTOR_BLOCK, {
      buffers: { hessian: bytes, factor: locate(factor, first, first).bytes, ridges },
      params: { first, start, stride },
      workgroups: 1,
    });
    const next = first + STEP;
    await solveStep(job, system, FORWARD, first, next);
    await addProduct(job, hessian, {
      left: factor,
      right: factor,
      rows: [next, size],
      cols: [next, size],
      terms: [first, next],
      multiple: -1,
      upper: true,
    });
  }
  await copyMatrix(job, factor, hessian, { symmetric: true });
  freeMatrices(job, factor);
}

/** Solves for each column of `remainders`, which it uses up and frees. */
export async function substitute(
  job: Job,
  factor: DenseMatrix,
  remainders: DenseMatrix,
  substitution: Substitution,
): Promise<DenseMatrix> {
  const size = factor.rows;
  const solution = await zeroMatrix(job, size, remainders.cols);
  for (let done = 0; done < size; done += STEP) {
    const first = substitution.backward ? size - STEP - done : done;
    await solveStep(job, { triangle: factor, remainders, solution }, substitution, first, 0);
    await addProduct(job, remainders, {
      left: factor,
      right: solution,
      rows: substitution.backward ? [0, first] : [first + STEP, size],
      terms: [first, first + STEP],
      multiple: -1,
    });
  }
  freeMatrices(job, remainders);
  return solution;
}
