// Quantizes in plain TypeScript. This is the definition that the kernels are tested against.

import type { BlockTraits, PlanarTraits } from "../formats/traits.ts";
import { decodeStretch, type Stretch, stretches } from "../formats/decode.ts";
import { blockAt, bytesFor } from "../formats/layout.ts";
import { setCode } from "../formats/planar/packing.ts";
import { scalingOf } from "../formats/planar/scale_words.ts";
import { peakOf } from "../formats/scale_math.ts";
import type { Stored } from "../formats/stored.ts";
import { roundDown, roundUp } from "../base/integers.ts";
import { lengthOf } from "../base/arrays.ts";
import { checkpoint, type ProgressOptions } from "../base/progress.ts";
import { requireFinite } from "./faults.ts";
import { noiseAt } from "./noise.ts";
import type { Recipe } from "./recipe.ts";
import { nestScales } from "./scale_search.ts";
import { cpuScaleFinder } from "./scales_on_cpu.ts";

function encodeBlocks(values: Float32Array, stretch: Stretch, recipe: Recipe, into: Stored): void {
  const { row, col, length, start } = stretch;
  const { layout, best, importance } = recipe;
  const traits = layout.traits as BlockTraits;
  const padded = new Float32Array(roundUp(length, traits.blockSize));
  padded.set(values.subarray(start, start + length));
  const bytes = into.bytes.subarray(row * layout.rowBytes + bytesFor(traits, col));
  traits.encode(padded, bytes, { best, importance: importance?.subarray(col) });

  const overflow = decodeStretch(into, stretch).findIndex((value) => !Number.isFinite(value));
  if (overflow < 0) return;
  const first = roundDown(overflow, traits.blockSize);
  const block = padded.subarray(first, first + traits.blockSize);
  throw recipe.blame("overflow", start + first + block.indexOf(peakOf(block)));
}

function encodeCodes(values: Float32Array, stretch: Stretch, recipe: Recipe, into: Stored): void {
  const { row, col, length, start } = stretch;
  const { layout, seed } = recipe;
  const traits = layout.traits as PlanarTraits;
  for (let i = 0; i < length; i++) {
    let position = values[start + i];
    if (into.scales) {
      const { scale, zero } = scalingOf(
        into.scales[blockAt(layout, row, col + i)],
        traits.hasZeros,
      );
      position = Math.fround((scale === 0 ? 0 : traits.normalise(position, scale)) + zero);
    }
    const code = seed === undefined
      ? traits.levels.codeOf(position)
      : traits.levels.randomCodeOf(position, noiseAt(start + i, seed));
    setCode(traits, into.bytes, row * layout.rowBytes, col + i, code);
  }
}

/** The scales that lie apart, and those that values are rounded against. */
async function chooseScales(
  values: Float32Array,
  recipe: Recipe,
  options: ProgressOptions,
): Promise<Pick<Stored, "scales" | "nested"> & { rounding?: Uint32Array }> {
  const { blocks, traits } = recipe.layout;
  if (!blocks) return {};
  const finder = cpuScaleFinder(values, recipe, options);
  if (traits.format.doubleQuant) return await nestScales(recipe, finder);
  const scales = await finder.fit(recipe.best);
  return { scales, rounding: scales };
}

/** Quantizes row-major values. */
export async function quantizeOnCpu(
  values: Float32Array,
  recipe: Recipe,
  options: ProgressOptions,
): Promise<Stored> {
  const { layout, blame } = recipe;
  requireFinite(values, blame);
  const { scales, nested, rounding } = await chooseScales(values, recipe, options);
  const bytes = new Uint8Array(layout.rows * layout.rowBytes);
  const encode = layout.traits.kind === "blocks" ? encodeBlocks : encodeCodes;
  for (const stretch of stretches(layout)) {
    encode(values, stretch, recipe, { layout, bytes, scales: rounding });
    await checkpoint(options, stretch.start + stretch.length, lengthOf(values));
  }
  return { layout, bytes, scales, nested };
}
