// Tables of levels, by code: bitsandbytes', and the small floats.

import { f8_e4m3, f8_e5m2 } from "../fp8.ts";
import type { FloatTraits } from "../traits.ts";

const f32 = Math.fround;

/** Quantiles of the normal distribution, scaled to [−1, 1], with an exact zero. */
// deno-fmt-ignore
export const NF4: readonly number[] = [
  -1, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453,
  -0.28444138169288635, -0.18477343022823334, -0.09105003625154495, 0,
  0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224,
  0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1,
];

/** A sign bit and eight magnitudes. These are not MXFP4's. */
export const FP4: readonly number[] = [1, -1].flatMap((sign) =>
  [0, 0.0625, 8, 12, 4, 6, 2, 3].map((twelfths) => f32(sign * twelfths / 12) + 0)
);

/** The centres of `count` equal parts of [0.1, 1], rounded at each step as PyTorch rounds them. */
function centres(count: number): number[] {
  const step = f32(f32(1 - f32(0.1)) / count);
  const edge = (k: number): number =>
    f32(k < (count + 1) >> 1 ? f32(0.1) + step * k : 1 - step * (count - k));
  return Array.from({ length: count }, (_, k) => f32(edge(k) + edge(k + 1)) / 2);
}

/** Zero, one, and seven decades of either sign, each with twice the levels of the one below. */
export const DYNAMIC: readonly number[] = [0, 1, 2, 3, 4, 5, 6]
  .flatMap((decade) => centres(2 ** decade).map((centre) => f32(f32(10 ** (decade - 6)) * centre)))
  .flatMap((level) => [level, -level])
  .concat(0, 1)
  .sort((a, b) => a - b);

function everyValueOf({ decode }: FloatTraits): Float32Array {
  const values = new Float32Array(256);
  decode(Uint8Array.from(values.keys()), values);
  return values;
}

/** The Open Compute Project's floats, named by their bits of exponent and of fraction. */
export const SMALL_FLOATS: Readonly<Record<string, ArrayLike<number>>> = {
  e2m1: [1, -1].flatMap((sign) => [0, 0.5, 1, 1.5, 2, 3, 4, 6].map((value) => sign * value)),
  e4m3: everyValueOf(f8_e4m3),
  e5m2: everyValueOf(f8_e5m2),
};
