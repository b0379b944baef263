// iq3_s: 512 points of four magnitudes, with signs, in groups of 32 with 4-bit scales.
// 256 values in 110 bytes, 3.4375 bits each.

import { bitsAt, latticeBlock } from "../lattice/block.ts";
import { Lattice } from "../lattice/lattice.ts";
import { IQ3_S } from "../lattice/points.generated.ts";
import type { LatticeTraits } from "../traits.ts";
import { bitField } from "./block.ts";

export const iq3_s: LatticeTraits = latticeBlock({
  name: "iq3_s",
  ggmlType: 21,
  blockBytes: 110,
  groupSize: 32,
  needsImportance: false,
  // Doubled, since the table holds no magnitude below 2.
  lattice: new Lattice({ ...IQ3_S, levels: IQ3_S.levels.map((level) => 2 * level) }, 9, "signs"),
  unit: 1 / 2,
  typicalLevel: 13,
  codes: bitField(256, (i) => [[2 + (i >> 2), 0, 8], bitsAt(66, i >> 2, 1), bitsAt(74, i, 1)]),
  groupScales: bitField(8, (g) => [bitsAt(106, 4 * g, 4)]),
});
