// q4_1: value = scale·code + offset. 32 values in 20 bytes, 5 bits each.

import type { BlockCodec } from "../codec.ts";
import { integerGrid } from "../grid.ts";
import { field, striped } from "./block.ts";
import { rangeRule } from "./reference.ts";
import { singleScale } from "./single_scale.ts";

export const q4_1: BlockCodec = singleScale({
  name: "q4_1",
  ggmlType: 3,
  blockBytes: 20,
  grid: integerGrid(0, 15),
  hasOffset: true,
  codes: field(32, (i) => [striped(4, 16, 4, i)]),
  rule: rangeRule,
});
