// iq2_s: 1,024 points of eight magnitudes, with signs, in groups of 16 with 4-bit scales.
// 256 values in 82 bytes, 2.5625 bits each.

import { bitsAt, latticeBlock } from "../lattice/block.ts";
import { Lattice } from "../lattice/lattice.ts";
import { IQ2_S } from "../lattice/points.generated.ts";
import type { LatticeTraits } from "../traits.ts";
import { bitField } from "./block.ts";

export const iq2_s: LatticeTraits = latticeBlock({
  name: "iq2_s",
  ggmlType: 22,
  blockBytes: 82,
  groupSize: 16,
  needsImportance: true,
  lattice: new Lattice(IQ2_S, 10, "signs"),
  unit: 1 / 8,
  typicalLevel: 21,
  codes: bitField(
    256,
    (i) => [[2 + (i >> 3), 0, 8], bitsAt(66, 2 * (i >> 3), 2), bitsAt(34, i, 1)],
  ),
  groupScales: bitField(16, (g) => [bitsAt(74, 4 * g, 4)]),
});
