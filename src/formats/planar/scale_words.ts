// In memory, on either back end, a block's scaling is one word: the scale as an f32, with any zero
// point in its lowest byte. Only f16 scales come with zero points, and they leave that byte free.
// A `scaled` block with a shift has that in a second word.

import type { PlanarScaling } from "../traits.ts";

const float = new Float32Array(1);
const bits = new Uint32Array(float.buffer);

/** The word for a scaling. */
export function wordOf({ scale, zero }: PlanarScaling): number {
  float[0] = scale;
  return (bits[0] | zero) >>> 0;
}

/** The scaling in a word. */
export function scalingOf(word: number, hasZeros: boolean): PlanarScaling {
  const zero = hasZeros ? word & 255 : 0;
  bits[0] = word - zero;
  return { scale: float[0], zero };
}

/** Words without zero points, from their scales. */
export function wordsOf(scales: ArrayLike<number>): Uint32Array {
  return new Uint32Array(new Float32Array(scales).buffer);
}

/** The scales in words without zero points, sharing their memory. */
export function scalesIn(words: Uint32Array): Float32Array {
  return new Float32Array(words.buffer, words.byteOffset, words.length);
}
