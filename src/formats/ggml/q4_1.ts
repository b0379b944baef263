// q4_1: value = scale·code + offset. 32 values in 20 bytes, 5 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { rangeRule } from "./reference.ts";
import { singleScale } from "./single_scale.ts";

export const q4_1: BlockTraits = singleScale({
  name: "q4_1",
  ggmlType: 3,
  blockBytes: 20,
  levels: integerLevels(0, 15),
  hasOffset: true,
  codes: bitField(32, (i) => [striped(4, 16, 4, i)]),
  rule: rangeRule,
});
