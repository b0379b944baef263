// Measures size against accuracy for one field, under a ladder of error bounds.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import type { ProgressOptions } from "../../base/progress.ts";
import {
  type BoundOptions,
  compress,
  type CompressMode,
  decompress,
  inspect,
} from "../../bounded/mod.ts";
import { askedBound } from "../../bounded/bound.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { CALL_OPTIONS, type DeviceOptions } from "../../tensors/placement.ts";
import { countOf } from "../../tensors/shape.ts";
import { compare } from "../compare/compare.ts";
import { gradientError } from "./gradient.ts";

/** Options of {@link sweepBounds}. Progress counts bounds. */
export interface SweepBoundsOptions
  extends DeviceOptions, ProgressOptions, Pick<BoundOptions, "fillValue"> {
  /** Each as `compress` takes it. Default: `rel` from 1e-1 to 1e-6, and then lossless. */
  bounds?: readonly Omit<BoundOptions, "fillValue">[];
  /** Default: `"small"`. */
  mode?: CompressMode;
}

/** What one bound gives. */
export interface BoundRow {
  /** The bound as it was given. */
  bound: Omit<BoundOptions, "fillValue">;
  /** The absolute bound in force. There is none under `pointwiseRel`. */
  abs?: number;
  /** The length of the stream. */
  bytes: number;
  /** The field's bytes over the stream's. */
  ratio: number;
  /** The stream's bits for each value. */
  bitsPerValue: number;
  /** The largest absolute error. */
  maxAbs: number;
  /** The field's range over the root-mean-square error, in dB. */
  psnr: number;
  /** The root-mean-square error of the differences between neighbours, as a share of their own. */
  gradientError: number;
}

const OPTIONS: OptionNames<SweepBoundsOptions> = {
  ...CALL_OPTIONS,
  bounds: true,
  mode: true,
  fillValue: true,
};
const LADDER = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 0].map((rel) => ({ rel }));

/**
 * Compresses a field under each of some bounds, and measures what comes back.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { sweepBounds } from "@fewbits/fewbits";
 *
 * const wave = Float32Array.from({ length: 5000 }, (_, i) => Math.sin(i / 100));
 * const [loose, tight] = await sweepBounds(wave, { bounds: [{ abs: 0.1 }, { abs: 1e-4 }] });
 * assert(loose.ratio > tight.ratio && loose.gradientError > tight.gradientError);
 * ```
 */
export async function sweepBounds(
  field: AnyTensor,
  options: SweepBoundsOptions = {},
): Promise<BoundRow[]> {
  checkOptions("sweep", options, OPTIONS);
  const { bounds = LADDER, mode, fillValue, device, signal, onProgress } = options;
  if (!Array.isArray(bounds)) {
    throw new TypeError("Cannot sweep: bounds must be a list, such as [{ rel: 1e-3 }, { abs: 0 }]");
  }
  for (const bound of bounds) askedBound("sweep", bound);
  // A lossless trip gives the values of any tensor as the other trips will have them.
  const exact = await compress(field, { abs: 0, mode: "fast", fillValue, device, signal });
  const reference = await decompress(exact, { device, signal });

  const rows: BoundRow[] = [];
  for (const bound of bounds) {
    const stream = await compress(reference, { ...bound, mode, device, signal });
    const back = await decompress(stream, { device, signal });
    const { abs, bytes, ratio } = inspect(stream);
    const { maxAbs, psnr, min, max } = await compare(reference, back, { signal });
    rows.push({
      ...{
        bound,
        abs,
        bytes,
        ratio,
        bitsPerValue: 8 * bytes / countOf(reference.shape),
        maxAbs,
        psnr,
      },
      gradientError: gradientError(reference, back.data, max - min),
    });
    onProgress?.({ done: rows.length, total: bounds.length });
  }
  return rows;
}
