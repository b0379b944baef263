// Recovers the very scale and offset with which 16-bit integers were unpacked. A fitted line rounds
// some points differently, and each of those costs a remainder.

import { F32, type FloatType } from "../../tensors/float_types.ts";
import type { Found } from "./even.ts";
import type { EvenLattice } from "./lattice.ts";

/** The integers that a packed variable can hold, signed or not. */
const [LEAST_PACKED, GREATEST_PACKED] = [-(2 ** 15), 2 ** 16 - 1];
/** A line that rounds no more than this share of the points differently is good enough. */
const FEW = 1 / 64;

/** The lattice that gives every inlier exactly in the arithmetic of `type`, or else the one found. */
export function asUnpacked({ lattice, inliers }: Found, type: FloatType): EvenLattice {
  const { scale, offset, divisor } = lattice;
  if (divisor !== 1) return lattice;
  const round = type === F32 ? Math.fround : (value: number): number => value;
  const pointOf = (value: number): number => Math.round((value - offset) / scale);
  const isMissed = (value: number): boolean => round(pointOf(value) * scale + offset) !== value;
  const missed = inliers.filter(isMissed);
  if (missed.length <= FEW * inliers.length) return lattice;

  // A wrong guess most likely fails where the line does, so those values are tried first.
  const values = Float64Array.of(...missed, ...inliers.filter((value) => !isMissed(value)));
  const points = values.map(pointOf);
  // The value nearest to zero has the most bits of the offset in it.
  const anchor = inliers.reduce((a, b) => Math.abs(b) < Math.abs(a) ? b : a);
  const anchorPoint = pointOf(anchor);

  function withOrigin(scale: number, origin: number): EvenLattice | undefined {
    const offset = round(anchor - round((anchorPoint - origin) * scale));
    for (let i = 0; i < values.length; i++) {
      if (round(round((points[i] - origin) * scale) + offset) !== values[i]) return undefined;
    }
    return { ...lattice, arithmetic: type === F32 ? "f32" : "f64", scale, offset };
  }

  const first = pointOf(inliers.at(-1)!) - GREATEST_PACKED,
    last = pointOf(inliers[0]) - LEAST_PACKED;
  const atZero = pointOf(0);
  for (const floats of [0n, 1n, -1n]) {
    const own = type.valueOf(type.bitsOf(scale) + floats);
    if (!(own > 0 && own < Infinity)) continue;
    let exact = Math.abs(atZero) < 2 ** 24 ? withOrigin(own, atZero) : undefined;
    for (let origin = first; !exact && origin <= last; origin++) exact = withOrigin(own, origin);
    if (exact) return exact;
  }
  return lattice;
}
