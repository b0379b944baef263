// Codebooks: value = scale·table[code], the scale being the block's largest magnitude as an f32.
// Codes and blocks run over the flattened tensor. Without a block size there are no scales.

import type { PlanarTraits } from "../traits.ts";
import { tableLevels } from "../levels.ts";
import { BadFormat, blockSizeOf, type Definition } from "../parameters.ts";
import type { ResolvedFormat } from "../types.ts";
import { FLOAT_SCALES } from "./float_scales.ts";

const f32 = Math.fround;

/** The traits for the levels `table[code]`. */
export function codebookTraits(
  format: ResolvedFormat & { blockSize?: number },
  table: ArrayLike<number>,
): PlanarTraits {
  const peak = (low: number, high: number): number => Math.max(-low, high, 0);
  return {
    kind: "planes",
    format,
    family: "codebook",
    shader: "codebook",
    groupSize: 32,
    hasOffset: false,
    // With scales, the midpoints between levels round to the nearest f32, as bitsandbytes' do.
    levels: format.blockSize === undefined ? tableLevels(table) : tableLevels(table, f32),
    bits: Math.ceil(Math.log2(table.length)),
    blockSize: format.blockSize,
    crossesRows: true,
    highNibbleFirst: false,
    hasZeros: false,
    // The second variant mirrors the table by a negative scale, which doubleQuant cannot store.
    variants: format.doubleQuant ? 1 : 2,
    firstScaling: (low, high) => ({ scale: peak(low, high), zero: 0 }),
    candidate: (low, high, variant, factor) => (
      { scale: f32(peak(low, high) * (variant === 0 ? factor : -factor)), zero: 0 }
    ),
    // bitsandbytes multiplies by the inverse. That of an extreme scale would be out of range.
    normalise: (value, scale) =>
      f32(scale >= 2 ** -60 && scale < 2 ** 60 ? value * f32(1 / scale) : value / scale),
    ...FLOAT_SCALES,
  };
}

function checkedValues(given: ArrayLike<number> | undefined): number[] {
  const length = given?.length ?? 0;
  if (length < 2 || length > 256) {
    throw new BadFormat(`a codebook needs 2 to 256 values, not ${length}`);
  }
  const values = Array.from(given!, f32);
  values.forEach((value, i) => {
    if (!Number.isFinite(value)) {
      throw new BadFormat(`codebook value ${i} is ${given![i]}, which is no finite f32`);
    }
    if (value < values[i - 1]) {
      throw new BadFormat(`codebook value ${i} is less than the one before it. Sort the values`);
    }
  });
  return values;
}

/** The table's row for a caller's own levels. */
export const codebook: Definition = {
  name: "codebook",
  parameters: ["values", "blockSize"],
  traits(spec) {
    const values = checkedValues(spec.values);
    const scaled = spec.blockSize === undefined ? {} : { blockSize: blockSizeOf(spec, 0) };
    return codebookTraits({ name: "codebook", values, ...scaled }, values);
  },
};
