// The arithmetic that all formats share in choosing a scale.

import { clamp } from "./levels.ts";
import type { Scaling } from "./traits.ts";

/** A candidate must cut the error by this factor, which exceeds the rounding of the error's sum. */
export const MARGIN = 0.9999;

/** The value of largest magnitude, and of several the first. */
export function peakOf(values: ArrayLike<number>): number {
  let peak = 0;
  for (let i = 0; i < values.length; i++) {
    if (Math.abs(values[i]) > Math.abs(peak)) peak = values[i];
  }
  return peak;
}

/** Where `value` falls among the levels. */
export function position(value: number, scale: number, offset: number): number {
  return scale === 0 ? 0 : (value - offset) / scale;
}

/** The same under a scaling, and in its owner's arithmetic if it has any. */
export function positionUnder({ scale, offset, ownersPosition }: Scaling, value: number): number {
  return ownersPosition ? ownersPosition(value) : position(value, scale, offset);
}

/** The nearest finite f16. */
export function nearestHalf(value: number): number {
  return Math.f16round(clamp(value, -65504, 65504));
}
