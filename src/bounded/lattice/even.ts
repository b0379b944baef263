// Finds the even lattice that nearly all the values of a sample lie on. A wrong one only costs bits.

import { F32 } from "../../tensors/float_types.ts";
import type { EvenLattice } from "./lattice.ts";
import { FEWEST_VALUES, floatSpacing, ownStep, quantile, type Sample } from "./sample.ts";

/** The share of a sample's distinct values that must lie on its lattice. */
const NEARLY_ALL = 0.9;
/** Points must be this many floats apart. Any closer, and they could be chance. */
const LEAST_FLOATS = 3;
/** By how many floats the arithmetic that made a value may have moved it off its point. */
const MOST_DRIFT = 16;
/** The most points that a sample may span, which leaves room for the values that it missed. */
const MOST_SPAN = 2 ** 29;
/** The quantiles of the gaps that are tried as the step, coarsest first. */
const GUESSES = [0.9, 0.5, 0.05, 0];

/** A lattice, and the values of the sample that lie on it. */
export interface Found {
  lattice: EvenLattice;
  inliers: Float64Array;
}

/** The lattice of `sample`, if it has one. */
export function findEven(sample: Sample): Found | undefined {
  const { distinct, gaps } = sample;
  if (distinct.length < (sample.complete ? 2 : FEWEST_VALUES)) return undefined;
  const [low, high] = [quantile(distinct, 0.02), quantile(distinct, 0.98)];
  const spacing = floatSpacing(sample);
  const leastStep = Math.max(LEAST_FLOATS * spacing, (high - low) / MOST_SPAN);
  const decimals = findDecimals(sample, leastStep);
  if (decimals?.inliers.length === distinct.length) return decimals;
  let line: Found | undefined;
  for (const share of GUESSES) {
    const guess = quantile(gaps, share);
    if (guess >= leastStep) line ??= fitLine(sample, refinedStep(gaps, guess), spacing);
  }
  // Integers that were unpacked with a decimal scale are decimals only most of the time.
  return line && line.inliers.length > 1.01 * (decimals?.inliers.length ?? 0) ? line : decimals;
}

/**
 * GRIB packs each map as its own least value plus multiples of a power of two. Only the differences
 * between neighbours then lie on one lattice.
 */
export function findDrifting(sample: Sample): EvenLattice | undefined {
  const { differences } = sample;
  if (differences.length < FEWEST_VALUES) return undefined;
  let scale = 4 * ownStep(sample);
  const divides = (step: number): boolean =>
    nearlyAll(differences, (difference) => difference % step === 0) !== undefined;
  if (!divides(scale)) return undefined;
  while (scale < 2 ** 1000 && divides(2 * scale)) scale *= 2;
  return { kind: "even", arithmetic: "f64", drifts: true, scale, offset: 0, divisor: 1 };
}

/** The values that pass `test`, unless too many fail. It gives up early, as it mostly must. */
function nearlyAll(
  values: Float64Array,
  test: (value: number) => boolean,
): Float64Array | undefined {
  let allowed = (1 - NEARLY_ALL) * values.length;
  return values.every((value) => test(value) || --allowed >= 0) ? values.filter(test) : undefined;
}

/** Whole numbers, or those with a fixed number of decimals, and any common factor that they have. */
function findDecimals({ type, distinct }: Sample, leastStep: number): Found | undefined {
  const round = type === F32 ? Math.fround : Number;
  const largest = Math.max(-distinct[0], distinct.at(-1)!);
  for (let divisor = 1; divisor <= 1e22; divisor *= 10) {
    if (divisor > 1 && 1 / divisor < leastStep) break;
    const whole = (value: number): number => Math.round(value * divisor);
    // Below its first decimal, a value would pass only as zero.
    const inliers = largest * divisor >= 0.5 &&
      nearlyAll(distinct, (value) => round(whole(value) / divisor) === value);
    if (!inliers || inliers.length < 2) continue;
    const offset = whole(quantile(inliers, 0.5));
    const scale = inliers.reduce(
      (common, value) => gcd(common, Math.abs(whole(value) - offset)),
      0,
    );
    if (!(scale / divisor >= leastStep)) break;
    return {
      inliers,
      lattice: { kind: "even", arithmetic: arithmeticFor(type === F32), scale, offset, divisor },
    };
  }
}

function arithmeticFor(narrow: boolean): EvenLattice["arithmetic"] {
  return narrow ? "f64, then f32" : "f64";
}

function gcd(a: number, b: number): number {
  return b > 0 ? gcd(b, a % b) : a;
}

/** Counts the steps in ever wider gaps, each by the step that the narrower ones gave. */
function refinedStep(gaps: Float64Array, guess: number): number {
  let [length, steps] = [0, 0];
  for (const gap of gaps) {
    const own = Math.round(gap / (steps > 0 ? length / steps : guess));
    if (steps > 0 && own > 8 * steps) break;
    length += gap;
    steps += own;
  }
  return length / steps;
}

/** The line through the values by least squares, if a `step` near this one leaves them on it. */
function fitLine({ type, distinct }: Sample, step: number, spacing: number): Found | undefined {
  let [scale, offset] = [step, quantile(distinct, 0.5)];
  const pointOf = (value: number): number => Math.round((value - offset) / scale);
  const missOf = (value: number): number => value - offset - pointOf(value) * scale;
  let inliers: Float64Array | undefined;
  for (const reach of [step / 3, Math.min(step / 5, MOST_DRIFT * spacing)]) {
    inliers = nearlyAll(
      distinct,
      (value) => Math.abs(missOf(value)) <= reach && Math.abs(pointOf(value)) < MOST_SPAN,
    );
    if (!inliers) return undefined;
    // Fitting the misses, and not the values, keeps the last bits of a double.
    const [points, misses] = [inliers.map(pointOf), inliers.map(missOf)];
    const [middle, shift] = [meanOf(points), meanOf(misses)];
    const slope = meanOf(points.map((k, i) => (k - middle) * misses[i])) /
      meanOf(points.map((k) => (k - middle) ** 2));
    [scale, offset] = [scale + slope, offset + (shift - slope * middle)];
  }
  if (!(scale > 0 && Number.isFinite(scale + offset))) return undefined;
  return {
    inliers: inliers!,
    lattice: { kind: "even", arithmetic: arithmeticFor(type === F32), scale, offset, divisor: 1 },
  };
}

function meanOf(numbers: Float64Array): number {
  return numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
}
