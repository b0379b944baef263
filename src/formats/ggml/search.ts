// The search for one group's scale and offset. shaders/quantize/search.wgsl is its twin.
//
// The error is a jagged function of the scale, so the search starts from many scales. From each it
// takes one step of Lloyd's method: round to the nearest levels, then refit by least squares.
// The first two starts hit the extremes exactly, for weights that lie on levels already.

import { clamp, type Levels, roundEven } from "../levels.ts";
import { peakOf, position } from "../scale_math.ts";

/** Values that share a scale, and what may be chosen for them. */
export interface Group {
  readonly values: Float32Array;
  readonly importance?: Float32Array;
  readonly levels: Levels;
  /** The greatest offset allowed. Absent if there is no offset. */
  readonly highestOffset?: number;
}

/** A scale and an offset, with the weighted squared error that they leave. */
export interface Fit {
  readonly scale: number;
  readonly offset: number;
  readonly error: number;
}

const POLISHING_STEPS = 2;

const EQUAL_IMPORTANCE = new Float32Array(256).fill(1);

/** `levels.nearest`, spelt out for integers, since V8 inlines no call whose target varies. */
function nearestLevel(levels: Levels, value: number): number {
  return levels.table
    ? levels.nearest(value)
    : roundEven(clamp(value, levels.lowest, levels.highest));
}

/** The error of rounding each value to its nearest level. It stops adding once it reaches `limit`. */
export function errorOf(
  { values, importance = EQUAL_IMPORTANCE, levels }: Group,
  scale: number,
  offset: number,
  limit: number = Infinity,
): number {
  let error = 0;
  for (let i = 0; i < values.length && error < limit; i++) {
    const level = nearestLevel(levels, position(values[i], scale, offset));
    const miss = values[i] - (scale * level + offset);
    error += importance[i] * miss * miss;
  }
  return error;
}

/** One step of Lloyd's method. It fits the residuals, not the values, to stay accurate in f32. */
function refit(group: Group, scale: number, offset: number): Fit {
  const { values, importance = EQUAL_IMPORTANCE, levels, highestOffset } = group;
  let w = 0, wl = 0, wll = 0, wm = 0, wlm = 0, wmm = 0; // Sums of weight, level and miss.
  for (let i = 0; i < values.length; i++) {
    const weight = importance[i];
    const level = nearestLevel(levels, position(values[i], scale, offset));
    const miss = values[i] - (scale * level + offset);
    w += weight;
    wl += weight * level;
    wll += weight * level * level;
    wm += weight * miss;
    wlm += weight * level * miss;
    wmm += weight * miss * miss;
  }
  let shift = 0;
  if (highestOffset !== undefined) {
    const spread = w * wll - wl * wl;
    const free = spread > 1e-4 * w * wll ? (wll * wm - wl * wlm) / spread : wm / w;
    shift = Math.min(free, highestOffset - offset);
  }
  const growth = wll > 0 ? (wlm - shift * wl) / wll : 0;
  const error = wmm - shift * (2 * wm - shift * w) - growth * growth * wll;
  return { scale: scale + growth, offset: offset + shift, error };
}

/** Tries one start. */
type Consider = (scale: number, offset: number) => void;

/** The least and the greatest value. */
function extremesOf(values: Float32Array): [low: number, high: number] {
  let low = values[0], high = values[0];
  for (let i = 1; i < values.length; i++) {
    low = Math.min(low, values[i]);
    high = Math.max(high, values[i]);
  }
  return [low, high];
}

/** Without an offset: the peak lands near one end of the levels or the other. Tuned. */
function tryScales({ values, levels }: Group, wide: boolean, consider: Consider): void {
  // At a tie the positive peak wins, so that a super-block's scales have one sign and fit exactly.
  const peak = peakOf(extremesOf(values).reverse());
  // With more levels the error has more local minima, so there are more starts.
  const count = wide ? (levels.table ? 48 : Math.min(32 + 2 * levels.highest, 160)) : 8;
  const beyond = levels.table ? 0.15 : 1 / levels.highest;
  const [from, to] = wide ? [0.75, 1 + 1.2 * beyond] : [0.88, 1 + 0.6 * beyond];
  const symmetric = !levels.table && levels.lowest === -levels.highest; // Both ends fit alike.
  consider(peak / levels.lowest, 0);
  consider(peak / levels.highest, 0);
  for (let i = 0; i < count; i++) {
    const reach = from + (to - from) * i / (count - 1);
    consider(peak / (levels.lowest * reach), 0);
    if (!symmetric) consider(peak / (levels.highest * reach), 0);
  }
}

/** With an offset: each extreme lands within about a level of its end of the levels. Tuned. */
function tryScalesAndOffsets(group: Group, wide: boolean, consider: Consider): void {
  const [least, high] = extremesOf(group.values);
  const low = Math.min(least, group.highestOffset!);
  const count = wide ? 12 : 3;
  const highest = group.levels.highest;
  const [from, to] = wide ? [-0.05 * highest - 0.2, 0.8] : [-0.3, 0.5];
  consider((high - low) / highest, low);
  consider((high - low) / (highest - 1), low);
  for (let i = 0; i < count * count; i++) {
    const below = from + (to - from) * Math.floor(i / count) / (count - 1);
    const above = from + (to - from) * (i % count) / (count - 1);
    const scale = (high - low) / (highest + below + above);
    consider(scale, Math.min(low + below * scale, group.highestOffset!));
  }
}

/** The best scale and offset found, not yet rounded for storage. */
export function fitGroup(group: Group, wide: boolean): Fit {
  let best: Fit = { scale: 0, offset: 0, error: Infinity };
  // Errors that differ by less than this are a tie, which the first wins.
  const noise = 1e-15 * peakOf(group.values) ** 2 * peakOf(group.importance ?? [1]);
  const consider = (scale: number, offset: number): void => {
    const fit = refit(group, scale, offset);
    if (fit.error < best.error - noise) best = fit;
  };
  const tryStarts = group.highestOffset === undefined ? tryScales : tryScalesAndOffsets;
  tryStarts(group, wide, consider);
  for (let step = 0; step < POLISHING_STEPS; step++) consider(best.scale, best.offset);
  return best;
}
