// q5_k: 5-bit codes in groups of 32, with q4_k's 6-bit scales and minimums.
// 256 values in 176 bytes, 5.5 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { superBlock } from "./super_block.ts";
import { SIX_BIT_SCALES } from "./q4_k.ts";

export const q5_k: BlockTraits = superBlock({
  name: "q5_k",
  ggmlType: 13,
  blockBytes: 176,
  groupSize: 32,
  levels: integerLevels(0, 31),
  codes: bitField(256, (i) => [striped(48, 32, 4, i), striped(16, 32, 1, i)]),
  ...SIX_BIT_SCALES,
});
