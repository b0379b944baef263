// q1_0: value = ±scale. 128 values in 18 bytes, 1.125 bits each.

import type { BlockTraits } from "../traits.ts";
import { tableLevels } from "../levels.ts";
import { bitField, blockwise, NO_OFFSET, striped } from "./block.ts";

export const q1_0: BlockTraits = blockwise({
  name: "q1_0",
  family: "ggml",
  ggmlType: 41,
  blockSize: 128,
  blockBytes: 18,
  groupSize: 32,
  hasOffset: false,
  levels: tableLevels([-1, 1]),
  codes: bitField(128, (i) => [striped(2, 1, 1, i)]),
  scalingOf: (block) => ({ scale: block.getFloat16(0, true), offset: NO_OFFSET }),
  // No scale is better than the weighted mean of the magnitudes.
  chooseScales(values, block, { importance, length }) {
    let sum = 0, total = 0;
    for (let i = 0; i < length; i++) {
      const weight = importance?.[i] ?? 1;
      sum += weight * Math.abs(values[i]);
      total += weight;
    }
    block.setFloat16(0, sum / total, true);
  },
});
