// q5_1: value = scale·code + offset. 32 values in 24 bytes, 6 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { rangeRule } from "./reference.ts";
import { singleScale } from "./single_scale.ts";

export const q5_1: BlockTraits = singleScale({
  name: "q5_1",
  ggmlType: 7,
  blockBytes: 24,
  levels: integerLevels(0, 31),
  hasOffset: true,
  codes: bitField(32, (i) => [striped(8, 16, 4, i), striped(4, 1, 1, i)]),
  rule: rangeRule,
});
