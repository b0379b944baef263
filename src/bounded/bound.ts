// The error bound: from what the caller asks to the grid that keeps it.

import { lengthOf } from "../base/arrays.ts";
import { runs } from "../base/integers.ts";
import type { OptionNames } from "../base/options.ts";
import { type FloatType, typeOf } from "../tensors/float_types.ts";
import type { FloatArray } from "../tensors/types.ts";
import { callWasm, RUN } from "./cpu/wasm.ts";
import { Grid, type GridSpec } from "./grid.ts";
import { warnOfUndeclaredFill } from "./undeclared_fill.ts";

/** The kinds of bound, in the order that numbers them in a stream. */
export const BOUND_KINDS = ["abs", "rel", "psnr", "pointwiseRel"] as const;

/** The name of a bound's option. */
export type BoundKind = "abs" | "rel" | "psnr" | "pointwiseRel";

/** How much error is allowed. Give exactly one of the four bounds. A bound of zero is lossless. */
export interface BoundOptions {
  /** |x − x′| ≤ abs. */
  abs?: number;
  /** |x − x′| ≤ rel · (max − min), over the valid values. */
  rel?: number;
  /** The least peak signal-to-noise ratio in dB, with the peak max − min. Infinity is lossless. */
  psnr?: number;
  /** |x − x′| ≤ pointwiseRel · |x|, keeping zeros and signs. */
  pointwiseRel?: number;
  /**
   * The value that marks missing data. It is rounded to the field's type, comes back exactly and
   * stays out of the range. Default: the tensor's own `fillValue`, if it has one.
   */
  fillValue?: number;
}

/** Their names. */
export const BOUND_OPTIONS: OptionNames<BoundOptions> = {
  abs: true,
  rel: true,
  psnr: true,
  pointwiseRel: true,
  fillValue: true,
};

/** One bound, as the caller gave it. */
export interface Asked {
  kind: BoundKind;
  value: number;
}

/** All that decides the grid of a field, besides its values. */
export interface Tolerance {
  readonly type: FloatType;
  readonly asked: Asked;
  /** The finite value of `type` that marks missing data. */
  readonly fillValue?: number;
}

/** The extremes of a field's valid values. With none, `min` is +∞ and `max` is −∞. */
export interface Range {
  min: number;
  max: number;
  /** The smallest magnitude other than zero, or +∞. */
  floor: number;
}

/** The one bound among `options`. */
export function askedBound(action: string, options: BoundOptions | undefined): Asked {
  const kinds = BOUND_KINDS.filter((kind) => options?.[kind] !== undefined);
  if (kinds.length !== 1) {
    const given = kinds.length === 0 ? "no bound was given" : `${kinds.join(" and ")} were given`;
    throw new TypeError(
      `Cannot ${action}: ${given}. Give exactly one of ${BOUND_KINDS.join(", ")}`,
    );
  }
  const [kind] = kinds;
  const value = options![kind];
  if (typeof value !== "number") {
    throw new TypeError(`Cannot ${action}: ${kind} must be a number, not ${JSON.stringify(value)}`);
  }
  if (!(value >= 0 && (value < Infinity || kind === "psnr"))) {
    throw new RangeError(
      `Cannot ${action}: ${kind} must be a finite number, 0 or more, not ${value}`,
    );
  }
  return { kind, value: Math.abs(value) };
}

/** Whether the grid for a bound depends on the field's range. */
export function needsRange({ kind, value }: Asked): boolean {
  return kind === "psnr" ? value < Infinity : kind !== "abs" && value > 0;
}

/** The range of `values`, found on the CPU. */
export function rangeOf(values: FloatArray, fillValue?: number): Range {
  const type = typeOf(values);
  const fill = new type.array(1).fill(fillValue ?? NaN);
  if (fill[0] !== fillValue) fill[0] = NaN;
  const range = { min: Infinity, max: -Infinity, floor: Infinity };
  for (const [start, length] of runs(lengthOf(values), RUN)) {
    const args = [type.bytes, fill, values.subarray(start, start + length), length];
    const result = callWasm({ name: "findExtremes", args, room: 3 * type.bytes })!;
    const [min, max, floor] = new type.array(result.slice().buffer);
    range.min = Math.min(range.min, min);
    range.max = Math.max(range.max, max);
    range.floor = Math.min(range.floor, floor);
  }
  return range;
}

/** The grid that keeps a bound. It asks `values` for their range only if that matters. */
export async function gridFor(
  { type, asked, fillValue }: Tolerance,
  values: { range(fillValue?: number): Promise<Range> },
): Promise<Grid> {
  const { kind, value } = asked;
  if (!needsRange(asked)) return new Grid({ type, fillValue, bound: kind === "abs" ? value : 0 });
  const { min, max, floor } = await values.range(fillValue);
  if (kind === "pointwiseRel") return pointwiseGrid({ type, fillValue, bound: value }, floor);
  warnOfUndeclaredFill(type, kind, min, max);
  // No error exceeds the bound, so neither does their root mean square. The margin covers rounding.
  const fraction = kind === "rel" ? value : 10 ** (-value / 20) * (1 - 2 ** -30);
  let bound = max - min < Infinity ? fraction * (max - min) : 2 * (fraction * (max / 2 - min / 2));
  // Among subnormal doubles, the product may have been rounded up by more than that margin.
  if (kind === "psnr" && bound > 0) bound -= Number.MIN_VALUE;
  return new Grid({ type, fillValue, bound: max > min ? Math.min(bound, Number.MAX_VALUE) : 0 });
}

/** As {@link gridFor}, but no value comes back outside the range of `values`. */
export async function clampedGridFor(
  tolerance: Tolerance,
  values: { range(fillValue?: number): Promise<Range> },
): Promise<Grid> {
  const range = await values.range(tolerance.fillValue);
  const grid = await gridFor(tolerance, { range: () => Promise.resolve(range) });
  if (grid.lossless || range.min > range.max) return grid;
  // Adding zero turns −0 into 0, since the back ends may find either.
  return new Grid({ ...grid.spec, range: { min: range.min + 0, max: range.max + 0 } });
}

/**
 * The grid that starts at the smallest normal number, less the cells below the magnitude `least`.
 * So the field decides only how cells are numbered, never where they lie, and a value comes back
 * the same whatever other values it is stored with.
 */
function pointwiseGrid(spec: Omit<GridSpec, "floor">, least: number): Grid {
  const { type, fillValue = 0 } = spec;
  const smallestNormal = type.valueOf(type.smallestNormal);
  const whole = new Grid({ ...spec, floor: smallestNormal });
  // Cells are narrower if one of them has the fill, so that one must stay.
  const fill = Math.abs(fillValue) >= smallestNormal ? Math.abs(fillValue) : Infinity;
  const lowest = type.bitsOf(Math.min(least, fill, type.largest));
  return new Grid({ ...spec, floor: type.valueOf(whole.cellStart(lowest)) });
}
