// The launch shape of shaders/matmul/gemv.wgsl.

import { ceilDiv, ceilPowerOfTwo, roundUp } from "../../base/integers.ts";
import { formatKernel } from "../../tensors/tiled.ts";
import type { Panel } from "../../tensors/tiling.ts";
import { type LaunchShape, LONGEST_SUM, splitting, type Work, WORKGROUPS_WANTED } from "./types.ts";

/** The samples that one thread holds sums for. */
export const LARGEST_BATCH = 4;
/** How many weights must be loading at once to hide the latency of memory. */
const VALUES_IN_FLIGHT = 2 ** 23;
/** The most activations of one sample that a thread stages for each of its records. */
const MOST_STAGED = 16;
/** With more workgroup memory, too few workgroups of one sample run at once. */
const MOST_BYTES = 16384;
/** From so many rows on, even workgroups of 32 rows spread evenly over the GPU. */
const ROWS_TO_FILL = 2 ** 15;
/** From so many rows on, a thread takes two if their records are short. They share its reads. */
const ROWS_TO_PAIR = 2 ** 13;
/** How many threads may share a row. The list is short, so that trying many shapes compiles few kernels. */
const SLICE_COUNTS = [1, 2, 3, 4, 6, 8, 12, 16, 32];

/** More lanes share the work of staging activations, and fewer spread better over the GPU. */
function lanesFor(panel: Panel, slices: number, batch: number): number {
  if (slices === 1) return 64;
  const spread = slices > 6 && batch === 1 && panel.rows < ROWS_TO_FILL;
  return Math.min(256 / ceilPowerOfTwo(slices), spread ? 16 : 32);
}

/** For at most {@link LARGEST_BATCH} samples. */
export function streamingShape(work: Work): LaunchShape {
  const { tiling, tiling: { traits, recordSize }, panel, records, samples, limits } = work;
  const batch = ceilPowerOfTwo(samples);
  const inLimbs = batch === 1 && traits.hasOffset && limits.packedDots;
  const paired = batch === LARGEST_BATCH && panel.rows >= ROWS_TO_PAIR && tiling.recordWords <= 40;
  const threadRows = paired ? 2 : 1;
  const stagedBytes = (inLimbs ? 5.25 : 4) * recordSize;
  const room = batch === 1 ? Math.min(work.room, MOST_BYTES) : work.room;
  const fitting = SLICE_COUNTS.filter((slices) => {
    const lanes = lanesFor(panel, slices, batch);
    const bytes = slices * batch * (stagedBytes + 4 * lanes * threadRows);
    return bytes <= room && recordSize <= MOST_STAGED * lanes;
  });
  // A slice is one thread's share of a row, and a turn is one record of it. Too few slices leave the
  // GPU short of work, and a count that does not divide the row leaves threads idle. Workgroups of
  // only two turns shorten the tail in which the last ones run alone.
  const inFlight = Math.floor(VALUES_IN_FLIGHT / (panel.rows * recordSize));
  const twoTurns = batch === 1 && traits.levels ? Math.min(records / 2, 8) : 0;
  const wanted = Math.min(Math.max(inFlight, twoTurns, 3), records);
  const cost = (slices: number): number =>
    Math.max(wanted / slices, 1) ** 0.25 * roundUp(records, slices) / records;
  const slices = fitting.reduce((best, each) => cost(each) < cost(best) ? each : best);
  const lanes = lanesFor(panel, slices, batch);
  const rows = lanes * threadRows;

  // A split takes a second launch, which pays only if it saves a thread several records.
  const turns = ceilDiv(records, slices);
  const splits = Math.max(
    turns > 2 ? Math.min(Math.floor(WORKGROUPS_WANTED / ceilDiv(panel.rows, rows)), turns) : 1,
    ceilDiv(turns * recordSize, 8 * LONGEST_SUM), // A thread sums each group apart.
  );
  return {
    kernel: formatKernel(tiling, "decode", `matmul/gemv_${inLimbs ? "limbs" : "floats"}`, {
      GROUP_OCTETS: traits.groupSize / 8,
      LANES: lanes,
      THREAD_ROWS: threadRows,
      SLICES: slices,
      BATCH: batch,
      FETCHES: ceilDiv(batch * recordSize / 8, lanes),
    }),
    rows,
    samples: batch,
    ...splitting(records, splits, slices),
  };
}
