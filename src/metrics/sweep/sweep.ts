// Measures accuracy against bits for one tensor, which is uploaded once for all formats.

import { hasErrorCode, withCode } from "../../base/errors.ts";
import { bitsPerWeight, describeFormat } from "../../tensors/describe.ts";
import { formatNames } from "../../formats/table.ts";
import type { Format, FormatFamily, ResolvedFormat } from "../../formats/types.ts";
import type { ProgressOptions } from "../../base/progress.ts";
import { equalImportance } from "../../quantize/needs_importance.ts";
import { quantize } from "../../quantize/quantize.ts";
import type { QuantizeOptions } from "../../quantize/recipe.ts";
import type { AnyTensor, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { countOf } from "../../tensors/shape.ts";
import { upload } from "../../tensors/upload.ts";
import { compare } from "../compare/compare.ts";
import { weightedSqnrAgainst } from "./weighted.ts";

/** Options of {@link sweep}. Progress counts formats. */
export interface SweepOptions
  extends ProgressOptions, Pick<QuantizeOptions, "device" | "effort" | "importance"> {
  /** Default: every format that its name describes, except f32. */
  formats?: readonly Format[];
  /** Whether to measure `weightedSqnr`, by the `importance`. */
  isWeighted?: boolean;
  /** Takes one more figure from each quantized tensor, before it is freed. */
  measure?: (quantized: GpuTensor) => Promise<number>;
}

/** What one format costs and loses. */
export interface SweepRow {
  format: ResolvedFormat;
  /** The name, with the parameters that differ from their defaults: `nf4:blockSize=128`. */
  label: string;
  family: FormatFamily;
  /** How many values were measured. */
  count: number;
  /** Scales and padding included. */
  bitsPerWeight: number;
  /** The root mean square of the values themselves. */
  rms: number;
  /** In dB. */
  sqnr: number;
  /** The same, with each square weighted by its column's importance. */
  weightedSqnr?: number;
  rmse: number;
  /** The worst error. */
  maxAbs: number;
  /** What the `measure` option returned. */
  measured?: number;
  /** Why the format cannot hold these values, as when they overflow f16. The errors are then NaN. */
  refusal?: string;
}

type Errors = Pick<SweepRow, "sqnr" | "weightedSqnr" | "rmse" | "maxAbs" | "measured" | "refusal">;

/** One row per format, in the order given. Rejects if every format refuses. */
export async function sweep(tensor: AnyTensor, options: SweepOptions = {}): Promise<SweepRow[]> {
  const { formats = formatNames.filter((name) => name !== "f32"), device, signal } = options;
  const described = formats.map(describeFormat);
  using reference = await upload(tensor, { device, signal });
  const { shape } = reference;
  // Against zeros, the RMSE is the root mean square of the values themselves.
  const { masked, rmse: rms } = await compare(reference, new Float16Array(countOf(shape)), {
    signal,
  });
  if (masked > 0) {
    const cause = `${masked} values are NaN or infinite, which only compress can keep`;
    throw withCode(new RangeError(`Cannot sweep: ${cause}`), "VALUE_OUT_OF_RANGE");
  }
  const weigh = options.isWeighted && options.importance
    ? await weightedSqnrAgainst(tensor, options.importance, signal)
    : undefined;
  const rows: SweepRow[] = [];
  for (const { format, family } of described) {
    rows.push({
      format,
      label: labelOf(format),
      family,
      count: countOf(shape),
      rms,
      bitsPerWeight: bitsPerWeight({ format, shape }),
      ...await errorsOf(reference, format, options, weigh),
    });
    options.onProgress?.({ done: rows.length, total: described.length });
  }
  if (rows.length > 0 && rows.every((row) => row.refusal)) {
    throw withCode(new RangeError(rows[0].refusal), "VALUE_OUT_OF_RANGE");
  }
  return rows;
}

async function errorsOf(
  reference: GpuTensor,
  format: ResolvedFormat,
  { effort, importance, measure, signal }: SweepOptions,
  weigh?: (quantized: GpuTensor) => Promise<number>,
): Promise<Errors> {
  try {
    using quantized = await quantize(reference, format, {
      effort,
      importance: importance ?? equalImportance(format, reference.shape),
      signal,
    });
    const { sqnr, rmse, maxAbs } = await compare(reference, quantized, { signal });
    const weighted = weigh && { weightedSqnr: await weigh(quantized) };
    return {
      sqnr,
      rmse,
      maxAbs,
      ...weighted,
      ...measure && { measured: await measure(quantized) },
    };
  } catch (error) {
    if (!hasErrorCode(error, "VALUE_OUT_OF_RANGE")) throw error;
    return {
      sqnr: NaN,
      rmse: NaN,
      maxAbs: NaN,
      ...weigh && { weightedSqnr: NaN },
      refusal: error.message,
    };
  }
}

/** A format's name, with the parameters that differ from their defaults. */
export function labelOf({ name, values, ...parameters }: ResolvedFormat): string {
  const defaults: Record<string, unknown> = values ? {} : { ...describeFormat(name).format };
  const changed = Object.entries(parameters).filter(([key, value]) => value !== defaults[key])
    .map(([key, value]) => value === true ? key : `${key}=${value}`);
  return [name, ...values ? [`levels=${values.length}`] : [], ...changed].join(":");
}

/** Pools sweeps of several tensors over the same formats, as if all their values were one tensor. */
export function combineSweeps(sweeps: readonly (readonly SweepRow[])[]): SweepRow[] {
  if (sweeps.length === 1) return [...sweeps[0]];
  return sweeps[0].map((first, index) => {
    const rows = sweeps.map((each) => each[index]).filter((row) => row.count > 0);
    const count = rows.reduce((sum, row) => sum + row.count, 0);
    const mean = (figure: (row: SweepRow) => number) =>
      rows.reduce((sum, row) => sum + figure(row) * row.count, 0) / count;
    const rms = Math.sqrt(mean((row) => row.rms ** 2));
    const rmse = Math.sqrt(mean((row) => row.rmse ** 2));
    return {
      ...rows.find((row) => row.refusal) ?? first,
      count,
      rms,
      bitsPerWeight: mean((row) => row.bitsPerWeight),
      sqnr: rmse === 0 ? Infinity : 20 * Math.log10(rms / rmse),
      ...pooledWeighted(rows),
      rmse,
      maxAbs: rows.reduce((worst, row) => Math.max(worst, row.maxAbs), 0),
    };
  });
}

/**
 * Importance differs between layers by orders of magnitude, so it is each tensor's relative error
 * that is averaged, by its number of values. Tensors with no importance are left out.
 */
function pooledWeighted(rows: readonly SweepRow[]): Pick<SweepRow, "weightedSqnr"> {
  let [count, noise] = [0, 0];
  for (const row of rows) {
    if (row.weightedSqnr === undefined) continue;
    count += row.count;
    noise += row.count * 10 ** (-row.weightedSqnr / 10);
  }
  return count > 0 ? { weightedSqnr: 10 * Math.log10(count / noise) } : {};
}
