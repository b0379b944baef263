// The levels that a format's codes stand for, before any scale.
// shaders/common/integer_levels.wgsl and table_levels.wgsl are its twins.

import { ceilPowerOfTwo } from "../base/integers.ts";
import type { Constants } from "../gpu/wgsl.ts";
import { Lattice } from "./lattice/lattice.ts";

/** A set of levels, each with its code. */
export interface Levels {
  readonly lowest: number;
  readonly highest: number;
  /** Among integers, the code of level 0. */
  readonly zeroCode: number;
  /** For levels other than consecutive integers: the four arrays of table_levels.wgsl's `Table`. */
  readonly table?: Float32Array;
  levelOf(code: number): number;
  /** The level nearest to `value`. */
  nearest(value: number): number;
  /** The code of the level nearest to `value`. */
  codeOf(value: number): number;
  /** The code of one of the two levels around `value`, unbiased if `noise` is uniform in (0, 1). */
  randomCodeOf(value: number, noise: number): number;
}

const f32 = Math.fround;

/** Rounds a small number to the nearest integer, and ties to even, as WGSL's `round` does. */
export function roundEven(value: number): number {
  const SHIFT = 1.5 * 2 ** 52; // Doubles of this size are 1 apart, so adding it rounds.
  return value + SHIFT - SHIFT;
}

/** `value`, held within `[low, high]`. */
export function clamp(value: number, low: number, high: number): number {
  return value < low ? low : value > high ? high : value;
}

/** The integers from `lowest` to `highest`. A code is `level + zeroCode`, modulo 256. */
export function integerLevels(lowest: number, highest: number, zeroCode: number = -lowest): Levels {
  const nearest = (value: number): number => roundEven(clamp(value, lowest, highest));
  return {
    lowest,
    highest,
    zeroCode,
    levelOf: (code) => lowest < 0 ? code - zeroCode << 24 >> 24 : code - zeroCode,
    nearest,
    codeOf: (value) => nearest(value) + zeroCode & 255,
    randomCodeOf(value, noise) {
      const below = Math.floor(clamp(value, lowest, highest));
      const level = noise < f32(value - below) ? below + 1 : below;
      return Math.min(level, highest) + zeroCode & 255;
    },
  };
}

/** The greatest f32 that is at most `value`, so that comparing an f32 with either is the same. */
function floorToFloat(value: number): number {
  const float = Float32Array.of(value);
  if (float[0] > value) new Int32Array(float.buffer)[0] += value > 0 ? -1 : 1;
  return float[0];
}

/**
 * The levels `values[code]`, in any order. Of equal levels the first is chosen, and at a tie the
 * lower. `roundBound` turns the point halfway between two levels into an f32.
 */
export function tableLevels(
  values: ArrayLike<number>,
  roundBound: (midpoint: number) => number = floorToFloat,
): Levels {
  const size = ceilPowerOfTwo(values.length);
  const table = new Float32Array(4 * size);
  const [byCode, sorted, bounds, codes] = [0, 1, 2, 3]
    .map((part) => table.subarray(part * size, (part + 1) * size));
  byCode.set(values);
  const distinct = [...new Set(byCode.subarray(0, values.length))].sort((a, b) => a - b);
  const last = distinct.length - 1;
  for (let rank = 0; rank < size; rank++) {
    sorted[rank] = distinct[Math.min(rank, last)];
    codes[rank] = byCode.indexOf(sorted[rank]);
    // Past the last level any bound will do, since the ranks there all mean that level.
    bounds[rank] = roundBound((sorted[rank] + distinct[Math.min(rank + 1, last)]) / 2);
  }
  const rankOf = (value: number): number => {
    let rank = 0;
    for (let step = size >> 1; step > 0; step >>= 1) {
      rank += step * Number(value > bounds[rank + step - 1]); // A branch would be mispredicted.
    }
    return rank;
  };
  return {
    lowest: distinct[0],
    highest: distinct[last],
    zeroCode: 0,
    table,
    levelOf: (code) => byCode[code],
    nearest: (value) => sorted[rankOf(value)],
    codeOf: (value) => codes[rankOf(value)],
    randomCodeOf(value, noise) {
      const near = rankOf(value);
      const other = clamp(value < sorted[near] ? near - 1 : near + 1, 0, size - 1);
      const gap = Math.abs(f32(sorted[other] - sorted[near]));
      return codes[f32(noise * gap) < Math.abs(f32(value - sorted[near])) ? other : near];
    },
  };
}

/** The file in shaders/ for these levels, or for none, and the constants that it needs. */
export function levelsInWgsl(levels?: Levels | Lattice): { file: string; constants: Constants } {
  if (!levels) return { file: "common/no_levels", constants: {} };
  if (levels instanceof Lattice) {
    return { file: "common/lattice_levels", constants: levels.constants };
  }
  const { table, zeroCode, lowest, highest } = levels;
  if (table) {
    return { file: "common/table_levels", constants: { TABLE_BITS: Math.log2(table.length / 4) } };
  }
  const constants = { ZERO_CODE: zeroCode, LOWEST: `${lowest}f`, HIGHEST: `${highest}f` };
  return { file: "common/integer_levels", constants };
}

/** The workgroup memory to set aside for decoding these levels. Any but a lattice have at most 256. */
export function tableBytesOf(levels?: Levels | Lattice): number {
  return levels instanceof Lattice ? levels.table.byteLength : 1024;
}
