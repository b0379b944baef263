// iq1_m: iq1_s's points, each with its own shift, in groups of 16 with 3-bit scales.
// 256 values in 56 bytes, 1.75 bits each.

import { bitsAt, latticeBlock } from "../lattice/block.ts";
import { Lattice } from "../lattice/lattice.ts";
import { IQ1_S } from "../lattice/points.generated.ts";
import type { LatticeTraits } from "../traits.ts";
import { bitField } from "./block.ts";

export const iq1_m: LatticeTraits = latticeBlock({
  name: "iq1_m",
  ggmlType: 29,
  blockBytes: 56,
  groupSize: 16,
  needsImportance: true,
  lattice: new Lattice(IQ1_S, 11, "octet shift"),
  unit: 1,
  typicalLevel: 0.675, // Nine fifteenths of the flat level, so that a constant is exact.
  codes: bitField(256, (i) => [[i >> 3, 0, 8], bitsAt(32, 4 * (i >> 3), 4)]),
  groupScales: bitField(
    16,
    (g) => [0, 1, 2].map((bit) => bitsAt(48 + 2 * (g >> 2), 3 * (g % 4) + bit, 1)),
  ),
  blockScale: bitField(1, () => [49, 51, 53, 55].map((byte) => [byte, 4, 4])),
});
