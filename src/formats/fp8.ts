// The two 8-bit floats of the Open Compute Project: a sign, then exponent and fraction, with no scale.

import { floatFormat } from "./floats.ts";
import { roundEven } from "./levels.ts";
import type { FloatTraits } from "./traits.ts";

/** The magnitudes of an 8-bit float, whose codes are its low seven bits. */
export interface Minifloat {
  /** The value of a code, were it neither an infinity nor NaN. */
  magnitudeOf(code: number): number;
  /** The code nearest to a magnitude, with ties to even. It is at most 127, which is NaN. */
  codeOf(magnitude: number): number;
}

function minifloat(fractionBits: number): Minifloat {
  const perBinade = 2 ** fractionBits;
  const leastNormal = 2 ** (2 - 2 ** (6 - fractionBits));
  const spacingIn = (binade: number): number => leastNormal * (1 << binade) / perBinade;
  return {
    magnitudeOf(code) {
      const binade = Math.max((code >> fractionBits) - 1, 0); // The subnormals share the first.
      return (code - binade * perBinade) * spacingIn(binade);
    },
    codeOf(magnitude) {
      if (!(magnitude < leastNormal * 2 ** 31)) return 127;
      const binade = 31 - Math.clz32(magnitude / leastNormal | 1);
      return Math.min(binade * perBinade + roundEven(magnitude / spacingIn(binade)), 127);
    },
  };
}

/** Four bits of exponent and three of fraction. */
export const E4M3: Minifloat = minifloat(3);

/** `notFinite` has the values of the highest codes. */
function fp8(name: string, kind: Minifloat, notFinite: number[], ggmlType?: number): FloatTraits {
  const magnitudes = Float32Array.from({ length: 128 }, (_, code) => kind.magnitudeOf(code));
  magnitudes.set(notFinite, 128 - notFinite.length);
  const values = Float32Array.of(...magnitudes, ...magnitudes.map((magnitude) => -magnitude));
  return floatFormat({
    name,
    ggmlType,
    valueBytes: 1,
    get: (view, at) => values[view.getUint8(at)],
    set: (view, at, value) =>
      view.setUint8(at, kind.codeOf(Math.abs(value)) | (value < 0 || 1 / value < 0 ? 128 : 0)),
  });
}

/** PyTorch's `float8_e4m3fn`. It reaches 448, and has no infinity. */
export const f8_e4m3: FloatTraits = fp8("f8_e4m3", E4M3, [NaN], 43);

/** The upper half of an f16. It reaches 57,344. ggml does not have it. */
export const f8_e5m2: FloatTraits = fp8("f8_e5m2", minifloat(2), [Infinity, NaN, NaN, NaN]);
