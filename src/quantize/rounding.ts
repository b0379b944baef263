// The second step of encoding, from scaled values to codes, for every format.
// shaders/quantize/steps.wgsl is its twin, and feedback/ has a third way to round.

import { emptyOctet, Lattice, OCTET } from "../formats/lattice/lattice.ts";
import type { Levels } from "../formats/levels.ts";
import { positionUnder } from "../formats/scale_math.ts";
import type { Scaling } from "../formats/traits.ts";
import { noiseAt } from "./noise.ts";

/** A stretch of values whose scales are chosen. The zeros that pad its last block are among them. */
export interface Scaled {
  readonly values: Float32Array;
  /** One for each value. */
  readonly scalings: readonly Scaling[];
  readonly levels: Levels | Lattice;
  /** The weight of each value's squared error, if they differ. */
  readonly importance?: Float32Array;
  /** Where it starts in the matrix, in row-major order. */
  readonly start: number;
}

/** A way to round. */
export interface Rounding {
  /** Whether it needs a whole row at once. */
  readonly wholeRows?: boolean;
  codesFor(scaled: Scaled): Uint16Array;
}

function nearestPoints({ values, scalings, importance }: Scaled, lattice: Lattice): Uint16Array {
  const codes = new Uint16Array(values.length);
  const octet = emptyOctet();
  for (let first = 0; first < values.length; first += OCTET) {
    for (let i = 0; i < OCTET; i++) {
      octet.values[i] = values[first + i];
      octet.weights[i] = importance?.[first + i] ?? 1;
    }
    lattice.round(octet, scalings[first].scale, scalings[first].shift);
    codes.set(octet.codes, first);
  }
  return codes;
}

/** Each value takes its nearest level, or each octet its nearest points. */
export const NEAREST: Rounding = {
  codesFor(scaled) {
    const { values, scalings, levels } = scaled;
    if (levels instanceof Lattice) return nearestPoints(scaled, levels);
    return new Uint16Array(values.length)
      .map((_, i) => levels.codeOf(positionUnder(scalings[i], values[i])));
  },
};

/** Each value takes one of the two levels around it, by chance and without bias. Not for lattices. */
export function stochastic(seed: number): Rounding {
  return {
    codesFor: ({ values, scalings, levels, start }) =>
      new Uint16Array(values.length).map((_, i) =>
        (levels as Levels).randomCodeOf(
          positionUnder(scalings[i], values[i]),
          noiseAt(start + i, seed),
        )
      ),
  };
}
