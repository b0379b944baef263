// Valid ranges that a variable's own type does not hold: doubles on floats, shorts on unsigned
// bytes, physical units on packed integers. Some readers apply them and some do not. Compressing
// keeps to them, which is right for both.

import type { Packing } from "../io/cf/conventions.ts";
import { holds, viewedType } from "../io/cf/missing.ts";
import type { CfVariable } from "../io/cf/variable.ts";
import { castTo, type ElementType } from "../io/elements.ts";

type Range = [least: number, greatest: number];

/** Each attribute that limits values, how many numbers it has, and the range that they give. */
const LIMITS: readonly [name: string, count: number, rangeOf: (limits: number[]) => Range][] = [
  ["valid_range", 2, ([least, greatest]) => [least, greatest]],
  ["valid_min", 1, ([least]) => [least, Infinity]],
  ["valid_max", 1, ([greatest]) => [-Infinity, greatest]],
];

/** The range of stored values that each such attribute allows, by its name. */
export function looseLimitsOf(
  variable: CfVariable,
  stored: ElementType,
  packing?: Packing,
): Map<string, Range> {
  const type = viewedType(variable, stored);
  const ranges = new Map<string, Range>();
  for (const [name, count, rangeOf] of LIMITS) {
    const attribute = variable.attributes.get(name);
    if (!attribute || attribute.type === "text" || attribute.values.length !== count) continue;
    if (attribute.values.every((value) => holds(stored, value))) continue;
    const given = rangeOf(attribute.values.map(Number));
    if (!(given[0] <= given[1])) continue;
    const isPhysical = packing && attribute.type.startsWith("f") && !type.startsWith("f");
    const ends = isPhysical ? given.map((end) => (end - packing.offset) / packing.scale) : given;
    ranges.set(name, [
      leastFrom(type, Math.min(...ends)),
      -leastFrom(type, -Math.max(...ends)),
    ]);
  }
  return ranges;
}

/** A value of `type` at `limit`, or just above it. */
function leastFrom(type: ElementType, limit: number): number {
  if (!type.startsWith("f")) return Math.ceil(limit);
  const nearest = Number(castTo(type, limit));
  if (nearest >= limit || !Number.isFinite(nearest)) return nearest;
  return Number(castTo(type, nearest + Math.abs(nearest) * 2 ** (type === "f16" ? -10 : -23)));
}
