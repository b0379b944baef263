// q8_split: value = scale·code, with signed bytes in one plane and an f32 scale for each 32 in
// another. Rows are padded to whole words. 9 bits a value.

import type { PlanarTraits } from "../traits.ts";
import { integerLevels } from "../levels.ts";
import { FLOAT_SCALES } from "./float_scales.ts";

// The limit keeps 127 times the scale finite.
const scaleFor = (low: number, high: number): number =>
  Math.fround(Math.min(Math.max(-low, high, 0), Math.fround(3.4e38)) / 127);

export const q8_split: PlanarTraits = {
  kind: "planes",
  format: { name: "q8_split", blockSize: 32 },
  family: "integer",
  shader: "q8_split",
  groupSize: 32,
  hasOffset: false,
  levels: integerLevels(-127, 127, 0),
  bits: 8,
  blockSize: 32,
  crossesRows: false,
  highNibbleFirst: false,
  hasZeros: false,
  variants: 1,
  firstScaling: (low, high) => ({ scale: scaleFor(low, high), zero: 0 }),
  candidate: (low, high, _, factor) => (
    { scale: Math.fround(scaleFor(low, high) * factor), zero: 0 }
  ),
  normalise: (value, scale) => Math.fround(value / scale),
  ...FLOAT_SCALES,
};
