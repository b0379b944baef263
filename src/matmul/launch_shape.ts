// The rule that chooses a multiplication's kernel and launch shape. Its constants were tuned on an
// H100. They err towards many threads, which costs a smaller GPU little.

import type { Limits } from "../gpu/gpu.ts";
import { ceilDiv, ceilPowerOfTwo, roundUp } from "../base/integers.ts";
import type { Kernel } from "../gpu/kernel.ts";
import { formatKernel } from "../tensors/tiled.ts";
import type { Panel, Tiling } from "../tensors/tiling.ts";

/** The kernel that multiplies one panel, and how its workgroups share the work. */
export interface LaunchShape {
  readonly kernel: Kernel;
  /** The rows and the samples that one workgroup owns. */
  readonly rows: number;
  readonly samples: number;
  /** Among how many workgroups a row is split, and how many records each of them takes. */
  readonly splits: number;
  readonly splitRecords: number;
}

type Splitting = Pick<LaunchShape, "splits" | "splitRecords">;

/** Up to this many samples, streaming the weights past them beats the blocked kernel. */
const MOST_STREAMED_SAMPLES = 32;
/** The samples that one thread of the streaming kernel holds sums for. */
const LARGEST_BATCH = 4;
/** How many weights must be loading at once to hide the latency of memory. */
const VALUES_IN_FLIGHT = 2 ** 24;
/** The most activations of one sample that a thread stages for each of its records. */
const MOST_STAGED = 16;
/** With fewer workgroups than this, rows are split among more. */
const WORKGROUPS_WANTED = 128;
/** From so many rows on, even workgroups of 32 rows spread evenly over the GPU. */
const ROWS_TO_FILL = 2 ** 15;
/** How many threads may share a row. The list is short, so that trying many shapes compiles few kernels. */
const SLICE_COUNTS = [1, 2, 3, 4, 6, 8, 12, 16, 32];
/** The longest sum that one thread makes, which bounds both its rounding error and its loop. */
const LONGEST_SUM = 8192;
/** The workgroup memory set aside for a table of levels. */
const TABLE_BYTES = 1024;

function splitting(records: number, wanted: number, step: number): Splitting {
  const splitRecords = roundUp(ceilDiv(records, wanted), step);
  return { splits: ceilDiv(records, splitRecords), splitRecords };
}

/** More rows share the work of staging activations, and fewer spread better over the GPU. */
function rowsFor(panel: Panel, slices: number, batch: number): number {
  if (slices === 1) return 64;
  const spread = slices > 6 && batch === 1 && panel.rows < ROWS_TO_FILL;
  return Math.min(256 / ceilPowerOfTwo(slices), spread ? 16 : 32);
}

/** shaders/matmul/gemv.wgsl */
function streamingShape(
  tiling: Tiling,
  panel: Panel,
  samples: number,
  limits: Limits,
): LaunchShape {
  const { traits, recordSize } = tiling;
  const records = ceilDiv(panel.cols, recordSize);
  const batch = Math.min(ceilPowerOfTwo(samples), LARGEST_BATCH);
  const inLimbs = batch === 1 && traits.hasOffset && limits.packedDots;
  const stagedBytes = (inLimbs ? 5.25 : 4) * recordSize;
  const fitting = SLICE_COUNTS.filter((slices) => {
    const rows = rowsFor(panel, slices, batch);
    const bytes = slices * batch * (stagedBytes + 4 * rows) + TABLE_BYTES;
    return bytes <= limits.workgroupBytes && recordSize <= MOST_STAGED * rows;
  });
  // A slice is one thread's share of a row, and a turn is one record of it. Too few slices leave the
  // GPU short of work, and a count that does not divide the row leaves threads idle. Workgroups of
  // only two turns shorten the tail in which the last ones run alone.
  const inFlight = ceilDiv(VALUES_IN_FLIGHT, panel.rows * recordSize);
  const twoTurns = batch === 1 && traits.levels ? Math.min(records / 2, 8) : 0;
  const wanted = Math.min(Math.max(inFlight, twoTurns, 3), records);
  const cost = (slices: number): number =>
    Math.max(wanted / slices, 1) ** 0.25 * roundUp(records, slices) / records;
  const slices = fitting.reduce((best, each) => cost(each) < cost(best) ? each : best);
  const rows = rowsFor(panel, slices, batch);

  // A split takes a second launch, which pays only if it saves a thread several records.
  const workgroups = ceilDiv(panel.rows, rows) * ceilDiv(samples, batch);
  const turns = ceilDiv(records, slices);
  const splits = Math.max(
    turns > 2 ? Math.min(Math.floor(WORKGROUPS_WANTED / workgroups), turns) : 1,
    ceilDiv(turns * recordSize, 8 * LONGEST_SUM), // A thread sums each group apart.
  );
  return {
    kernel: formatKernel(tiling, "decode", `matmul/gemv_${inLimbs ? "limbs" : "floats"}`, {
      GROUP_OCTETS: traits.groupSize / 8,
      ROWS: rows,
      SLICES: slices,
      BATCH: batch,
      FETCHES: ceilDiv(batch * recordSize / 8, rows),
    }),
    rows,
    samples: batch,
    ...splitting(records, splits, slices),
  };
}

/** shaders/matmul/gemm.wgsl */
function blockedShape(tiling: Tiling, panel: Panel, samples: number, limits: Limits): LaunchShape {
  const side = 128;
  const fetches = limits.hardware && limits.workgroupBytes >= 16384 + TABLE_BYTES ? 2 : 1;
  const workgroups = ceilDiv(panel.rows, side) * ceilDiv(samples, side);
  const splits = Math.max(
    Math.floor(2 * WORKGROUPS_WANTED / workgroups),
    ceilDiv(panel.cols, LONGEST_SUM),
  );
  return {
    kernel: formatKernel(tiling, "decode", "matmul/gemm", {
      FETCHES: fetches,
      STEP_QUADS: 2 * fetches,
    }),
    rows: side,
    samples: side,
    ...splitting(ceilDiv(panel.cols, tiling.recordSize), splits, 1),
  };
}

/** The launch shape for multiplying a panel by so many samples. */
export function launchShapeFor(
  tiling: Tiling,
  panel: Panel,
  samples: number,
  limits: Limits,
): LaunchShape {
  const rule = samples <= MOST_STREAMED_SAMPLES ? streamingShape : blockedShape;
  return rule(tiling, panel, samples, limits);
}
