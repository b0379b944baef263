// q5_k: 5-bit codes in groups of 32, with q4_k's 6-bit scales and minimums.
// 256 values in 176 bytes, 5.5 bits each.

import type { BlockCodec } from "../codec.ts";
import { integerGrid } from "../grid.ts";
import { field, striped } from "./block.ts";
import { nestedScale } from "./nested_scale.ts";
import { SIX_BIT_SCALES } from "./q4_k.ts";

export const q5_k: BlockCodec = nestedScale({
  name: "q5_k",
  ggmlType: 13,
  blockBytes: 176,
  groupSize: 32,
  grid: integerGrid(0, 31),
  codes: field(256, (i) => [striped(48, 32, 4, i), striped(16, 32, 1, i)]),
  ...SIX_BIT_SCALES,
});
