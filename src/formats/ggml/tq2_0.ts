// tq2_0: value = scale·(code − 1), meant for models whose weights are ternary already.
// 256 values in 66 bytes, 2.0625 bits each.

import type { BlockTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { MARGIN, peakOf } from "../scale_math.ts";
import { bitField, blockwise, NO_OFFSET, striped } from "./block.ts";
import { errorOf } from "./search.ts";

const levels = integerLevels(-1, 1);

export const tq2_0: BlockTraits = blockwise({
  name: "tq2_0",
  family: "k-quant",
  ggmlType: 35,
  blockSize: 256,
  blockBytes: 66,
  groupSize: 32,
  hasOffset: false,
  levels,
  codes: bitField(256, (i) => [striped(0, 32, 2, i)]),
  scalingOf: (block) => ({ scale: block.getFloat16(64, true), offset: NO_OFFSET }),
  // ggml's scale is the peak, which is exact for ternary weights. Any others want a smaller one.
  chooseScales(values, block, { importance }) {
    const peak = Math.abs(peakOf(values));
    let best = { scale: Math.f16round(peak), error: Infinity };
    for (let step = 0; step < 40 && best.scale < Infinity; step++) {
      const scale = Math.f16round(peak * 0.93 ** step);
      const error = errorOf({ values, importance, levels }, scale, 0);
      if (error < MARGIN * best.error) best = { scale, error };
    }
    block.setFloat16(64, best.scale, true);
  },
});
