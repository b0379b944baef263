// q4_k: 4-bit codes in groups of 32, with 6-bit scales and minimums.
// 256 values in 144 bytes, 4.5 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { superBlock, type SuperBlockFormat } from "./super_block.ts";

/** The first 16 bytes. Groups 4 to 7 borrow the top two bits of the bytes of groups 0 to 3. */
export const SIX_BIT_SCALES: Pick<
  SuperBlockFormat,
  "scaleAt" | "scaleLevels" | "groupScales" | "groupMins"
> = {
  scaleAt: 0,
  scaleLevels: integerLevels(0, 63),
  groupScales: bitField(8, (g) => g < 4 ? [[4 + g, 0, 6]] : [[8 + g, 0, 4], [g, 6, 2]]),
  groupMins: bitField(8, (g) => g < 4 ? [[8 + g, 0, 6]] : [[8 + g, 4, 4], [4 + g, 6, 2]]),
};

export const q4_k: BlockTraits = superBlock({
  name: "q4_k",
  ggmlType: 12,
  blockBytes: 144,
  groupSize: 32,
  levels: integerLevels(0, 15),
  codes: bitField(256, (i) => [striped(16, 32, 4, i)]),
  ...SIX_BIT_SCALES,
});
