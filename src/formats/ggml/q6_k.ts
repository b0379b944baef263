// q6_k: 6-bit codes less 32 in groups of 16, with signed 8-bit scales.
// 256 values in 210 bytes, 6.5625 bits each.

import type { BlockCodec } from "../codec.ts";
import { integerGrid } from "../grid.ts";
import { field, striped } from "./block.ts";
import { nestedScale } from "./nested_scale.ts";

export const q6_k: BlockCodec = nestedScale({
  name: "q6_k",
  ggmlType: 14,
  blockBytes: 210,
  groupSize: 16,
  grid: integerGrid(-32, 31),
  codes: field(256, (i) => [striped(0, 64, 4, i), striped(128, 32, 2, i)]),
  scaleAt: 208,
  scaleGrid: integerGrid(-128, 127, 0),
  groupScales: field(16, (g) => [[192 + g, 0, 8]]),
});
