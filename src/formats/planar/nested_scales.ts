// bitsandbytes' double quantization: the scales, less their mean, are stored as dynamic8 in blocks
// of 256.
//
//   scale = DYNAMIC[scales[block]]·nestedScales[block / 256] + nestedOffset

import { ceilDiv } from "../../base/integers.ts";
import type { ScalePlanes } from "../traits.ts";
import { peakOf } from "../scale_math.ts";
import { codebookTraits } from "./codebook.ts";
import type { ScaleStorage } from "./float_scales.ts";
import { scalesIn } from "./scale_words.ts";
import { DYNAMIC } from "./tables.ts";

const RUN = 256;
const f32 = Math.fround;
const { levels, normalise } = codebookTraits({ name: "dynamic8", blockSize: RUN }, DYNAMIC);

/** The nearest codes for the scales in `words`, under the given nested scales and offset. */
export function nestedCodes(words: Uint32Array, planes: ScalePlanes): Uint8Array {
  const scales = scalesIn(words);
  return new Uint8Array(words.length).map((_, block) => {
    const nested = planes.nestedScales![Math.floor(block / RUN)];
    const centred = f32(scales[block] - planes.nestedOffset!);
    return levels.codeOf(nested === 0 ? 0 : normalise(centred, nested));
  });
}

export const NESTED_SCALES: ScaleStorage = {
  storable: f32,
  planeShapes: ({ perRow }) => ({
    scales: [Uint8Array, perRow],
    nestedScales: [Float32Array, ceilDiv(perRow, RUN)],
  }),
  readScales({ scales, nestedScales, nestedOffset }) {
    const floats = new Float32Array(scales!.length).map((_, block) =>
      f32(levels.levelOf(scales![block]) * nestedScales![Math.floor(block / RUN)]) +
      f32(nestedOffset!)
    );
    return new Uint32Array(floats.buffer);
  },
  writeScales(words) {
    const scales = scalesIn(words);
    const nestedOffset = f32(scales.reduce((sum, scale) => sum + scale / scales.length, 0));
    const centred = scales.map((scale) => scale - nestedOffset);
    const nestedScales = new Float32Array(ceilDiv(scales.length, RUN))
      .map((_, run) => Math.abs(peakOf(centred.subarray(run * RUN, (run + 1) * RUN))));
    const nesting = { nestedScales, nestedOffset };
    return { scales: nestedCodes(words, nesting), ...nesting };
  },
};
