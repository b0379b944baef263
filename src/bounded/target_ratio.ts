// Finds the tightest absolute bound under which a field has a given ratio.

import type { Range } from "./bound.ts";
import type { StreamBytes } from "./encoder.ts";
import type { BoundedInput } from "./input.ts";

/** About how many streams a search makes. */
export const USUAL_TRIALS = 8;
/** The search ends at a bound that is within this factor of one that fails. */
const PRECISION = 1.01;
/** Tuned: a typical field takes one bit a value under its range over two to this power. */
const ONE_BIT_OCTAVES = 7;

/** A bound, and its stream. */
interface Trial {
  abs: number;
  bytes: StreamBytes;
  /** By about how many octaves the bound is too tight. It is negative if there is room to spare. */
  shortfall: number;
}

/** Throws unless `ratio` can be a target. */
export function checkRatio(ratio: unknown): void {
  if (typeof ratio !== "number") {
    throw new TypeError(`Cannot compress: ratio must be a number, not ${JSON.stringify(ratio)}`);
  }
  if (!(ratio >= 1 && ratio < Infinity)) {
    throw new RangeError(`Cannot compress: ratio must be a finite number, 1 or more, not ${ratio}`);
  }
}

/** The stream that `encode` makes under the tightest bound that meets `ratio`: 0 if lossless does. */
export async function streamAtRatio(
  ratio: number,
  { count, type }: BoundedInput,
  { min, max }: Range,
  encode: (abs: number) => Promise<StreamBytes>,
): Promise<StreamBytes> {
  const rawBytes = count * type.bytes;
  const meets = ({ bytes }: Trial): boolean => rawBytes / bytes.byteLength >= ratio;
  const wanted = octavesFor(8 * type.bytes / ratio);
  async function attempt(abs: number): Promise<Trial> {
    const bytes = await encode(abs);
    return { abs, bytes, shortfall: octavesFor(8 * bytes.byteLength / count) - wanted };
  }

  const lossless = await attempt(0);
  if (meets(lossless)) return lossless.bytes;
  // Under a looser bound than the range, nothing of the field would be left.
  const loosest = Math.min(Math.max(max - min, 0), Number.MAX_VALUE);
  const within = (abs: number): number =>
    Math.min(Math.max(rounded(abs), Number.MIN_VALUE), loosest);

  // Ever longer strides find a bound that fails and one that meets the ratio.
  let [fails, passes]: (Trial | undefined)[] = [];
  let highest = rawBytes / lossless.bytes.byteLength;
  for (
    let abs = within(loosest * 2 ** -(wanted + ONE_BIT_OCTAVES)), reach = 1;
    !fails || !passes;
    reach *= 2
  ) {
    const trial = await attempt(abs);
    if (meets(trial)) passes = trial;
    else fails = trial;
    highest = Math.max(highest, rawBytes / trial.bytes.byteLength);
    if (!passes && abs === loosest) throw unreachable(ratio, highest);
    if (!fails && abs === Number.MIN_VALUE) return trial.bytes;
    const octaves = reach * Math.min(Math.max(Math.abs(trial.shortfall), 0.05), 64);
    abs = within(abs * 2 ** (meets(trial) ? -octaves : octaves));
  }

  // Interpolation closes in on it, and halving takes over wherever that gains too little.
  for (let before = Infinity; passes.abs > PRECISION * fails.abs;) {
    const width = Math.log2(passes.abs) - Math.log2(fails.abs);
    const share = width > before / 2
      ? 0.5
      : fails.shortfall / (fails.shortfall - passes.shortfall) || 0;
    const margin = Math.min(0.9 * Math.log2(PRECISION), width / 2);
    const abs = rounded(
      2 ** (Math.log2(fails.abs) + Math.min(Math.max(share * width, margin), width - margin)),
    );
    if (abs <= fails.abs || abs >= passes.abs) break;
    const trial = await attempt(abs);
    if (meets(trial)) passes = trial;
    else fails = trial;
    before = share === 0.5 ? Infinity : width;
  }
  return passes.bytes;
}

/**
 * A measure of size that falls by about one when the bound doubles: the `bits` of a value where
 * they are many, and their logarithm where they are few.
 */
function octavesFor(bits: number): number {
  return bits + Math.log2(1 - 2 ** -bits);
}

/** A bound that is short to write down. */
function rounded(abs: number): number {
  return Number(abs.toPrecision(4));
}

function unreachable(ratio: number, highest: number): RangeError {
  return new RangeError(
    `Cannot compress: no bound within the field's range gives a ratio of ${ratio}. ` +
      `The highest found is ${Math.floor(100 * highest) / 100}`,
  );
}
