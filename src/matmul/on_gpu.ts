// Queues a multiplication by tiles, cut to fit the device's bindings.

import type { Limits } from "../gpu/gpu.ts";
import { ceilDiv, runs } from "../base/integers.ts";
import type { Job } from "../gpu/job.ts";
import { kernel } from "../gpu/kernel.ts";
import { type Bytes, slice, type Span } from "../gpu/memory.ts";
import { bindPanel, type Tiled } from "../tensors/tiled.ts";
import { type Panel, panels } from "../tensors/tiling.ts";
import { type Plan, planFor } from "./plan.ts";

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
  readonly plan: Plan;
}

// The values of `addend` in shaders/matmul/products.wgsl.
const ADD_NOTHING = 0, ADD_BIAS = 1, ADD_PREVIOUS = 2;
const FINISH = kernel("matmul/products#finish", { TILE_ROWS: 1, PIECES: 1 });

// A model multiplies by the same matrix again and again, and planning costs more than queueing.
const lastSteps = new WeakMap<Tiled, { samples: number; steps: Step[] }>();

function stepsFor(matrix: Tiled, samples: number, limits: Limits): Step[] {
  const last = lastSteps.get(matrix);
  if (last?.samples === samples) return last.steps;
  const steps = [...panels(matrix.tiling, limits.bindingBytes, 0)].map((panel) => (
    { panel, plan: planFor(matrix.tiling, panel, samples, limits), ...bindPanel(matrix, panel) }
  ));
  lastSteps.set(matrix, { samples, steps });
  return steps;
}

async function multiplyPanel(
  job: Job,
  { matrix, activations, alpha, bias }: Product,
  { panel, plan, buffers, params: panelParams }: Step,
  [first, samples]: [first: number, samples: number],
  allResults: Span,
): Promise<void> {
  const { rows, cols } = matrix.tiling;
  const { splits, splitRecords } = plan;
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
  await job.dispatch(plan.kernel, {
    buffers: { ...buffers, floats, bias: sums ? undefined : panelBias, results: sums ?? results },
    params,
    workgroups: ceilDiv(panel.rows, plan.rows) * splits * ceilDiv(samples, plan.samples),
  });
  if (!sums) return;
  await job.dispatch(FINISH, {
    buffers: { sums, bias: panelBias, results },
    params,
    workgroups: ceilDiv(samples * panel.rows, 64),
  });
  job.free(sums);
}

/** Writes the product into `results`, a sample a row. */
export async function multiplyOnGpu(job: Job, product: Product, results: Span): Promise<void> {
  const { matrix, samples } = product;
  const { rows, cols } = matrix.tiling;
  const capacity = job.gpu.limits.bindingBytes / 4;
  let done = 0;
  for (const step of stepsFor(matrix, samples, job.gpu.limits)) {
    const { panel, plan } = step;
    const fitting = Math.floor(capacity / Math.max(cols, rows, plan.splits * panel.rows));
    for (const batch of runs(samples, Math.max(fitting, 1))) {
      await multiplyPanel(job, product, step, batch, results);
      await job.checkpoint(done += batch[1] * panel.rows * panel.cols, samples * rows * cols);
    }
  }
}
