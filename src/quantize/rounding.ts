// The second step of encoding, from scaled values to codes, for every format.
// shaders/quantize/steps.wgsl is its twin, and feedback/ has a third way to round.

import type { Levels } from "../formats/levels.ts";
import { positionUnder } from "../formats/scale_math.ts";
import type { Scaling } from "../formats/traits.ts";
import { noiseAt } from "./noise.ts";

/** A stretch of values whose scales are chosen. The zeros that pad its last block are among them. */
export interface Scaled {
  readonly values: Float32Array;
  /** One for each value. */
  readonly scalings: readonly Scaling[];
  readonly levels: Levels;
  /** Where it starts in the matrix, in row-major order. */
  readonly start: number;
}

/** A way to round. */
export interface Rounding {
  /** Whether it needs a whole row at once. */
  readonly wholeRows?: boolean;
  codesFor(scaled: Scaled): Uint8Array;
}

/** Each value takes its nearest level. */
export const NEAREST: Rounding = {
  codesFor: ({ values, scalings, levels }) =>
    new Uint8Array(values.length)
      .map((_, i) => levels.codeOf(positionUnder(scalings[i], values[i]))),
};

/** Each value takes one of the two levels around it, by chance and without bias. */
export function stochastic(seed: number): Rounding {
  return {
    codesFor: ({ values, scalings, levels, start }) =>
      new Uint8Array(values.length).map((_, i) =>
        levels.randomCodeOf(positionUnder(scalings[i], values[i]), noiseAt(start + i, seed))
      ),
  };
}
