// Takes arrays through a grid on the CPU. Indexes are held in limbs of 32 bits: one for f16 and
// f32, and two for f64, where index = low + high·2³² with both signed. The coders see only limbs.

import { bytesOf, lengthOf } from "../base/arrays.ts";
import { runs } from "../base/integers.ts";
import type { FloatType } from "../tensors/float_types.ts";
import type { FloatArray } from "../tensors/types.ts";
import { callWasm, RUN } from "./cpu/wasm.ts";
import { type Grid, HOLE_KINDS } from "./grid.ts";

/** Doubles do the arithmetic of the even cells exactly up to this many units. */
const QUICK_UNITS = 2 ** 30;

/** How many limbs hold an index of a field of `type`. */
export function limbCount(type: FloatType): number {
  return Math.ceil(type.bytes / 4);
}

/** The indexes of `values`. */
export function toLimbs(grid: Grid, values: FloatArray): Int32Array[] {
  const count = lengthOf(values);
  const limbs = Array.from({ length: limbCount(grid.type) }, () => new Int32Array(count));
  const table = tableOf(grid);
  for (const [start, length] of runs(count, RUN)) {
    const args = [table, grid.type.bytes, values.subarray(start, start + length), length];
    const result = callWasm({ name: "toLimbs", args, room: 8 * length })!;
    limbs.forEach((limb, i) =>
      limb.set(new Int32Array(result.buffer, result.byteOffset + 4 * length * i, length), start)
    );
  }
  return limbs;
}

/** What the high limb holds of an index. */
export function highLimbOf(index: bigint): number {
  return Number(BigInt.asIntN(32, (index + 0x8000_0000n) >> 32n));
}

/** Fills `values` from their indexes. */
export function fromLimbs(grid: Grid, [low, high]: Int32Array[], values: FloatArray): void {
  const table = tableOf(grid);
  for (const [start, length] of runs(lengthOf(values), RUN)) {
    const limbs = [low, high].map((limb) => limb?.subarray(start, start + length) ?? 0);
    const args = [table, grid.type.bytes, ...limbs, length];
    const result = callWasm({ name: "fromLimbs", args, room: 8 * length })!;
    bytesOf(values.subarray(start)).set(result);
  }
}

/** Which kind of hole a limb's `index` is, counting from 1, or 0 if it is none. */
export function holeKind(index: number, firstHole: number): number {
  const kind = (index - firstHole) >>> 0;
  return kind < HOLE_KINDS ? kind + 1 : 0;
}

/** The struct `ShortCut` of wasm/grid.c. */
function shortCutOf({ type, unit, step, evenEnd, clampedCells, spec }: Grid): Float64Array {
  const exact = Math.min(type.valueOf(evenEnd), type.largest, QUICK_UNITS * unit);
  const valueEnd = 1 / unit < Infinity ? exact : 0;
  let lastCell = valueEnd > 0 ? Math.ceil(valueEnd / unit / Number(step)) - 1 : -1;
  let firstCell = -lastCell;
  for (const { index, bits } of clampedCells) {
    if (type.valueOf(bits) === spec.range!.min) firstCell = Math.max(firstCell, Number(index) + 1);
    if (type.valueOf(bits) === spec.range!.max) lastCell = Math.min(lastCell, Number(index) - 1);
  }
  const fill = spec.fillValue ?? NaN;
  return Float64Array.of(unit, 1 / unit, Number(step), fill, valueEnd, firstCell, lastCell);
}

/** The struct `Grid` of wasm/grid.c. */
function tableOf(grid: Grid): BigInt64Array {
  return BigInt64Array.from([
    ...new BigInt64Array(shortCutOf(grid).buffer),
    ...[grid.step, grid.unitShift, grid.evenEnd, grid.fillMask, grid.holeIndex],
    ...grid.holes.flatMap(({ bits, vacated }) => [bits, vacated]),
    ...[0, 1].flatMap((end) => {
      const { index = grid.holeIndex, bits = 0n } = grid.clampedCells[end] ?? {};
      return [index, bits];
    }),
    ...grid.segments.flatMap(({ start, index, width }) => [start, index, width]),
    ...[grid.type.sign, -1n, 1n],
  ]);
}
