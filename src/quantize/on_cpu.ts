// Quantizes in plain TypeScript: choose scales, round to codes, pack. This is the definition that the
// kernels are tested against.

import { lengthOf } from "../base/arrays.ts";
import { roundDown, roundUp } from "../base/integers.ts";
import type { Task } from "../base/progress.ts";
import { blocksFrom, decodeStretch, type Stretch, stretches } from "../formats/decode.ts";
import { chooseBlockScales, packCodes, planarScalings } from "../formats/encode.ts";
import { peakOf } from "../formats/scale_math.ts";
import type { Stored } from "../formats/stored.ts";
import type { BlockTraits, FloatTraits } from "../formats/traits.ts";
import { requireFinite } from "./faults.ts";
import type { Recipe } from "./recipe.ts";
import { NEAREST, type Rounding, type Scaled, stochastic } from "./rounding.ts";
import { nestScales } from "./scale_search.ts";
import { cpuScaleFinder } from "./scales_on_cpu.ts";

/** The planes of scales, if the format has any. Values are rounded against `forRounding`. */
async function chooseScalesApart(
  values: Float32Array,
  recipe: Recipe,
  task: Task,
): Promise<Pick<Stored, "scales" | "nested"> & { forRounding?: Uint32Array }> {
  const { blocks, traits } = recipe.layout;
  if (!blocks) return {};
  const finder = cpuScaleFinder(values, recipe, task);
  if (traits.format.doubleQuant) return await nestScales(recipe, finder);
  const scales = await finder.fit(recipe.best);
  return { scales, forRounding: scales };
}

/** Finds the scaling of each value. Scales that a block holds itself are chosen and stored here. */
function scale(given: Float32Array, stretch: Stretch, recipe: Recipe, into: Stored): Scaled {
  const { traits } = recipe.layout;
  const importance = recipe.importance?.subarray(stretch.col);
  const common = { levels: traits.levels!, importance, start: stretch.start };
  if (traits.kind === "planes") {
    return { ...common, values: given, scalings: planarScalings(into, stretch) };
  }
  const values = new Float32Array(roundUp(given.length, traits.blockSize));
  values.set(given);
  const scalings = chooseBlockScales(into, stretch, values, recipe);
  const { largest = Infinity } = traits as BlockTraits;
  const overflow = scalings.findIndex(({ scale, offset }, i) =>
    !Number.isFinite(scale + offset) || Math.abs(values[i]) > largest
  );
  if (overflow < 0) return { ...common, values, scalings };
  const first = roundDown(overflow, traits.blockSize);
  const block = values.subarray(first, first + traits.blockSize);
  throw recipe.blame("overflow", stretch.start + first + block.indexOf(peakOf(block)));
}

function convertFloats(given: Float32Array, stretch: Stretch, recipe: Recipe, into: Stored): void {
  (recipe.layout.traits as FloatTraits).encode(given, blocksFrom(into, stretch));
  const overflow = decodeStretch(into, stretch).findIndex((value) => !Number.isFinite(value));
  if (overflow >= 0) throw recipe.blame("overflow", stretch.start + overflow);
}

/** Quantizes row-major values. */
export async function quantizeOnCpu(
  values: Float32Array,
  recipe: Recipe,
  task: Task,
  rounding: Rounding = recipe.seed === undefined ? NEAREST : stochastic(recipe.seed),
): Promise<Stored> {
  const { layout, blame } = recipe;
  requireFinite(values, blame);
  const { scales, nested, forRounding } = await chooseScalesApart(values, recipe, task);
  const bytes = new Uint8Array(layout.rows * layout.rowBytes);
  const into = { layout, bytes, scales: forRounding };
  for (const stretch of stretches(layout, rounding.wholeRows ? layout.cols : undefined)) {
    const end = stretch.start + stretch.length;
    const given = values.subarray(stretch.start, end);
    if (layout.traits.levels) {
      const scaled = scale(given, stretch, recipe, into);
      packCodes(into, stretch, rounding.codesFor(scaled));
    } else {
      convertFloats(given, stretch, recipe, into);
    }
    await task.checkpoint(end, lengthOf(values));
  }
  return { layout, bytes, scales, nested };
}
