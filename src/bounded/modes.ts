// The modes of `compress`. A mode chooses a coder for a field, and the coder's settings.

import type { FieldValues, PassMeter } from "./backend.ts";
import type { Coder } from "./coder.ts";
import { FastCoder } from "./fast/coder.ts";
import type { Grid } from "./grid.ts";
import type { CompressMode } from "./header.ts";
import type { BoundedInput } from "./input.ts";
import { fitSmallCoder } from "./small/fit_coder.ts";

/** How a mode finds its coder. */
export interface Mode {
  /** How many passes over the values that takes, at most. */
  readonly surveys: number;
  coderFor(
    input: BoundedInput,
    values: FieldValues,
    grid: Grid,
    advance: PassMeter,
  ): Coder | Promise<Coder>;
}

/** The fewest values that can repay the tables of the "small" coder. */
const FEWEST_TO_MODEL = 64;

/** Every mode, by name. */
export const MODES: Readonly<Record<CompressMode, Mode>> = {
  fast: { surveys: 0, coderFor: ({ count }) => new FastCoder(count) },
  small: {
    surveys: 1,
    coderFor: ({ count, shape }, values, grid, advance) =>
      count < FEWEST_TO_MODEL ? new FastCoder(count) : fitSmallCoder(shape, values, grid, advance),
  },
};
