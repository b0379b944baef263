// The values that a codebook is fitted to: scaled as `quantize` would scale them, thinned to a
// weighted sample if there are very many, and sorted.

import { runs } from "../../base/integers.ts";
import { lengthOf } from "../../base/arrays.ts";
import type { FloatArray } from "../../tensors/types.ts";

/** Distinct f32 values in ascending order, each with a positive weight. */
export interface Distribution {
  values: Float32Array;
  weights: Float64Array;
}

/** How to look at the data. */
export interface Weighing {
  /** Divide each run of this many values by its absolute maximum. Runs of zeros are left out. */
  blockSize?: number;
  /** How much a value counts, given that maximum. */
  weightOf(blockScale: number): number;
}

/** Up to this many values are all kept. A sample of this size costs 256 levels about 0.01 dB. */
const SAMPLE_SIZE = 2 ** 21;
/** About how many values at each end are kept however many there are, so that no outlier is lost. */
const TAIL_SIZE = 2 ** 17;
/** How many values are drawn to find where those ends begin. */
const PILOT_SIZE = 2 ** 16;

/** The distribution of finite `data`. Equal inputs give equal samples. */
export function distributionOf(data: FloatArray, { blockSize, weightOf }: Weighing): Distribution {
  const count = lengthOf(data);
  const size = blockSize ?? count;
  const scales = blockSize ? absoluteMaxima(data, blockSize) : Float64Array.of(1);
  const meanWeight = scales.reduce((sum, scale) => sum + weightOf(scale), 0) / scales.length;
  const random = randomStream();
  const rate = SAMPLE_SIZE / count;
  const [low, high] = rate >= 1 ? [0, 0] : tailThresholds(count, () => {
    const i = Math.floor(random() * count);
    return Math.fround(data[i] / scales[Math.floor(i / size)]) || 0;
  });

  const values: number[] = [];
  const weights: number[] = [];
  for (const [start, length] of runs(count, size)) {
    const scale = scales[start / size];
    if (scale === 0) continue;
    const weight = weightOf(scale);
    // Heavy blocks are drawn more often, and whatever is drawn stands in for what is not.
    const chance = Math.min(1, rate * Math.max(1, weight / meanWeight));
    for (let i = start; i < start + length; i++) {
      const value = Math.fround(data[i] / scale);
      const inTail = value < low || value > high;
      if (!inTail && random() >= chance) continue;
      values.push(value);
      weights.push(inTail ? weight : weight / chance);
    }
  }
  return sortAndPool(values, weights);
}

function absoluteMaxima(data: FloatArray, blockSize: number): Float64Array {
  return Float64Array.from(runs(lengthOf(data), blockSize), ([start, length]) => {
    let largest = 0;
    for (let i = start; i < start + length; i++) largest = Math.max(largest, Math.abs(data[i]));
    return Math.fround(largest);
  });
}

/** The values beyond which about `TAIL_SIZE` of `count` lie, on either side. */
function tailThresholds(count: number, draw: () => number): [low: number, high: number] {
  const pilot = Float64Array.from({ length: PILOT_SIZE }, draw).sort();
  const beyond = Math.floor(PILOT_SIZE * TAIL_SIZE / count);
  return [pilot[beyond], pilot[PILOT_SIZE - 1 - beyond]];
}

/** Sorts by value, and adds up the weights of equal values. */
function sortAndPool(values: number[], weights: number[]): Distribution {
  // An f32 leaves the low 29 bits of an f64 empty. They carry its index through the native sort.
  const indexMask = 2 ** 29 - 1;
  const keys = new Float64Array(values);
  const words = new Uint32Array(keys.buffer);
  for (let i = 0; i < keys.length; i++) words[2 * i] |= i;
  keys.sort();

  const pooled = { values: new Float32Array(keys.length), weights: new Float64Array(keys.length) };
  let last = -1;
  for (let i = 0; i < keys.length; i++) {
    const source = words[2 * i] & indexMask;
    if (values[source] !== pooled.values[last]) pooled.values[++last] = values[source] || 0;
    pooled.weights[last] += weights[source];
  }
  return {
    values: pooled.values.subarray(0, last + 1),
    weights: pooled.weights.subarray(0, last + 1),
  };
}

/** A fixed stream of numbers in (0, 1), from Marsaglia's 32-bit xorshift. */
function randomStream(): () => number {
  let state = 0x2545f491;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}
