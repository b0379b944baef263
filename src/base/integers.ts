// Integer arithmetic for sizes and counts.

/** How many runs of `size` cover `count`. */
export function ceilDiv(count: number, size: number): number {
  return Math.ceil(count / size);
}

/** The least multiple of `step` that is at least `count`. */
export function roundUp(count: number, step: number): number {
  return ceilDiv(count, step) * step;
}

/** The greatest multiple of `step` that is at most `count`. */
export function roundDown(count: number, step: number): number {
  return Math.floor(count / step) * step;
}

/** The least power of two that is at least `count`. */
export function ceilPowerOfTwo(count: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(count, 1)));
}

/** The greatest common divisor. */
export function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}

/** Cuts `total` into runs of at most `size`, each as `[start, length]`. */
export function* runs(total: number, size: number): Generator<[start: number, length: number]> {
  for (let start = 0; start < total; start += size) yield [start, Math.min(size, total - start)];
}
