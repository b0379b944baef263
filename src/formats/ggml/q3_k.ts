// q3_k: 3-bit codes less 4 in groups of 16, with 6-bit scales less 32.
// 256 values in 110 bytes, 3.4375 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { superBlock } from "./super_block.ts";

export const q3_k: BlockTraits = superBlock({
  name: "q3_k",
  ggmlType: 11,
  blockBytes: 110,
  groupSize: 16,
  levels: integerLevels(-4, 3),
  codes: bitField(256, (i) => [striped(32, 32, 2, i), striped(0, 32, 1, i)]),
  scaleAt: 108,
  scaleLevels: integerLevels(-32, 31),
  groupScales: bitField(16, (g) => [striped(96, 8, 4, g), striped(104, 4, 2, g)]),
});
