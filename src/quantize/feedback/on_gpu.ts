// Rounds with error feedback on the GPU. method.ts explains the steps.
//
// The triangular solves take a right-hand side in each column. So between the encoder's two
// launches the weights lie transposed, a row for each input, in the order of the factor.

import { ceilDiv } from "../../base/integers.ts";
import { Lattice } from "../../formats/lattice/lattice.ts";
import { levelsInWgsl } from "../../formats/levels.ts";
import type { Traits } from "../../formats/traits.ts";
import type { Job } from "../../gpu/job.ts";
import { type Kernel, kernel } from "../../gpu/kernel.ts";
import { type Bytes, type Memory, slice, type Span } from "../../gpu/memory.ts";
import type { Constants } from "../../gpu/wgsl.ts";
import { eachPanel } from "../../tensors/split.ts";
import { bindPanel, formatKernel, type Tiled } from "../../tensors/tiled.ts";
import { denseExtent } from "../../tensors/tiling.ts";
import { quantizeOnGpu } from "../on_gpu.ts";
import type { Recipe } from "../recipe.ts";
import {
  addProduct,
  copyMatrix,
  type DenseMatrix,
  freeMatrices,
  locate,
  rowMajor,
  STEP,
  zeroMatrix,
} from "./matrices.ts";
import { DRIFT_SHARE } from "./method.ts";
import type { FactoredOnGpu } from "./sums_on_gpu.ts";
import { BACKWARD, FORWARD, substitute, type Substitution } from "./triangular.ts";

/** One matrix of weights on its way. */
interface Layer extends FactoredOnGpu {
  readonly job: Job;
  readonly rows: number;
}

/** From row-major values, one for each weight, to the solves' arrangement. */
async function arranged({ job, rows, cols, order }: Layer, values: Bytes): Promise<DenseMatrix> {
  const matrix = await zeroMatrix(job, cols, rows);
  const source = rowMajor(job, values, rows, cols);
  await copyMatrix(job, source, matrix, { rowMap: order, transposed: true });
  return matrix;
}

/** The reverse of {@link arranged}. */
async function restored({ job, rows, cols, ranks }: Layer, matrix: DenseMatrix): Promise<Memory> {
  const values = await job.allocate(4 * rows * cols);
  const sink = rowMajor(job, values, rows, cols);
  await copyMatrix(job, matrix, sink, { colMap: ranks, transposed: true });
  return values;
}

async function correctDrift(layer: Layer, weights: DenseMatrix): Promise<void> {
  const { job, rows, cols, factor, inputDrift, residualDrift } = layer;
  const pull = await zeroMatrix(job, cols, rows);
  if (residualDrift) await copyMatrix(job, residualDrift, pull);
  if (inputDrift) await addProduct(job, pull, { left: inputDrift, right: weights });
  const halfway = await substitute(job, factor, pull, FORWARD);
  const step = await substitute(job, factor, halfway, BACKWARD);
  await copyMatrix(job, step, weights, { add: DRIFT_SHARE });
  freeMatrices(job, step);
}

/** Each weight's scale and offset, arranged, from a matrix whose scales are stored. */
async function scalingsOf(layer: Layer, matrix: Tiled): Promise<[DenseMatrix, DenseMatrix]> {
  const { job, rows, cols } = layer;
  const { tiling } = matrix;
  const reader = formatKernel(tiling, "decode", `feedback/scalings#${tiling.traits.kind}`);
  const scales = await job.allocate(4 * rows * cols);
  const offsets = await job.allocate(4 * rows * cols);
  await eachPanel(job, tiling, [scales, 4], async (panel) => {
    const { buffers, params } = bindPanel(matrix, panel);
    const extent = denseExtent(tiling, panel);
    await job.dispatch(reader, {
      buffers: {
        ...buffers,
        valueScales: slice<Span>(scales, ...extent),
        valueOffsets: slice<Span>(offsets, ...extent),
      },
      params,
      workgroups: ceilDiv(panel.rows * panel.cols, 256),
    });
  });
  const both = [await arranged(layer, scales), await arranged(layer, offsets)] as const;
  job.free(scales);
  job.free(offsets);
  return [...both];
}

function roundingFor({ levels }: Traits): Substitution {
  const { file, constants } = levelsInWgsl(levels);
  const joined = (solver: string, more: Constants): Kernel =>
    kernel([solver, `${file}#nearest`], { ...constants, STEP, ...more });
  return levels instanceof Lattice
    ? { backward: true, lanes: STEP, kernel: joined("feedback/octets", { LANES: STEP }) }
    : { backward: true, kernel: joined("feedback/substitute#rounding", { BACKWARD: true }) };
}

/** Replaces each of the arranged weights by its code under the scales in `matrix`. */
async function roundInPlace(layer: Layer, weights: DenseMatrix, matrix: Tiled): Promise<void> {
  const { job, rows, cols, factor } = layer;
  const [scales, offsets] = await scalingsOf(layer, matrix);
  const errors = await substitute(job, factor, await zeroMatrix(job, cols, rows), {
    ...roundingFor(matrix.tiling.traits),
    buffersAt: (row, col) => ({
      weights: locate(weights, row, col).bytes,
      scales: locate(scales, row, col).bytes,
      offsets: locate(offsets, row, col).bytes,
      table: matrix.table,
    }),
  });
  freeMatrices(job, scales, offsets, errors);
}

/** Queues the quantization of row-major weights. A format without levels takes the nearest values. */
export async function feedbackOnGpu(
  job: Job,
  values: Bytes,
  recipe: Recipe,
  factored: FactoredOnGpu,
): Promise<Tiled> {
  if (!recipe.layout.traits.levels) return await quantizeOnGpu(job, values, recipe);
  const layer = { ...factored, job, rows: recipe.layout.rows };
  const weights = await arranged(layer, values);
  const drifted = factored.inputDrift || factored.residualDrift;
  if (drifted) await correctDrift(layer, weights);
  return await quantizeOnGpu(job, drifted ? await restored(layer, weights) : values, recipe, {
    importance: factored.importance,
    async codesFor(matrix) {
      await roundInPlace(layer, weights, matrix);
      return await restored(layer, weights);
    },
  });
}
