// iq2_xs: 512 points of eight magnitudes, with even signs, in groups of 16 with 4-bit scales.
// 256 values in 74 bytes, 2.3125 bits each.

import { bitsAt, latticeBlock } from "../lattice/block.ts";
import { Lattice } from "../lattice/lattice.ts";
import { IQ2_XS } from "../lattice/points.generated.ts";
import type { LatticeTraits } from "../traits.ts";
import { bitField } from "./block.ts";

export const iq2_xs: LatticeTraits = latticeBlock({
  name: "iq2_xs",
  ggmlType: 17,
  blockBytes: 74,
  groupSize: 16,
  needsImportance: true,
  lattice: new Lattice(IQ2_XS, 9, "even signs"),
  unit: 1 / 8,
  typicalLevel: 21,
  codes: bitField(256, (i) => {
    const at = 2 + 2 * (i >> 3);
    return [[at, 0, 8], [at + 1, 0, 1], ...i % 8 === 7 ? [] : [bitsAt(at, 9 + i % 8, 1)]];
  }),
  groupScales: bitField(16, (g) => [bitsAt(66, 4 * g, 4)]),
});
