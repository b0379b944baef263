// The neighbours that predict a value, and which of them lie inside its chunk.

import { type Triple, triple } from "../chunking.ts";

/** How many neighbours a stencil has. Each is a tap; a set of taps is a bit mask. */
export const TAPS = 24;
/** The first taps of a stencil, which also say how rough the field is and where its holes are. */
export const NEAR_TAPS = 6;

const ALL_TAPS = Array.from({ length: TAPS }, (_, tap) => tap);

const LINE = ALL_TAPS.map((tap): Triple => [0, 0, -1 - tap]);

// deno-fmt-ignore
const SURFACE: Triple[] = [
  [0, 0, -1], [0, -1, 0], [0, -1, 1], [0, -1, -1], [0, 0, -2], [0, -2, 0],
  [0, -1, -2], [0, -2, -1], [0, -2, 1], [0, -1, 2], [0, -2, -2], [0, -2, 2],
  [0, 0, -3], [0, -3, 0], [0, -1, -3], [0, -3, -1], [0, -3, 1], [0, -2, -3],
  [0, -2, 3], [0, -3, -2], [0, -3, 2], [0, 0, -4], [0, -4, 0], [0, -1, -4],
];

// deno-fmt-ignore
const VOLUME: Triple[] = [
  [0, 0, -1], [0, -1, 0], [0, -1, 1], [0, -1, -1], [-1, 0, 0], [-1, 1, 0],
  [-1, 0, -1], [-1, -1, 0], [-1, -1, -1], [0, 0, -2], [0, -2, 0], [-1, 0, 1],
  [-1, -1, 1], [0, -1, -2], [0, -2, -1], [0, -2, 1], [-1, 0, -2], [-1, -2, 0],
  [-2, 0, 0], [-2, 0, -1], [-2, -1, 0], [-2, -1, -1], [-1, 1, 1], [0, 0, -3],
];

/** The steps in z, y and x to each neighbour, nearest first, for a walk of `rank`. */
export function stencilOf(rank: number): readonly Triple[] {
  return [LINE, SURFACE, VOLUME][rank - 1];
}

/** For each axis and each position along it, the taps that stay within `extents` on that axis. */
export function tapsInside(stencil: readonly Triple[], extents: Triple): Int32Array[] {
  return extents.map((extent, axis) => {
    const inside = new Int32Array(extent).fill(2 ** TAPS - 1);
    for (const [tap, { [axis]: step }] of stencil.entries()) {
      const [start, end] = step < 0 ? [0, -step] : [extent - step, extent];
      for (let at = Math.max(start, 0); at < Math.min(end, extent); at++) inside[at] ^= 1 << tap;
    }
    return inside;
  });
}

/** The set of taps whose step passes `test`. */
export function tapsWhere(stencil: readonly Triple[], test: (step: Triple) => boolean): number {
  return stencil.reduce((taps, step, tap) => test(step) ? taps | 1 << tap : taps, 0);
}

/** The taps in a set. */
export function listTaps(taps: number): number[] {
  return ALL_TAPS.filter((tap) => taps >> tap & 1);
}

/** How far each tap lies from its value, in an array with the `strides` of z, y and x. */
export function tapOffsets(stencil: readonly Triple[], strides: Triple): Int32Array {
  return Int32Array.from(stencil, ([z, y, x]) => z * strides[0] + y * strides[1] + x * strides[2]);
}

/** Per-axis numbers of the view, in the order of a walk's z, y and x. */
export function along(axes: Triple, numbers: Triple): Triple {
  return triple((i) => numbers[axes[i]]);
}
