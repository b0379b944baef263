// The study of size against error for a field.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import { BOUND_KINDS, type BoundKind, type BoundOptions } from "../../bounded/bound.ts";
import { compress } from "../../bounded/compress.ts";
import { decompress } from "../../bounded/decompress.ts";
import { dualQuantize } from "../../bounded/dual/quantize.ts";
import type { CompressMode } from "../../bounded/header.ts";
import { inspect } from "../../bounded/inspect.ts";
import { lengthOf } from "../../base/arrays.ts";
import type { Field } from "../../io/types.ts";
import { compare } from "../../metrics/compare/compare.ts";
import type { AnyTensor, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { CALL_OPTIONS } from "../../tensors/placement.ts";
import { countOf } from "../../tensors/shape.ts";
import { upload } from "../../tensors/upload.ts";
import { type StudyOptions, withProgress } from "../progress.ts";
import { stoppable } from "../stop.ts";
import { type Table, tableOf } from "../table.ts";
import { deviceFor } from "../tensors.ts";
import { assertList } from "./lists.ts";

/**
 * Options of {@link sweepBounds}. Give at most one list of bounds, of the kinds that `compress`
 * takes. Default: `rel` from 1e-1 to 1e-5.
 */
export interface SweepBoundsOptions
  extends
    StudyOptions,
    Partial<Record<BoundKind, readonly number[]>>,
    Pick<BoundOptions, "fillValue"> {
  /** Default: `"small"` and `"fast"`. */
  modes?: readonly CompressMode[];
  /** The radii of dual quantization whose outliers are counted. Default: 8, 64 and 512. */
  radii?: readonly number[];
}

const OPTIONS: OptionNames<SweepBoundsOptions> = {
  ...CALL_OPTIONS,
  abs: true,
  rel: true,
  psnr: true,
  pointwiseRel: true,
  fillValue: true,
  modes: true,
  radii: true,
};

/** The start of the name of each column of outliers. The radius follows. */
export const OUTLIERS_AT = "outliersAt";

const ACTION = "sweep bounds";
const DEFAULT_BOUNDS = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5];

/**
 * Compresses a field under each bound in each mode, and measures what comes back. The columns are
 * `kind`, `bound`, `mode`, `bitsPerValue`, `ratio`, `psnr`, `maxAbs`, the `allowed` error, and for
 * each radius the share of the valid values that are outliers, as `outliersAt512`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { sweepBounds } from "@fewbits/fewbits/notebook";
 *
 * const field = Float32Array.from({ length: 4096 }, (_, i) => Math.sin(i / 50));
 * const table = await sweepBounds(field, { abs: [0.1, 0.001], modes: ["fast"] });
 * assert(table.get("ratio", 0) > table.get("ratio", 1));
 * assert(table.get("maxAbs", 1) <= 0.001);
 * ```
 */
export async function sweepBounds(
  field: AnyTensor,
  options: SweepBoundsOptions = {},
): Promise<Table> {
  checkOptions(ACTION, options, OPTIONS);
  const { modes = ["small", "fast"], radii = [8, 64, 512], signal, onProgress } = stoppable(
    options,
  );
  assertList(ACTION, "modes", modes);
  const { kind, bounds } = boundsOf(options);
  const device = await deviceFor(ACTION, field, options);
  const fillValue = options.fillValue ?? (field as Field).fillValue;
  using original = await upload(field, { device, signal });

  return await withProgress("Sweeping bounds", async (report) => {
    const rows: object[] = [];
    for (const bound of bounds) {
      const asked = { [kind]: bound, fillValue, device, signal };
      let outliers: Record<string, number> | undefined;
      for (const mode of modes) {
        const bytes = await compress(original, { ...asked, mode });
        using decoded = await decompress(bytes, { device, signal, resident: true });
        const { psnr, maxAbs, masked } = await compare(original, decoded, { fillValue, signal });
        const { ratio, abs: allowed } = inspect(bytes);
        const bitsPerValue = 8 * bytes.byteLength / countOf(original.shape);
        outliers ??= await outlierShares(original, asked, radii, masked);
        rows.push({ kind, bound, mode, bitsPerValue, ratio, psnr, maxAbs, allowed, ...outliers });
        report({ done: rows.length, total: bounds.length * modes.length });
      }
    }
    return tableOf(rows);
  }, { device, onProgress });
}

function boundsOf(options: SweepBoundsOptions): { kind: BoundKind; bounds: readonly number[] } {
  const [kind = "rel", other] = BOUND_KINDS.filter((each) => options[each] !== undefined);
  if (other) throw new TypeError(`Cannot ${ACTION}: ${kind} and ${other} were given. Give one`);
  assertList(ACTION, kind, options[kind]);
  return { kind, bounds: options[kind] ?? DEFAULT_BOUNDS };
}

/** The share of outliers at each radius. The `masked` values, always outliers, do not count. */
async function outlierShares(
  field: GpuTensor,
  asked: BoundOptions,
  radii: readonly number[],
  masked: number,
): Promise<Record<string, number>> {
  const shares: Record<string, number> = {};
  for (const radius of radii) {
    const { codes, outliers } = await dualQuantize(field, { ...asked, radius, resident: false });
    shares[OUTLIERS_AT + radius] = (lengthOf(outliers.indices) - masked) /
      (lengthOf(codes) - masked);
  }
  return shares;
}
