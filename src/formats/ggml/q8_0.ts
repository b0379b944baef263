// q8_0: value = scale·code, the code a signed byte. 32 values in 34 bytes, 8.5 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField } from "./block.ts";
import { magnitudeRule } from "./reference.ts";
import { singleScale } from "./single_scale.ts";

export const q8_0: BlockTraits = singleScale({
  name: "q8_0",
  ggmlType: 8,
  blockBytes: 34,
  levels: integerLevels(-127, 127, 0),
  codes: bitField(32, (i) => [[2 + i, 0, 8]]),
  rule: magnitudeRule,
});
