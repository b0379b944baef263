// q5_0: value = scale·(code − 16). 32 values in 22 bytes, 5.5 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { bitField, striped } from "./block.ts";
import { signedPeakRule } from "./reference.ts";
import { singleScale } from "./single_scale.ts";

export const q5_0: BlockTraits = singleScale({
  name: "q5_0",
  ggmlType: 6,
  blockBytes: 22,
  levels: integerLevels(-16, 15),
  codes: bitField(32, (i) => [striped(6, 16, 4, i), striped(2, 1, 1, i)]),
  rule: signedPeakRule,
});
