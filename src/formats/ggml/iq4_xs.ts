// iq4_xs: iq4_nl's codes in groups of 32, with 6-bit scales less 32.
// 256 values in 136 bytes, 4.25 bits each.

import type { BlockCodec } from "../codec.ts";
import { integerGrid } from "../grid.ts";
import { field, striped } from "./block.ts";
import { nestedScale } from "./nested_scale.ts";
import { IQ4_GRID } from "./iq4_nl.ts";

export const iq4_xs: BlockCodec = nestedScale({
  name: "iq4_xs",
  ggmlType: 23,
  blockBytes: 136,
  groupSize: 32,
  grid: IQ4_GRID,
  codes: field(256, (i) => [striped(8, 16, 4, i)]),
  scaleAt: 0,
  scaleGrid: integerGrid(-32, 31),
  groupScales: field(8, (g) => [striped(4, 1, 4, g), striped(2, 1, 2, g)]),
});
