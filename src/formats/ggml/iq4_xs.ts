// iq4_xs: iq4_nl's codes in groups of 32, with 6-bit scales less 32.
// 256 values in 136 bytes, 4.25 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { superBlock } from "./super_block.ts";
import { IQ4_GRID } from "./iq4_nl.ts";

export const iq4_xs: BlockTraits = superBlock({
  name: "iq4_xs",
  ggmlType: 23,
  blockBytes: 136,
  groupSize: 32,
  levels: IQ4_GRID,
  codes: bitField(256, (i) => [striped(8, 16, 4, i)]),
  scaleAt: 0,
  scaleLevels: integerLevels(-32, 31),
  groupScales: bitField(8, (g) => [striped(4, 1, 4, g), striped(2, 1, 2, g)]),
});
