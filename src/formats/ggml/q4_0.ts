// q4_0: value = scale·(code − 8). 32 values in 18 bytes, 4.5 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { signedPeakRule } from "./reference.ts";
import { singleScale } from "./single_scale.ts";

export const q4_0: BlockTraits = singleScale({
  name: "q4_0",
  ggmlType: 2,
  blockBytes: 18,
  levels: integerLevels(-8, 7),
  codes: bitField(32, (i) => [striped(2, 16, 4, i)]),
  rule: signedPeakRule,
});
