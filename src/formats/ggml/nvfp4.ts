// nvfp4: mxfp4's codes in groups of 16, each under an unsigned E4M3 scale.
// 64 values in 36 bytes, 4.5 bits each.

import { E4M3 } from "../fp8.ts";
import { clamp } from "../levels.ts";
import { MARGIN, peakOf } from "../scale_math.ts";
import type { BlockTraits } from "../traits.ts";
import { bitField, blockwise, NO_OFFSET, striped } from "./block.ts";
import { DOUBLED_E2M1 as levels } from "./mxfp4.ts";
import { errorOf } from "./search.ts";

/** ggml reads NaN as zero, and otherwise ignores the sign. */
const SCALES = new Float32Array(256)
  .map((_, byte) => byte === 127 ? 0 : E4M3.magnitudeOf(byte & 127) / 2);

export const nvfp4: BlockTraits = blockwise({
  name: "nvfp4",
  family: "ggml-table",
  ggmlType: 40,
  blockSize: 64,
  blockBytes: 36,
  groupSize: 16,
  hasOffset: false,
  largest: 6 * 464,
  levels,
  codes: bitField(64, (i) => [striped(4, 8, 4, i)]),
  scalingOf: (block, group) => ({ scale: SCALES[block.getUint8(group)], offset: NO_OFFSET }),
  // ggml puts the peak at the highest level. This also tries the seven scales above and four below.
  chooseScales(all, block, goal) {
    for (let group = 0; group < 4; group++) {
      const values = all.subarray(16 * group, 16 * (group + 1));
      const importance = goal.importance?.subarray(16 * group, 16 * (group + 1));
      const usual = E4M3.codeOf(Math.abs(peakOf(values)) / 6);
      let best = { byte: 0, error: Infinity };
      for (let step = 0; step < 12; step++) {
        const byte = clamp(usual + (step + 4) % 12 - 4, 0, 126);
        const error = errorOf({ values, importance, levels }, SCALES[byte], 0, best.error);
        if (error < MARGIN * best.error) best = { byte, error };
      }
      block.setUint8(group, best.byte);
    }
  },
});
