// The three rules by which ggml quantizes its plain formats, with every rounding as it does it.
// shaders/quantize/reference.wgsl is its twin.

import type { Levels } from "../levels.ts";
import { peakOf } from "../scale_math.ts";

/** A block's scale and offset, not yet rounded to f16, and its codes. */
export interface Rounded {
  scale: number;
  offset: number;
  codes: ArrayLike<number>;
}

/** A rule that needs no search. */
export type Rule = (values: Float32Array, levels: Levels) => Rounded;

const f32 = Math.fround;

// The inverse of a tiny scale overflows. ggml then stores code 0, and so does `| 0`.
function inverseOf(scale: number): number {
  return scale === 0 ? 0 : f32(1 / scale);
}

/** q4_0 and q5_0: the peak lands on the lowest level, so the scale has a sign. */
export const signedPeakRule: Rule = (values, { lowest, highest }) => {
  const scale = f32(peakOf(values) / lowest);
  const inverse = inverseOf(scale);
  const code = (value: number): number =>
    Math.min(f32(f32(value * inverse) + (0.5 - lowest)) | 0, highest - lowest);
  return { scale, offset: 0, codes: values.map(code) };
};

/** q4_1 and q5_1: the least and the greatest value land on the ends of the levels. */
export const rangeRule: Rule = (values, { highest }) => {
  const low = values.reduce((least, value) => value < least ? value : least);
  const high = values.reduce((greatest, value) => value > greatest ? value : greatest);
  const scale = f32(f32(high - low) / highest);
  const inverse = inverseOf(scale);
  const code = (value: number): number =>
    Math.min(f32(f32(f32(value - low) * inverse) + 0.5) | 0, highest);
  return { scale, offset: low, codes: values.map(code) };
};

/** q8_0: the largest magnitude lands on the highest level, and ties round away from zero. */
export const magnitudeRule: Rule = (values, { highest }) => {
  const scale = f32(Math.abs(peakOf(values)) / highest);
  const inverse = inverseOf(scale);
  const code = (value: number): number =>
    Math.sign(value) * Math.round(Math.abs(f32(value * inverse))) & 255;
  return { scale, offset: 0, codes: values.map(code) };
};
