// The modes of `compress`. A mode chooses a coder for a field, and the coder's settings.

import { smallestStream } from "./best.ts";
import { type Encoder, FEWEST_TO_MODEL, type StreamBytes } from "./encoder.ts";
import type { CompressMode } from "./header.ts";
import { orOnLattice } from "./lattice/choose.ts";
import { fitSmoothCoder, type SmoothFit } from "./smooth/fit_coder.ts";

/** How a mode makes its stream. */
export interface Mode {
  /** How many passes over the values that takes, unless a coder has to give way to another. */
  readonly passes: number;
  /** Whether no value may leave the field's range. */
  readonly keepsRange: boolean;
  /** Whether the grid alone decides what a value comes back as. */
  readonly keepsToGrid: boolean;
  encode(encoder: Encoder): Promise<StreamBytes>;
}

/** Every mode, by name. */
export const MODES: Readonly<Record<CompressMode, Mode>> = {
  fast: { passes: 1, keepsRange: false, keepsToGrid: true, encode: (encoder) => encoder.fast() },
  small: { passes: 2, keepsRange: false, keepsToGrid: true, encode: (encoder) => encoder.small() },
  smooth: {
    passes: 1,
    keepsRange: true,
    keepsToGrid: false,
    encode: (encoder) =>
      orOnLattice(encoder, async () => {
        const fit = await smoothFitOf(encoder);
        return (fit && await encoder.smooth(fit)) ?? await encoder.small();
      }),
  },
  best: {
    passes: 3,
    keepsRange: true,
    keepsToGrid: false,
    encode: (encoder) =>
      orOnLattice(encoder, async () => {
        const fit = await smoothFitOf(encoder);
        return await (fit ? smallestStream(encoder, fit) : encoder.small());
      }),
  },
};

/**
 * Whether values that came from `decompress` can move again when `mode` compresses them under the
 * same `abs` or `pointwiseRel`. If so, errors add up in data that is rewritten.
 */
export function movesOnSecondTrip(mode: CompressMode): boolean {
  return !MODES[mode].keepsToGrid;
}

async function smoothFitOf({ input, values, grid }: Encoder): Promise<SmoothFit | undefined> {
  return input.count < FEWEST_TO_MODEL
    ? undefined
    : await fitSmoothCoder(input.shape, values, grid);
}
