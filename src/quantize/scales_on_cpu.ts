// Chooses the scales that lie apart from their codes. shaders/quantize/fit_scales.wgsl is its twin.

import type { PlanarScaling, PlanarTraits } from "../formats/traits.ts";
import { scalingOf, wordOf } from "../formats/planar/scale_words.ts";
import { MARGIN, peakOf, position } from "../formats/scale_math.ts";
import { lengthOf } from "../base/arrays.ts";
import { checkpoint, type Task } from "../base/progress.ts";
import type { Recipe } from "./recipe.ts";
import { factorRange, FACTORS, POLISHING_STEPS, type ScaleFinder } from "./scale_search.ts";

interface Block {
  readonly index: number;
  readonly start: number;
  readonly values: Float32Array;
  /** The importance of value i. */
  weight(i: number): number;
}

interface Outcome {
  readonly scaling: PlanarScaling;
  readonly error: number;
  /** The least-squares scale for the codes that `scaling` gives. */
  readonly refitted: number;
}

function evaluate(
  { levels }: PlanarTraits,
  { values, weight }: Block,
  scaling: PlanarScaling,
): Outcome {
  const { scale, zero } = scaling;
  let error = 0, pull = 0, stiffness = 0;
  values.forEach((value, i) => {
    const level = levels.nearest(position(value, scale, 0) + zero) - zero;
    const miss = value - scale * level;
    error += weight(i) * miss * miss;
    pull += weight(i) * miss * level;
    stiffness += weight(i) * level * level;
  });
  return { scaling, error, refitted: stiffness > 0 ? scale + pull / stiffness : scale };
}

function better(incumbent: Outcome, rival: Outcome): Outcome {
  return rival.error < MARGIN * incumbent.error ? rival : incumbent;
}

function fit(recipe: Recipe, block: Block, search: boolean): PlanarScaling {
  const traits = recipe.layout.traits as PlanarTraits;
  const low = block.values.reduce((least, value) => Math.min(least, value), -0);
  const high = block.values.reduce((greatest, value) => Math.max(greatest, value), 0);
  const first = traits.firstScaling(low, high);
  if (first.scale === Infinity) {
    throw recipe.blame("overflow", block.start + block.values.indexOf(peakOf(block.values)));
  }
  const peak = Math.max(-low, high);
  if (!search || peak <= 2 ** -100 || peak >= 2 ** 120) return first; // Too near the ends of f32.

  let best = evaluate(traits, block, first);
  const [lowest, highest] = factorRange(traits);
  for (let step = 0; step < FACTORS; step++) {
    const factor = lowest + (highest - lowest) * step / (FACTORS - 1);
    for (let variant = 0; variant < traits.variants; variant++) {
      best = better(best, evaluate(traits, block, traits.candidate(low, high, variant, factor)));
    }
  }
  for (let step = 0; step < POLISHING_STEPS; step++) {
    const refitted = { ...best.scaling, scale: traits.storable(best.refitted) };
    best = better(best, evaluate(traits, block, refitted));
  }
  return best.scaling;
}

/** The CPU's ways to choose scales for `values`. */
export function cpuScaleFinder(
  values: Float32Array,
  recipe: Recipe,
  { signal }: Task,
): ScaleFinder {
  const { layout, importance } = recipe;
  const traits = layout.traits as PlanarTraits;
  const { rows, perRow, size, crossRows } = layout.blocks!;
  const cols = crossRows ? lengthOf(values) : layout.cols;

  async function forEachBlock(choose: (block: Block) => PlanarScaling): Promise<Uint32Array> {
    const words = new Uint32Array(rows * perRow);
    for (let index = 0; index < words.length; index++) {
      const col = index % perRow * size;
      const start = Math.floor(index / perRow) * cols + col;
      words[index] = wordOf(choose({
        index,
        start,
        values: values.subarray(start, start + Math.min(size, cols - col)),
        weight: (i) => importance?.[(start + i) % layout.cols] ?? 1,
      }));
      if (index % 64 === 0) await checkpoint({ signal }, index, words.length);
    }
    return words;
  }

  return {
    fit: (search) => forEachBlock((block) => fit(recipe, block, search)),
    contest: (incumbents, rivals) =>
      forEachBlock((block) => {
        const [incumbent, rival] = [incumbents, rivals]
          .map((words) => evaluate(traits, block, scalingOf(words[block.index], traits.hasZeros)));
        return better(incumbent, rival).scaling;
      }),
  };
}
