// What the "small" coder knows about one limb of a field, and how a header stores it.

import { type BitReader, type BitWriter, Malformed } from "../bits.ts";
import { MOST_PREDICTORS, type Predictor, WEIGHT_BITS } from "./predictors.ts";
import { listTaps, TAPS } from "./stencil.ts";

/** The symbols that a context can code. */
export const TOKENS = 64;
/** Contexts below this code residuals; the rest say whether a value is a hole. */
export const RESIDUAL_CONTEXTS = 94;
/** How many contexts there are. */
export const CONTEXTS = RESIDUAL_CONTEXTS + 48;
/** The frequencies of a context add up to two to this power. */
export const FREQUENCY_BITS = 15;

/** The predictors of a limb, and how often each token follows each context. */
export interface LimbModel {
  predictors: Predictor[];
  /**
   * By context, then token, the cube root of its count. That fits a byte, and is precise enough.
   */
  roots: Uint8Array;
}

const HIGHEST_ROOT = 255;

/** The roots for the counts of all tokens. If no value is a hole, the hole contexts get none. */
export function toRoots(counts: Float64Array): Uint8Array {
  const roots = new Uint8Array(CONTEXTS * TOKENS);
  const holes = counts.subarray(RESIDUAL_CONTEXTS * TOKENS).some((count, i) => count && i % TOKENS);
  for (let context = 0; context < (holes ? CONTEXTS : RESIDUAL_CONTEXTS); context++) {
    const row = rowOf(counts, context);
    const scale = Math.min(HIGHEST_ROOT ** 3 / Math.max(...row), 1);
    rowOf(roots, context).set(
      row.map((count) => count && Math.max(Math.round(Math.cbrt(count * scale)), 1)),
    );
  }
  return roots;
}

/** Whether each value starts with a token that says if it is a hole. */
export function hasHoles({ roots }: LimbModel): boolean {
  return roots.subarray(RESIDUAL_CONTEXTS * TOKENS).some((root) => root > 0);
}

/** By context, then token, its interval: the start in the low 16 bits, and the size in the high. */
export function intervalsOf({ roots }: LimbModel): Uint32Array {
  const intervals = new Uint32Array(CONTEXTS * TOKENS);
  for (let context = 0; context < CONTEXTS; context++) {
    if (rowOf(roots, context).every((root) => root === 0)) {
      intervals[context * TOKENS] = 2 ** FREQUENCY_BITS << 16;
      intervals.fill(2 ** FREQUENCY_BITS, context * TOKENS + 1, (context + 1) * TOKENS);
      continue;
    }
    const weights = Array.from(rowOf(roots, context), (root) => root * root * root);
    const total = weights.reduce((sum, weight) => sum + weight);
    const spare = 2 ** FREQUENCY_BITS - weights.filter((weight) => weight > 0).length;
    const frequencies = weights.map((weight) => weight && 1 + Math.floor(weight * spare / total));
    const left = frequencies.reduce((rest, frequency) => rest - frequency, 2 ** FREQUENCY_BITS);
    frequencies[weights.indexOf(Math.max(...weights))] += left;
    let start = 0;
    frequencies.forEach((frequency, token) => {
      intervals[context * TOKENS + token] = start | frequency << 16;
      start += frequency;
    });
  }
  return intervals;
}

/** The order of the code for a weight. */
const WEIGHT_ORDER = 10;

/** Appends a model to a header. */
export function writeModel(writer: BitWriter, { predictors, roots }: LimbModel): void {
  writer.natural(predictors.length);
  for (const { taps, weights } of predictors) {
    writer.bits(taps, TAPS);
    for (const tap of listTaps(taps).slice(1)) writer.integer(weights[tap], WEIGHT_ORDER);
  }
  for (let context = 0; context < CONTEXTS; context++) {
    const row = rowOf(roots, context);
    const used = row.findLastIndex((root) => root > 0) + 1;
    writer.natural(used);
    for (let token = 0; token < used; token++) {
      const before = row[token - 1] ?? 0;
      writer.integer(row[token] - before, rootOrder(before));
    }
  }
}

/** Reads what {@link writeModel} wrote. */
export function readModel(reader: BitReader): LimbModel {
  const length = reader.within("the number of predictors", 0, MOST_PREDICTORS);
  const predictors = Array.from({ length }, (): Predictor => {
    const taps = reader.bits(TAPS);
    if (taps === 0) throw new Malformed("a predictor has no neighbours");
    const [first, ...others] = listTaps(taps);
    const weights = new Int32Array(TAPS);
    for (const tap of others) weights[tap] = reader.integer(WEIGHT_ORDER);
    weights[first] = 2 ** WEIGHT_BITS - weights.reduce((sum, weight) => sum + weight);
    return { taps, weights };
  });
  const roots = new Uint8Array(CONTEXTS * TOKENS);
  for (let context = 0; context < CONTEXTS; context++) {
    const row = rowOf(roots, context);
    const used = reader.within("the number of tokens", 0, TOKENS);
    for (let token = 0; token < used; token++) {
      const before = row[token - 1] ?? 0;
      row[token] = before + reader.integer(rootOrder(before));
    }
  }
  return { predictors, roots };
}

/** High roots change by more from one token to the next. */
function rootOrder(before: number): number {
  return 32 - Math.clz32(before >> 2);
}

function rowOf<T extends Uint8Array | Float64Array>(table: T, context: number): T {
  return table.subarray(context * TOKENS, (context + 1) * TOKENS) as T;
}
