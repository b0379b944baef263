// Summarizes two arrays on the CPU, in f64: the definition that the GPU's reduction follows.

import { runs } from "../../base/integers.ts";
import { lengthOf } from "../../base/arrays.ts";
import type { Task } from "../../base/progress.ts";
import type { FloatArray } from "../../tensors/types.ts";
import {
  absoluteError,
  merge,
  momentsOf,
  NO_PEAK,
  NOTHING,
  type Summary,
  type Sums,
} from "./summary.ts";

/** Short enough for a run to stay in cache, and for its sums to lose next to nothing. */
const RUN = 4096;
const VALUES_PER_CHECKPOINT = 256 * RUN;

/** Summarizes the pairs whose reference is finite and is not `fillValue`. */
export async function summarizeOnCpu(
  reference: FloatArray,
  approximation: FloatArray,
  fillValue: number,
  task: Task,
): Promise<Summary> {
  const scratch = Array.from({ length: 3 }, () => new Float64Array(RUN));
  const count = lengthOf(reference);
  let summary = NOTHING;
  for (const [start, length] of runs(count, RUN)) {
    const end = start + length;
    scratch[0].set(reference.subarray(start, end));
    scratch[1].set(approximation.subarray(start, end));
    summary = merge(summary, summarizeRun(scratch, start, length, fillValue));
    if (end % VALUES_PER_CHECKPOINT === 0 || end === count) {
      await task.checkpoint(end, count);
    }
  }
  return summary;
}

/** Summarizes the first `length` pairs of `xs` and `ys`, overwriting all three arrays. */
function summarizeRun(
  [xs, ys, errors]: Float64Array[],
  start: number,
  length: number,
  fillValue: number,
): Summary {
  let count = 0;
  let nonFinite = 0;
  let min = Infinity;
  let max = -Infinity;
  let absolute = NO_PEAK;
  let relative = NO_PEAK;
  for (let i = 0; i < length; i++) {
    const x = xs[i];
    const y = ys[i];
    if (!Number.isFinite(x) || x === fillValue) continue;
    if (!Number.isFinite(y)) nonFinite++;
    if (x < min) min = x;
    if (x > max) max = x;
    const distance = absoluteError(x, y);
    const ratio = distance / Math.abs(x);
    if (distance > absolute.value) absolute = { value: distance, index: start + i };
    if (x !== 0 && ratio > relative.value) relative = { value: ratio, index: start + i };
    xs[count] = x;
    ys[count] = y;
    errors[count++] = y - x;
  }
  if (count === 0) return NOTHING;

  const [reference, approximation, error] = [xs, ys, errors].map((array) => centre(array, count));
  let products = 0;
  let magnitudes = 0;
  for (let i = 0; i < count; i++) {
    products += xs[i] * ys[i];
    magnitudes += Math.abs(errors[i] + error.pivot);
  }
  const moments = momentsOf(count, { reference, approximation, error, products, magnitudes });
  return { count, nonFinite, min, max, absolute, relative, ...moments };
}

/** Scales the first `count` values to about 1 and takes off their mean, in place. */
function centre(values: Float64Array, count: number): Sums {
  let largest = 0;
  for (let i = 0; i < count; i++) {
    if (Math.abs(values[i]) > largest) largest = Math.abs(values[i]);
  }
  // A power of two with a finite reciprocal, so that scaling is exact.
  const unit = 2 ** Math.min(Math.max(Math.floor(Math.log2(largest)), -1022), 1022);
  const scale = 1 / unit;

  let total = 0;
  for (let i = 0; i < count; i++) total += values[i] * scale;
  const pivot = total / count;

  let sum = 0;
  let squares = 0;
  for (let i = 0; i < count; i++) {
    const offset = values[i] = values[i] * scale - pivot;
    sum += offset;
    squares += offset * offset;
  }
  return { unit, pivot, sum, squares };
}
