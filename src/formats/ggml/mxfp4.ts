// mxfp4: value = 2^(exponent − 128)·table[code], the table being twice the E2M1 floats.
// 32 values in 17 bytes, 4.25 bits each.

import type { BlockTraits } from "../traits.ts";
import { clamp, type Levels, tableLevels } from "../levels.ts";
import { MARGIN, peakOf } from "../scale_math.ts";
import { bitField, blockwise, NO_OFFSET, striped } from "./block.ts";
import { errorOf } from "./search.ts";

/** Twice the 4-bit floats, by their bits. */
export const DOUBLED_E2M1: Levels = tableLevels([
  0,
  1,
  2,
  3,
  4,
  6,
  8,
  12,
  0,
  -1,
  -2,
  -3,
  -4,
  -6,
  -8,
  -12,
]);

const HIGHEST_EXPONENT = 252; // Above it, the highest level is no finite f32.

const scaleOf = (exponent: number): number => 2 ** (exponent - 128);

export const mxfp4: BlockTraits = blockwise({
  name: "mxfp4",
  family: "ggml-table",
  ggmlType: 39,
  blockSize: 32,
  blockBytes: 17,
  groupSize: 32,
  hasOffset: false,
  levels: DOUBLED_E2M1,
  codes: bitField(32, (i) => [striped(1, 16, 4, i)]),
  scalingOf: (block) => ({ scale: scaleOf(block.getUint8(0)), offset: NO_OFFSET }),
  // ggml puts the peak between 8 and 16. One exponent up or down is sometimes better.
  chooseScales(values, block, { importance }) {
    const usual = Math.floor(Math.log2(Math.abs(peakOf(values)))) + 125;
    let best = { exponent: 0, error: Infinity };
    for (const step of [0, 1, -1]) {
      const exponent = clamp(usual + step, 0, HIGHEST_EXPONENT);
      const error = errorOf({ values, importance, levels: DOUBLED_E2M1 }, scaleOf(exponent), 0);
      if (error < MARGIN * best.error) best = { exponent, error };
    }
    block.setUint8(0, best.exponent);
  },
});
