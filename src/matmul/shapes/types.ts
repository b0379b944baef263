// What the rules for each kernel's launch shape take and give.

import { ceilDiv, roundUp } from "../../base/integers.ts";
import type { Limits } from "../../gpu/gpu.ts";
import type { Kernel } from "../../gpu/kernel.ts";
import type { Panel, Tiling } from "../../tensors/tiling.ts";

/** One panel to multiply. */
export interface Work {
  readonly tiling: Tiling;
  readonly panel: Panel;
  /** In each row of the panel. */
  readonly records: number;
  readonly samples: number;
  readonly limits: Limits;
  /** The workgroup memory that the format's table of levels leaves. */
  readonly room: number;
}

/** The kernel that multiplies one panel, and how its workgroups share the work. */
export interface LaunchShape {
  readonly kernel: Kernel;
  /** The kernel that first rounds the activations to bytes, if this one reads those. */
  readonly rounding?: Kernel;
  /** The rows and the samples that one workgroup owns. */
  readonly rows: number;
  readonly samples: number;
  /** Among how many workgroups a row is split, and how many records each of them takes. */
  readonly splits: number;
  readonly splitRecords: number;
}

/** With fewer workgroups than this, rows are split among more. */
export const WORKGROUPS_WANTED = 128;
/** The longest sum that one thread makes, which bounds both its rounding error and its loop. */
export const LONGEST_SUM = 8192;

/** Splits a row among at most `wanted` workgroups, each with a multiple of `step` records. */
export function splitting(
  records: number,
  wanted: number,
  step: number = 1,
): Pick<LaunchShape, "splits" | "splitRecords"> {
  const splitRecords = roundUp(ceilDiv(records, wanted), step);
  return { splits: ceilDiv(records, splitRecords), splitRecords };
}
