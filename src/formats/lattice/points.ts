// The points of a lattice, from the compact form in points.generated.ts.

/** A few of all the vectors of `size` levels. */
export interface PointSet {
  readonly levels: readonly number[];
  readonly size: number;
  /**
   * In base 64, a bit for each vector that says whether it is a point. A vector's number has the
   * ranks of its levels as digits, the first of them lowest. ggml lists the points in that order.
   */
  readonly bitmap: string;
}

/** Each point, as the ranks of its levels. */
export function ranksOf({ levels, size, bitmap }: PointSet): number[][] {
  const bytes = Uint8Array.from(atob(bitmap), (char) => char.charCodeAt(0));
  const points = [];
  for (let number = 0; number < 8 * bytes.length; number++) {
    if ((bytes[number >> 3] >> number % 8 & 1) === 0) continue;
    const digit = (i: number): number => Math.floor(number / levels.length ** i) % levels.length;
    points.push(Array.from({ length: size }, (_, i) => digit(i)));
  }
  return points;
}
