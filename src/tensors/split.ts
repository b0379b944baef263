// Cuts work into pieces that fit the device, and reports progress after each. Work has one of two
// shapes: arrays that are read side by side, or a tiled matrix.

import { roundDown, runs } from "../base/integers.ts";
import { type Job, TRANSFER_BYTES } from "../gpu/job.ts";
import { type Bytes, slice } from "../gpu/memory.ts";
import { type Panel, panels, type Tiling } from "./tiling.ts";

/** An array whose items take `stride` bytes each. An item may be a value, a row or a sample. */
export type Strided = readonly [bytes: Bytes, stride: number];

/** One piece of arrays that are read side by side. */
export interface Run<Name extends string> {
  /** The first item, and how many there are. */
  readonly start: number;
  readonly length: number;
  /** The bytes of those items in each array. */
  readonly buffers: Record<Name, Bytes>;
}

/** Runs of a multiple of so many items start where any device can bind them without a copy. */
const ALIGNED_ITEMS = 256;

/** The most of `bytes` for one dispatch. Host bytes go in short runs, to overlap the transfers. */
export function dispatchBytes({ gpu }: Job, bytes?: Bytes): number {
  return Math.min(gpu.limits.bindingBytes, bytes instanceof Uint8Array ? TRANSFER_BYTES : Infinity);
}

/** Calls `work` on runs of the first `count` items of `arrays`, in order. */
export async function eachRun<Name extends string>(
  job: Job,
  count: number,
  arrays: Readonly<Record<Name, Strided>>,
  work: (run: Run<Name>) => Promise<void>,
): Promise<void> {
  const entries = Object.entries<Strided>(arrays);
  const fitting = Math.min(
    ...entries.map(([, [bytes, stride]]) => dispatchBytes(job, bytes) / stride),
  );
  const most = count <= fitting ? count : roundDown(fitting, ALIGNED_ITEMS) || Math.floor(fitting);
  for (const [start, length] of runs(count, Math.max(most, 1))) {
    const buffers = {} as Record<Name, Bytes>;
    for (const [name, [bytes, stride]] of entries) {
      buffers[name as Name] = slice(bytes, start * stride, length * stride);
    }
    await work({ start, length, buffers });
    await job.checkpoint(start + length, count);
  }
}

/** Calls `work` on each panel of a matrix that is read or written beside row-major `values`. */
export async function eachPanel(
  job: Job,
  tiling: Tiling,
  [values, valueBytes]: Strided,
  work: (panel: Panel) => Promise<void>,
): Promise<void> {
  let done = 0;
  for (const panel of panels(tiling, dispatchBytes(job, values), valueBytes)) {
    await work(panel);
    await job.checkpoint(done += panel.rows * panel.cols, tiling.rows * tiling.cols);
  }
}
