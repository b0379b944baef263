// The arithmetic that all formats share in choosing a scale.

import { clamp } from "./levels.ts";

/** A rival must be better by this factor, so that rounding cannot make it worse in truth. */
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

/** The nearest f16, short of infinity. */
export function nearestHalf(value: number): number {
  return Math.f16round(clamp(value, -65504, 65504));
}
