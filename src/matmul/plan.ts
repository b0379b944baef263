// The rule that chooses a multiplication's kernel and launch shape.

import type { Limits } from "../gpu/gpu.ts";
import { ceilDiv, ceilPowerOfTwo, roundUp } from "../gpu/integers.ts";
import type { Kernel } from "../gpu/kernel.ts";
import { formatKernel } from "../tensors/tiled.ts";
import { type Patch, type Tiling, TUNE } from "../tensors/tiling.ts";

/** How to multiply one patch. */
export interface Plan {
  readonly kernel: Kernel;
  /** The rows and the samples that one workgroup owns. */
  readonly rows: number;
  readonly samples: number;
  /** Among how many workgroups a row is split, and how many records each of them takes. */
  readonly splits: number;
  readonly splitRecords: number;
}

const MOST_STREAMED_SAMPLES = 32;
const MOST_SUMMED_COLUMNS = 8192;

function split(
  records: number,
  wanted: number,
  step: number,
): Pick<Plan, "splits" | "splitRecords"> {
  const splitRecords = roundUp(ceilDiv(records, wanted), step);
  return { splits: ceilDiv(records, splitRecords), splitRecords };
}

function streamingPlan(tiling: Tiling, patch: Patch, samples: number, limits: Limits): Plan {
  const { recordSize, codec } = tiling;
  const records = ceilDiv(patch.cols, recordSize);
  const batch = Math.min(ceilPowerOfTwo(samples), TUNE.batch ?? 8);
  const rows = TUNE.rows ?? 32;
  const sliceBytes = batch * recordSize / codec.groupSize * (4 * codec.groupSize + 16) + 4 * rows;
  const most = Math.min(
    limits.threads / rows,
    Math.floor((limits.workgroupBytes - 1024) / sliceBytes),
  );
  const slices = Math.min(TUNE.slices ?? 4, most, records);
  const constants = { ROWS: rows, SLICES: slices, BATCH: batch };
  const wanted = Math.max(TUNE.splits ?? 1, ceilDiv(records, 256 * slices));
  return {
    kernel: formatKernel(tiling, "decode", "matmul/gemv", constants),
    rows,
    samples: batch,
    ...split(records, wanted, slices),
  };
}

function tiledPlan(tiling: Tiling, patch: Patch, limits: Limits): Plan {
  const fetches = TUNE.fetches ?? (limits.workgroupBytes > 17408 ? 2 : 1);
  return {
    kernel: formatKernel(tiling, "decode", "matmul/gemm", {
      FETCHES: fetches,
      STEP_QUADS: 2 * fetches,
    }),
    rows: 128,
    samples: 128,
    ...split(ceilDiv(patch.cols, tiling.recordSize), ceilDiv(patch.cols, MOST_SUMMED_COLUMNS), 1),
  };
}

/** The plan for multiplying a patch by so many samples. */
export function planFor(tiling: Tiling, patch: Patch, samples: number, limits: Limits): Plan {
  return samples <= MOST_STREAMED_SAMPLES
    ? streamingPlan(tiling, patch, samples, limits)
    : tiledPlan(tiling, patch, limits);
}
