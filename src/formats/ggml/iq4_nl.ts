// iq4_nl: value = scale·table[code], the levels denser near zero.
// 32 values in 18 bytes, 4.5 bits each.

import type { BlockTraits } from "../traits.ts";
import { type Levels, tableLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { singleScale } from "./single_scale.ts";

/** The levels of iq4_nl and iq4_xs. */
export const IQ4_GRID: Levels = tableLevels(
  [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113],
);

export const iq4_nl: BlockTraits = singleScale({
  name: "iq4_nl",
  ggmlType: 20,
  blockBytes: 18,
  levels: IQ4_GRID,
  codes: bitField(32, (i) => [striped(2, 16, 4, i)]),
});
