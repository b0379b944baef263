// Counts values into bins, so that a chart carries the counts and not the values.

const BINS = 101;

/** The centre of each bin from `low` to `high`, and its percentage of all `values`. */
export function histogram(
  values: Float64Array,
  low: number,
  high: number,
): { x: number[]; y: number[] } {
  const width = (high - low) / BINS;
  const counts = new Array<number>(BINS).fill(0);
  for (const value of values) {
    if (value >= low && value <= high) {
      counts[Math.min(Math.floor((value - low) / width), BINS - 1)]++;
    }
  }
  return {
    x: counts.map((_, bin) => low + (bin + 0.5) * width),
    y: counts.map((count) => 100 * count / values.length),
  };
}
