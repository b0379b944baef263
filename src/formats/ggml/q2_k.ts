// q2_k: 2-bit codes in groups of 16, with 4-bit scales and minimums.
// 256 values in 84 bytes, 2.625 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { superBlock } from "./super_block.ts";

export const q2_k: BlockTraits = superBlock({
  name: "q2_k",
  ggmlType: 10,
  blockBytes: 84,
  groupSize: 16,
  levels: integerLevels(0, 3),
  codes: bitField(256, (i) => [striped(16, 32, 2, i)]),
  scaleAt: 80,
  scaleLevels: integerLevels(0, 15),
  groupScales: bitField(16, (g) => [[g, 0, 4]]),
  groupMins: bitField(16, (g) => [[g, 4, 4]]),
});
