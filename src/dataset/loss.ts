// From a bound in physical units to how far a variable's stored values may move.

import { type Asked, needsRange } from "../bounded/bound.ts";
import { warnOfUndeclaredFill } from "../bounded/undeclared_fill.ts";
import { NETCDF_FILLS } from "../io/cf/missing.ts";
import type { Loss } from "../io/dataset/types.ts";
import { castTo, type ElementType } from "../io/elements.ts";
import { F32, F64 } from "../tensors/float_types.ts";
import type { Meaning } from "./meaning.ts";
import type { Extent } from "./survey.ts";

/** A bound as it is in force, in physical units. A `rel` or `psnr` has become an `abs`. */
export type UsedBound = { abs: number } | { pointwiseRel: number };

/** Whether a variable's loss depends on its values, which then take a pass of their own. */
export function needsSurvey(asked: Asked, { packing }: Meaning): boolean {
  const isOfRange = asked.kind !== "pointwiseRel" && needsRange(asked);
  return isOfRange || packing !== undefined && asked.value > 0;
}

/** Undefined if the variable must stay exact. `range` is that of its valid stored values. */
export function lossOf(
  asked: Asked,
  meaning: Meaning,
  range?: Extent,
): { bound: UsedBound; loss: Loss } | undefined {
  const bound = asked.kind === "pointwiseRel"
    ? { pointwiseRel: asked.value }
    : { abs: absOf(asked, meaning, range) };
  const stored = meaning.packing && range ? beforeUnpacking(bound, meaning, range) : bound;
  const [size] = Object.values(stored);
  if (!(size > 0 && size < Infinity)) return undefined;
  const { type, missing: { declared, validRange }, variable } = meaning;
  // Whatever the input is, NetCDF's readers may come to take its default for a fill.
  const usual = variable.attributes.has("_FillValue")
    ? undefined
    : NETCDF_FILLS[variable.type as ElementType];
  const fills = [...new Set([...declared, ...usual ? [castTo(type, usual)] : []])];
  return { bound, loss: { type, bound: stored, fills, validRange } };
}

function absOf({ kind, value }: Asked, meaning: Meaning, range?: Extent): number {
  if (kind === "abs") return value;
  if (!range || range.min >= range.max) return 0;
  const { min, max } = range;
  const { type, packing, variable: { name } } = meaning;
  warnOfUndeclaredFill(type === "f32" ? F32 : F64, kind, min, max, `"${name}"`);
  const fraction = kind === "rel" ? value : 10 ** (-value / 20) * (1 - 2 ** -30);
  // Halved, so that the range of the largest doubles does not overflow.
  return 2 * (fraction * (max / 2 - min / 2)) * Math.abs(packing?.scale ?? 1);
}

/** A reader rounds as it unpacks, both the old value and the new. That comes out of the bound. */
function beforeUnpacking(bound: UsedBound, meaning: Meaning, { min, max }: Extent): UsedBound {
  const { scale, offset } = meaning.packing!;
  const ends = [min, max].map((stored) => stored * scale + offset);
  const nearestToZero = ends[0] * ends[1] > 0 ? Math.min(...ends.map(Math.abs)) : 0;
  const abs = "abs" in bound ? bound.abs : bound.pointwiseRel * nearestToZero;

  const { attributes } = meaning.variable;
  const isDouble = meaning.type !== "f32" && meaning.type !== "f16" &&
    ["scale_factor", "add_offset"].every((name) => (attributes.get(name)?.type ?? "f64") === "f64");
  const largest = Math.max(-min, max) * Math.abs(scale) + Math.abs(offset) + abs;
  // A conversion, a product and a sum for each of the two values, each off by half a last place.
  const rounding = 6 * largest * 2 ** (isDouble ? -53 : meaning.type === "f16" ? -11 : -24);
  const reach = (abs - rounding) / Math.abs(scale);
  return { abs: meaning.isFloat ? reach : Math.floor(reach) };
}
