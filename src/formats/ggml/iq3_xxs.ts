// iq3_xxs: 256 points of four magnitudes, with even signs, in groups of 32 with 4-bit scales.
// 256 values in 98 bytes, 3.0625 bits each.

import { latticeBlock, sevenSigns } from "../lattice/block.ts";
import { Lattice } from "../lattice/lattice.ts";
import { IQ3_XXS } from "../lattice/points.generated.ts";
import type { LatticeTraits } from "../traits.ts";
import { bitField } from "./block.ts";

export const iq3_xxs: LatticeTraits = latticeBlock({
  name: "iq3_xxs",
  ggmlType: 18,
  blockBytes: 98,
  groupSize: 32,
  needsImportance: true,
  lattice: new Lattice(IQ3_XXS, 8, "even signs"),
  unit: 1 / 4,
  typicalLevel: 26,
  codes: bitField(256, (i) => [[2 + (i >> 2), 0, 8], ...sevenSigns(66 + 4 * (i >> 5), i)]),
  groupScales: bitField(8, (g) => [[69 + 4 * g, 4, 4]]),
});
