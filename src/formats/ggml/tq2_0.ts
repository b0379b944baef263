// tq2_0: value = scale·(code − 1), meant for models whose weights are ternary already.
// 256 values in 66 bytes, 2.0625 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, blockwise, NO_OFFSET, striped } from "./block.ts";
import { shrinkingScale } from "./shrinking.ts";

const levels = integerLevels(-1, 1);

export const tq2_0: BlockTraits = blockwise({
  name: "tq2_0",
  family: "k-quant",
  ggmlType: 35,
  blockSize: 256,
  blockBytes: 66,
  groupSize: 32,
  hasOffset: false,
  levels,
  codes: bitField(256, (i) => [striped(0, 32, 2, i)]),
  scalingOf: (block) => ({ scale: block.getFloat16(64, true), offset: NO_OFFSET }),
  chooseScales(values, block, { importance }) {
    block.setFloat16(64, shrinkingScale({ values, importance, levels }, 0.93), true);
  },
});
