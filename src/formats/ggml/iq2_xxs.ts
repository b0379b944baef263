// iq2_xxs: 256 points of eight magnitudes, with even signs, in groups of 32 with 4-bit scales.
// 256 values in 66 bytes, 2.0625 bits each.

import { latticeBlock, sevenSigns } from "../lattice/block.ts";
import { Lattice } from "../lattice/lattice.ts";
import { IQ2_XXS } from "../lattice/points.generated.ts";
import type { LatticeTraits } from "../traits.ts";
import { bitField } from "./block.ts";

export const iq2_xxs: LatticeTraits = latticeBlock({
  name: "iq2_xxs",
  ggmlType: 16,
  blockBytes: 66,
  groupSize: 32,
  needsImportance: true,
  lattice: new Lattice(IQ2_XXS, 8, "even signs"),
  unit: 1 / 8,
  typicalLevel: 21,
  codes: bitField(256, (i) => {
    const group = 2 + 8 * (i >> 5);
    return [[group + (i % 32 >> 3), 0, 8], ...sevenSigns(group + 4, i)];
  }),
  groupScales: bitField(8, (g) => [[9 + 8 * g, 4, 4]]),
});
