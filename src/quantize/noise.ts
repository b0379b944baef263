// The random numbers of stochastic rounding: a hash of position and seed, so that every back end
// and every way of splitting the work draws the same. shaders/quantize/noise.wgsl is its twin.

/** The finishing step of MurmurHash3. */
function scramble(input: number): number {
  let bits = Math.imul(input ^ input >>> 16, 0x85ebca6b);
  bits = Math.imul(bits ^ bits >>> 13, 0xc2b2ae35);
  return (bits ^ bits >>> 16) >>> 0;
}

/** A caller's seed as one well-mixed word. */
export function seedWord(seed: number): number {
  return scramble(seed ^ scramble(Math.floor(seed / 2 ** 32) + 1));
}

/** A number that is uniform in (0, 1). */
export function noiseAt(position: number, seed: number): number {
  return ((scramble(scramble(position ^ seed) + seed | 0) >>> 9) + 0.5) / 2 ** 23;
}
