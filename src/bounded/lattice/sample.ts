// The values of a field that its lattice is found from.

import { F32, type FloatType } from "../../tensors/float_types.ts";
import type { FieldValues } from "../backend.ts";
import type { BoundedInput } from "../input.ts";
import { spread } from "../spread.ts";

/** Enough pairs for two values to be neighbours on a lattice of a million points. */
const PAIRS = 2048;
/** Fewer values than this may lie on a lattice by chance. */
export const FEWEST_VALUES = 16;
/** A value is common if it has more than this share of a sample. */
const COMMON = 1 / 32;
/** The share of a field's values that a complete sample may miss. */
const RARE = 1 / 128;

/** Some valid values of a field. */
export interface Sample {
  /** The narrowest of f32 and the field's type that holds them all. */
  type: FloatType;
  /** One that lies far from the rest, as a fill that nobody declared does. */
  outsider?: number;
  /** Each of the others once, rising. */
  distinct: Float64Array;
  /** The distances between those, rising. */
  gaps: Float64Array;
  /** Whether they repeat so often that the field has hardly any others. */
  complete: boolean;
  /** The one that is commonest, if it is common. */
  common?: number;
  /** The distances other than zero between values that follow each other in the field, rising. */
  differences: Float64Array;
}

/** Pairs of values from all over a field. */
export async function sampleOf(
  { type, count, fillValue }: BoundedInput,
  values: FieldValues,
): Promise<Sample> {
  const pairs = Math.floor(count / 2);
  const firsts = spread(Math.min(PAIRS, pairs), pairs);
  const positions = new Uint32Array(2 * firsts.length).map((_, i) => 2 * firsts[i >> 1] + i % 2);
  const picked = new Float64Array(await values.pick(positions));
  const valid: number[] = [], differences: number[] = [];
  for (let i = 0; i < picked.length; i++) {
    if (!Number.isFinite(picked[i]) || picked[i] === fillValue) picked[i] = NaN;
    else valid.push(picked[i] + 0);
    const difference = i % 2 ? Math.abs(picked[i] - picked[i - 1]) : 0;
    if (difference > 0) differences.push(difference);
  }
  const { distinct: all, common, complete } = tally(new Float64Array(valid).sort());
  const outsider = farOutsider(all);
  const distinct = all.subarray(
    Number(outsider === all[0]),
    outsider === all.at(-1) ? -1 : undefined,
  );
  return {
    type: distinct.every((value) => Math.fround(value) === value) ? F32 : type,
    distinct,
    gaps: gapsOf(distinct).sort(),
    complete,
    common,
    outsider,
    differences: new Float64Array(differences).sort(),
  };
}

function tally(sorted: Float64Array): Pick<Sample, "distinct" | "common" | "complete"> {
  let common: number | undefined;
  let [most, singles, end] = [COMMON * sorted.length, 0, 0];
  for (let i = 0, start = 0; i < sorted.length; i++) {
    if (sorted[i] === sorted[i + 1]) continue;
    if (i === start) singles++;
    if (i + 1 - start > most) [common, most] = [sorted[i], i + 1 - start];
    sorted[end++] = sorted[i];
    start = i + 1;
  }
  // About as many of a field's values are missing from a sample as appear in it once.
  const complete = singles <= Math.min(end / 2, RARE * sorted.length);
  return { distinct: sorted.subarray(0, end), common, complete };
}

/** The least or the greatest value, if it is far from the others for their spread. */
function farOutsider(rising: Float64Array): number | undefined {
  if (rising.length < FEWEST_VALUES) return undefined;
  const [least, second, lastButOne, greatest] = [0, 1, -2, -1].map((i) => rising.at(i)!);
  const far = (lastButOne - second) / 2;
  return second - least > far ? least : greatest - lastButOne > far ? greatest : undefined;
}

function gapsOf(rising: Float64Array): Float64Array {
  return rising.subarray(1).map((value, i) => value - rising[i]);
}

/** The number that has this `share` of the `rising` ones below it. */
export function quantile(rising: Float64Array, share: number): number {
  return rising[Math.round(share * (rising.length - 1))];
}

/** The exponent field of `value` in `type`, which is 1 for subnormals too. */
export function binadeOf(type: FloatType, value: number): number {
  return Math.max(Number(type.bitsOf(Math.abs(value)) / type.smallestNormal), 1);
}

/** The distance between the floats at a sample's largest values, spikes aside. */
export function floatSpacing({ type, distinct }: Sample): number {
  const large = Math.max(-quantile(distinct, 0.02), quantile(distinct, 0.98));
  const start = BigInt(binadeOf(type, large)) * type.smallestNormal;
  return type.valueOf(start + 1n) - type.valueOf(start);
}

/** The widest distance between the values that a field like `sample` can have. */
export function ownStep(sample: Sample): number {
  return floatSpacing(sample) * 2 ** (sample.type.mantissaBits - significantBits(sample));
}

/** The bits of the mantissa that are in use. Rounding or a narrower type leaves the others zero. */
export function significantBits({ type, distinct }: Sample): number {
  const words = new Uint32Array(new type.array(distinct).buffer);
  const union = new Uint32Array(2);
  for (let i = 0; i < words.length; i++) union[i % (type.bytes / 4)] |= words[i];
  const lowestOne = (word: number): number => 31 - Math.clz32(word & -word);
  const zeros = union[0] ? lowestOne(union[0]) : union[1] ? 32 + lowestOne(union[1]) : 64;
  return Math.max(type.mantissaBits - zeros, 0);
}
