// Queues a multiplication by tiles, cut to fit the device's bindings.

import { ceilDiv, runs } from "../base/integers.ts";
import type { Job } from "../gpu/job.ts";
import { kernel } from "../gpu/kernel.ts";
import { type Bytes, slice, type Span } from "../gpu/memory.ts";
import { pieceBytes } from "../tensors/split.ts";
import { bindPanel, type Tiled } from "../tensors/tiled.ts";
import { type Panel, panels } from "../tensors/tiling.ts";
import { type LaunchShape, launchShapeFor } from "./launch_shape.ts";

/** `alpha·activations·matrixᵀ + bias`, all in f32. */
export interface Product {
  readonly matrix: Tiled;
  readonly activations: Bytes;
  readonly samples: number;
  readonly alpha: number;
  readonly bias?: Bytes;
}

/** One panel, as a multiplication sees it. */
interface Step extends ReturnType<typeof bindPanel> {
  readonly panel: Panel;
  readonly shape: LaunchShape;
}

// The values of `addend` in shaders/matmul/products.wgsl.
const ADD_NOTHING = 0, ADD_BIAS = 1, ADD_PREVIOUS = 2;
const FINISH = kernel("matmul/products#finish", { TILE_ROWS: 1, PIECES: 1 });

// A model multiplies by the same matrix again and again, and choosing its shape costs more than queueing.
const lastSteps = new WeakMap<Tiled, { samples: number; steps: Step[] }>();

function stepsFor(job: Job, matrix: Tiled, samples: number): Step[] {
  const last = lastSteps.get(matrix);
  if (last?.samples === samples) return last.steps;
  const steps = [...panels(matrix.tiling, pieceBytes(job), 0)].map((panel) => (
    {
      panel,
      shape: launchShapeFor(matrix.tiling, panel, samples, job.gpu.limits),
      ...bindPanel(matrix, panel),
    }
  ));
  lastSteps.set(matrix, { samples, steps });
  return steps;
}

async function multiplyPanel(
  job: Job,
  { matrix, activations, alpha, bias }: Product,
  { panel, shape, buffers, params: panelParams }: Step,
  [first, samples]: [first: number, samples: number],
  allResults: Span,
): Promise<void> {
  const { rows, cols } = matrix.tiling;
  const { splits, splitRecords } = shape;
  const floats = slice(
    activations,
    4 * (first * cols + panel.col),
    4 * ((samples - 1) * cols + panel.cols),
  );
  const results = slice(
    allResults,
    4 * (first * rows + panel.row),
    4 * ((samples - 1) * rows + panel.rows),
  );
  const panelBias = bias && slice(bias, 4 * panel.row, 4 * panel.rows);
  const addend = panel.col > 0 ? ADD_PREVIOUS : bias ? ADD_BIAS : ADD_NOTHING;
  const params = {
    ...panelParams,
    samples,
    sampleStride: cols,
    resultStride: rows,
    splits,
    splitRecords,
    alpha,
    addend,
  };
  const sums = splits > 1 ? await job.allocate(4 * splits * samples * panel.rows) : undefined;
  await job.dispatch(shape.kernel, {
    buffers: { ...buffers, floats, bias: sums ? undefined : panelBias, results: sums ?? results },
    params,
    workgroups: ceilDiv(panel.rows, shape.rows) * splits * ceilDiv(samples, shape.samples),
  });
  if (!sums) return;
  await job.dispatch(FINISH, {
    buffers: { sums, bias: panelBias, results },
    params,
    workgroups: ceilDiv(samples * panel.rows, 64),
  });
  job.free(sums);
}

/** With no columns there is nothing to sum, and each sample's result is the bias. */
async function writeBias(job: Job, bias: Bytes | undefined, results: Span): Promise<void> {
  const row = bias instanceof Uint8Array
    ? await job.upload(bias)
    : bias ?? await job.zeros(results.size);
  for (const [offset, size] of runs(results.size, row.size)) {
    await job.copy(row, slice(results, offset, size));
  }
}

/** Writes the product into `results`, a sample a row. */
export async function multiplyOnGpu(job: Job, product: Product, results: Span): Promise<void> {
  const { matrix, samples } = product;
  const { rows, cols } = matrix.tiling;
  if (cols === 0) return await writeBias(job, product.bias, results);
  const capacity = pieceBytes(job) / 4;
  let done = 0;
  for (const step of stepsFor(job, matrix, samples)) {
    const { panel, shape } = step;
    const fitting = Math.floor(capacity / Math.max(cols, rows, shape.splits * panel.rows));
    for (const batch of runs(samples, Math.max(fitting, 1))) {
      await multiplyPanel(job, product, step, batch, results);
      await job.checkpoint(done += batch[1] * panel.rows * panel.cols, samples * rows * cols);
    }
  }
}
