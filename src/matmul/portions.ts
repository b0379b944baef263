// Cuts a multiplication into portions that fit the device: each panel by each batch of samples.

import { ceilDiv, runs } from "../base/integers.ts";
import type { Job } from "../gpu/job.ts";
import type { Kernel } from "../gpu/kernel.ts";
import type { Params } from "../gpu/commands.ts";
import { dispatchBytes } from "../tensors/split.ts";
import { bindPanel, type Tiled } from "../tensors/tiled.ts";
import { type Extent, type Panel, panels } from "../tensors/tiling.ts";
import { launchShapeFor } from "./shapes/choose.ts";

/** What the portions of a multiplication by a matrix depend on. */
export interface Call {
  readonly samples: number;
  readonly alpha: number;
  readonly hasBias: boolean;
  readonly allowInt8: boolean;
}

/** One panel by one batch of samples: a launch, and a second one if its sums are split. */
export interface Portion {
  readonly kernel: Kernel;
  readonly workgroups: number;
  /** If it reads activations in bytes: the kernel that rounds them, their groups, and their size. */
  readonly rounding?: { readonly kernel: Kernel; readonly groups: number; readonly size: number };
  readonly params: Params;
  readonly weights: ReturnType<typeof bindPanel>["buffers"];
  /** Where its share of each array lies. */
  readonly activations: Extent;
  readonly bias: Extent;
  readonly results: Extent;
  /** How many results it makes, and among how many workgroups the sum of each is split. */
  readonly resultCount: number;
  readonly splits: number;
  /** How many products of a weight and an activation it makes. */
  readonly products: number;
}

// The values of `addend` in shaders/matmul/products.wgsl.
const ADD_NOTHING = 0, ADD_BIAS = 1, ADD_PREVIOUS = 2;

// A model multiplies by the same matrix again and again, and cutting costs more than queueing.
const lastPortions = new WeakMap<Tiled, Call & { readonly portions: readonly Portion[] }>();

/** The portions, in an order in which each row's panels go from left to right. */
export function portionsFor(job: Job, matrix: Tiled, call: Call): readonly Portion[] {
  const last = lastPortions.get(matrix);
  if (last && sameCall(last, call)) return last.portions;
  const portions = [...panels(matrix.tiling, dispatchBytes(job), 0)]
    .flatMap((panel) => panelPortions(job, matrix, panel, call));
  lastPortions.set(matrix, { ...call, portions });
  return portions;
}

function sameCall(a: Call, b: Call): boolean {
  return a.samples === b.samples && Object.is(a.alpha, b.alpha) && a.hasBias === b.hasBias &&
    a.allowInt8 === b.allowInt8;
}

function panelPortions(job: Job, matrix: Tiled, panel: Panel, call: Call): Portion[] {
  const { rows, cols } = matrix.tiling;
  const shape = launchShapeFor(matrix.tiling, panel, call, job.gpu.limits);
  const { kernel, splits, splitRecords } = shape;
  const { buffers, params } = bindPanel(matrix, panel);
  const { groupSize } = matrix.tiling.traits;
  const groups = ceilDiv(panel.cols, groupSize);
  const roundedBytes = shape.rounding ? groups * (groupSize + 16) : 0; // With their scalings.
  const sampleBytes = Math.max(4 * Math.max(cols, rows, splits * panel.rows), roundedBytes);
  const batches = runs(call.samples, Math.floor(dispatchBytes(job) / sampleBytes) || 1);
  return Array.from(batches, ([first, samples]) => ({
    kernel,
    workgroups: ceilDiv(panel.rows, shape.rows) * splits * ceilDiv(samples, shape.samples),
    rounding: shape.rounding &&
      { kernel: shape.rounding, groups: samples * groups, size: samples * roundedBytes },
    params: {
      ...params,
      samples,
      sampleStride: cols,
      resultStride: rows,
      splits,
      splitRecords,
      alpha: call.alpha,
      addend: panel.col > 0 ? ADD_PREVIOUS : call.hasBias ? ADD_BIAS : ADD_NOTHING,
    },
    weights: buffers,
    activations: [4 * (first * cols + panel.col), 4 * ((samples - 1) * cols + panel.cols)],
    bias: [4 * panel.row, 4 * panel.rows],
    results: [4 * (first * rows + panel.row), 4 * ((samples - 1) * rows + panel.rows)],
    resultCount: samples * panel.rows,
    splits,
    products: samples * panel.rows * panel.cols,
  }));
}
