// The launch shapes of the kernels in which a thread owns several rows and several samples.

import { ceilDiv } from "../../base/integers.ts";
import { kernel } from "../../gpu/kernel.ts";
import { formatKernel } from "../../tensors/tiled.ts";
import { constantsOf } from "../../tensors/tiling.ts";
import { type LaunchShape, LONGEST_SUM, splitting, type Work, WORKGROUPS_WANTED } from "./types.ts";

/** Of shaders/matmul/square.wgsl. */
export const SIDE = 128;
const THREAD_ROWS = 4;
/** The workgroup memory that shaders/matmul/gemm.wgsl takes for each fetch: four of its `Quad`. */
export const FETCH_BYTES = 4 * 4 * (4 * SIDE + 8);

/** Workgroups that own so many rows and samples, with rows split if those are too few. */
function owning(work: Work, rows: number, samples: number): Omit<LaunchShape, "kernel"> {
  const { panel } = work;
  const workgroups = ceilDiv(panel.rows, rows) * ceilDiv(work.samples, samples);
  const waves = workgroups / (2 * WORKGROUPS_WANTED);
  // The last of a few waves leaves much of the GPU idle, and half as much if they are half as long.
  // With few samples, adding up the halves costs more than that saves, below two waves.
  const halved = waves > (samples < SIDE ? 2 : 1) && waves < 3 && panel.cols >= LONGEST_SUM / 2;
  const splits = Math.max(halved ? 2 : Math.floor(1 / waves), ceilDiv(panel.cols, LONGEST_SUM));
  return { rows, samples, ...splitting(work.records, splits) };
}

/** shaders/matmul/gemm_few.wgsl */
export function fewSamplesShape(work: Work): LaunchShape {
  const { groupSize } = work.tiling.traits;
  const [samples, lanes] = work.samples <= 8 ? [8, 16] : [16, 32];
  const rows = lanes * THREAD_ROWS;
  const sliceBytes = 4 * (samples * groupSize + 4 + rows);
  let slices = 256 / lanes;
  while (slices > 1 && slices * sliceBytes > work.room) slices /= 2;
  return {
    kernel: formatKernel(work.tiling, "decode", "matmul/gemm_few", {
      THREAD_ROWS,
      SAMPLES: samples,
      LANES: lanes,
      SLICES: slices,
      FETCHES: ceilDiv(samples * groupSize / 4, lanes),
    }),
    ...owning(work, rows, samples),
  };
}

/** shaders/matmul/gemm.wgsl */
export function manySamplesShape(work: Work): LaunchShape {
  const fetches = work.limits.hardware && work.room >= 2 * FETCH_BYTES ? 2 : 1;
  const constants = { FETCHES: fetches, TURN_QUADS: 2 * fetches };
  return {
    kernel: formatKernel(work.tiling, "decode", "matmul/gemm", constants),
    ...owning(work, SIDE, SIDE),
  };
}

/** shaders/matmul/gemm_bytes.wgsl */
export function bytesShape(work: Work): LaunchShape {
  const { tiling } = work;
  const constants = { GROUP_PIECES: tiling.traits.groupSize / 16 };
  return {
    kernel: formatKernel(tiling, "decode", "matmul/gemm_bytes", constants),
    rounding: kernel("matmul/round_activations#main", { ...constantsOf(tiling), ...constants }),
    ...owning(work, SIDE, SIDE),
  };
}
