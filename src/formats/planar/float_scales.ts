// The plane of scales of the formats that keep one f32 for each block.

import type { PlanarTraits } from "../traits.ts";
import { scalesIn, wordsOf } from "./scale_words.ts";

/** How a format stores its scales. */
export type ScaleStorage = Pick<
  PlanarTraits,
  "storable" | "planeShapes" | "readScales" | "writeScales"
>;

export const FLOAT_SCALES: ScaleStorage = {
  storable: Math.fround,
  planeShapes: ({ rows, perRow }) => ({ scales: [Float32Array, rows * perRow] }),
  readScales: ({ scales }) => wordsOf(scales!),
  writeScales: (words) => ({ scales: scalesIn(words) }),
};
