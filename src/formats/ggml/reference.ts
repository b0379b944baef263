// The three rules by which ggml scales its plain formats, each with the f32 arithmetic by which
// ggml then finds a value's level. shaders/quantize/reference.wgsl is its twin.

import type { Levels } from "../levels.ts";
import { peakOf } from "../scale_math.ts";
import type { Scaling } from "../traits.ts";

/** A rule that needs no search. Its scale and offset are not yet rounded to f16. */
export type Rule = (values: Float32Array, levels: Levels) => Scaling;

const f32 = Math.fround;

// The inverse of a tiny scale overflows. ggml then stores code 0, and so does `| 0`.
function inverseOf(scale: number): number {
  return scale === 0 ? 0 : f32(1 / scale);
}

/** q4_0 and q5_0: the peak lands on the lowest level, so the scale has a sign. */
export const signedPeakRule: Rule = (values, { lowest }) => {
  const scale = f32(peakOf(values) / lowest);
  const inverse = inverseOf(scale);
  const ownersPosition = (value: number): number =>
    (f32(f32(value * inverse) + (0.5 - lowest)) | 0) + lowest;
  return { scale, offset: 0, ownersPosition };
};

/** q4_1 and q5_1: the least and the greatest value land on the lowest and the highest level. */
export const rangeRule: Rule = (values, { highest }) => {
  const low = values.reduce((least, value) => value < least ? value : least);
  const high = values.reduce((greatest, value) => value > greatest ? value : greatest);
  const scale = f32(f32(high - low) / highest);
  const inverse = inverseOf(scale);
  const ownersPosition = (value: number): number => f32(f32(f32(value - low) * inverse) + 0.5) | 0;
  return { scale, offset: low, ownersPosition };
};

/** q8_0: the largest magnitude lands on the highest level, and ties round away from zero. */
export const magnitudeRule: Rule = (values, { highest }) => {
  const scale = f32(Math.abs(peakOf(values)) / highest);
  const inverse = inverseOf(scale);
  const ownersPosition = (value: number): number =>
    Math.sign(value) * Math.round(Math.abs(f32(value * inverse))) | 0;
  return { scale, offset: 0, ownersPosition };
};
