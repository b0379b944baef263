// Takes arrays through a grid on the CPU. Indexes are held in limbs of 32 bits: one for f16 and
// f32, and two for f64, where index = low + high·2³² with both signed. The coders see only limbs.

import type { FloatType } from "../tensors/float_types.ts";
import type { FloatArray } from "../tensors/types.ts";
import { type ClampedCell, type Grid, HOLE_KINDS } from "./grid.ts";

/** Doubles do the arithmetic of the even cells exactly up to this many units, and far faster. */
const QUICK_UNITS = 2 ** 30;

/** How many limbs hold an index of a field of `type`. */
export function limbCount(type: FloatType): number {
  return Math.ceil(type.bytes / 4);
}

/** The indexes of `values`. */
export function toLimbs(grid: Grid, values: FloatArray): Int32Array[] {
  const limbs = Array.from({ length: limbCount(grid.type) }, () => new Int32Array(values.length));
  const [low, high] = limbs;
  const patterns = grid.type.patterns(values);
  const { unit, step, end, fillValue } = quickZone(grid);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    const magnitude = Math.abs(value);
    if (magnitude < end && value !== fillValue) {
      const cell = Math.floor((Math.floor(magnitude / unit) + step / 2) / step);
      low[i] = value < 0 ? -cell : cell;
    } else {
      const index = grid.index(patterns.get(i));
      low[i] = Number(BigInt.asIntN(32, index));
      if (high) high[i] = highLimbOf(index);
    }
  }
  return limbs;
}

/** What the high limb holds of an index. */
export function highLimbOf(index: bigint): number {
  return Number(BigInt.asIntN(32, (index + 0x8000_0000n) >> 32n));
}

/** Fills `values` from their indexes. */
export function fromLimbs(grid: Grid, [low, high]: Int32Array[], values: FloatArray): void {
  const patterns = grid.type.patterns(values);
  const { unit, step, end, fillValue } = quickZone(grid);
  for (let i = 0; i < values.length; i++) {
    const value = low[i] * step * unit;
    if (Math.abs(value) < end && value !== fillValue && !high?.[i]) values[i] = value;
    else {
      const index = BigInt.asIntN(64, BigInt(low[i]) + (BigInt(high?.[i] ?? 0) << 32n));
      patterns.set(i, grid.value(index));
    }
  }
  for (const cell of grid.clampedCells) clampCell(grid, cell, [low, high], values);
}

function clampCell(
  { type }: Grid,
  { index, bits }: ClampedCell,
  [low, high]: Int32Array[],
  values: FloatArray,
): void {
  const [ownLow, ownHigh] = [Number(BigInt.asIntN(32, index)), highLimbOf(index)];
  const value = type.valueOf(bits);
  for (let i = 0; i < values.length; i++) {
    if (low[i] === ownLow && (!high || high[i] === ownHigh)) values[i] = value;
  }
}

/** Which kind of hole a limb's `index` is, counting from 1, or 0 if it is none. */
export function holeKind(index: number, firstHole: number): number {
  const kind = (index - firstHole) >>> 0;
  return kind < HOLE_KINDS ? kind + 1 : 0;
}

/** Folds 0, −1, 1, −2, … to 0, 1, 2, 3, … */
export function zigzag(value: number): number {
  return (value << 1 ^ value >> 31) >>> 0;
}

/** Undoes {@link zigzag}. */
export function unzigzag(folded: number): number {
  return folded >>> 1 ^ -(folded & 1);
}

/** The magnitudes, up to `end`, that need no BigInt. */
function quickZone(grid: Grid): { unit: number; step: number; end: number; fillValue?: number } {
  const { unit, type, evenEnd, spec: { fillValue } } = grid;
  const end = Math.min(type.valueOf(evenEnd), type.largest, QUICK_UNITS * unit);
  return { unit, step: Number(grid.step), end, fillValue };
}
