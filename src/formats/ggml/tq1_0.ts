// tq1_0: tq2_0's values, five to a byte. The byte is a fraction, whose digits in base 3 are the codes.
// 256 values in 54 bytes, 1.6875 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { blockwise, NO_OFFSET } from "./block.ts";
import { shrinkingScale } from "./shrinking.ts";

const levels = integerLevels(-1, 1);

/** Each value's byte, and the power of 3 that brings its digit first. Runs of bytes are striped. */
const PLACES = [[0, 32, 5], [32, 16, 5], [48, 4, 4]].flatMap(([start, lanes, digits]) =>
  Array.from({ length: lanes * digits }, (_, i) => ({
    byte: start + i % lanes,
    power: 3 ** Math.floor(i / lanes),
  }))
);

export const tq1_0: BlockTraits = blockwise({
  name: "tq1_0",
  family: "k-quant",
  ggmlType: 34,
  blockSize: 256,
  blockBytes: 54,
  groupSize: 32,
  hasOffset: false,
  levels,
  codes: {
    get: (block, i) => 3 * (block.getUint8(PLACES[i].byte) * PLACES[i].power & 255) >> 8,
    set(block, i, code) {
      const { byte, power } = PLACES[i];
      const digits = (243 * block.getUint8(byte) >> 8) + code * 81 / power;
      block.setUint8(byte, Math.ceil(256 * digits / 243));
    },
  },
  scalingOf: (block) => ({ scale: block.getFloat16(52, true), offset: NO_OFFSET }),
  chooseScales(values, block, { importance }) {
    block.setFloat16(52, shrinkingScale({ values, importance, levels }, 0.93), true);
  },
});
