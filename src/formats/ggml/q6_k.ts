// q6_k: 6-bit codes less 32 in groups of 16, with signed 8-bit scales.
// 256 values in 210 bytes, 6.5625 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { superBlock } from "./super_block.ts";

export const q6_k: BlockTraits = superBlock({
  name: "q6_k",
  ggmlType: 14,
  blockBytes: 210,
  groupSize: 16,
  levels: integerLevels(-32, 31),
  codes: bitField(256, (i) => [striped(0, 64, 4, i), striped(128, 32, 2, i)]),
  scaleAt: 208,
  scaleLevels: integerLevels(-128, 127, 0),
  groupScales: bitField(16, (g) => [[192 + g, 0, 8]]),
});
