// q2_0: value = scale·(code − 1). 64 values in 18 bytes, 2.25 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, blockwise, NO_OFFSET, striped } from "./block.ts";
import { shrinkingScale } from "./shrinking.ts";

const levels = integerLevels(-1, 2);

export const q2_0: BlockTraits = blockwise({
  name: "q2_0",
  family: "ggml",
  ggmlType: 42,
  blockSize: 64,
  blockBytes: 18,
  groupSize: 32,
  hasOffset: false,
  levels,
  codes: bitField(64, (i) => [striped(2, 1, 2, i)]),
  scalingOf: (block) => ({ scale: block.getFloat16(0, true), offset: NO_OFFSET }),
  // Ten steps halve the scale, which is exact for weights that lie on all four levels.
  chooseScales(values, block, { importance }) {
    block.setFloat16(0, shrinkingScale({ values, importance, levels }, 0.5 ** 0.1), true);
  },
});
