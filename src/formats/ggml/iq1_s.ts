// iq1_s: points of eight ternary levels, in groups of 32 with a 3-bit scale and a shift.
// 256 values in 50 bytes, 1.5625 bits each.

import { bitsAt, latticeBlock } from "../lattice/block.ts";
import { Lattice } from "../lattice/lattice.ts";
import { IQ1_S } from "../lattice/points.generated.ts";
import type { LatticeTraits } from "../traits.ts";
import { bitField } from "./block.ts";

export const iq1_s: LatticeTraits = latticeBlock({
  name: "iq1_s",
  ggmlType: 19,
  blockBytes: 50,
  groupSize: 32,
  needsImportance: true,
  lattice: new Lattice(IQ1_S, 11, "group shift"),
  unit: 1,
  typicalLevel: 0.675, // Nine fifteenths of the flat level, so that a constant is exact.
  codes: bitField(256, (i) => {
    const high = [0, 1, 2].map((bit) => bitsAt(34 + 2 * (i >> 5), 3 * (i % 32 >> 3) + bit, 1));
    return [[2 + (i >> 3), 0, 8], ...high, [35 + 2 * (i >> 5), 7, 1]];
  }),
  groupScales: bitField(8, (g) => [[35 + 2 * g, 4, 3]]),
});
