// What both back ends share in choosing the scales that lie apart from their codes.

import type { PlanarTraits, ScalePlanes } from "../formats/traits.ts";
import { nestedCodes } from "../formats/planar/nested_scales.ts";
import type { Recipe } from "./recipe.ts";

/** How many multiples of the first scale the search tries, for each of a format's variants. */
export const FACTORS = 48;
/** How often it then refits the best scale by least squares. */
export const POLISHING_STEPS = 4;

/** The span of those multiples. The fewer the levels, the more it pays to clip. Tuned. */
export function factorRange({ bits, levels }: PlanarTraits): [lowest: number, highest: number] {
  const clipping = levels.table && bits > 4 ? 0.25 : 0.7 * 2 ** (-0.45 * (bits - 2));
  return [Math.max(1 - clipping, 0.25), levels.table ? 1.35 : 1.15];
}

/** A back end's ways to choose each block's scale, as a word of formats/planar/scale_words.ts. */
export interface ScaleFinder {
  /** By the format's rule, and then by a search if one is asked for. */
  fit(search: boolean): Promise<Uint32Array>;
  /** For each block, whichever of its two scales leaves the smaller error. */
  contest(incumbents: Uint32Array, rivals: Uint32Array): Promise<Uint32Array>;
}

/** Double-quantized scales. */
export interface NestedScales {
  readonly nested: ScalePlanes;
  /** The scales that they decode to. */
  readonly scales: Uint32Array;
  /** The scales that the values are to be rounded against. */
  readonly forRounding: Uint32Array;
}

/** Chooses the scales under `doubleQuant`. A search changes only their 8-bit codes. */
export async function nestScales(recipe: Recipe, finder: ScaleFinder): Promise<NestedScales> {
  const traits = recipe.layout.traits as PlanarTraits;
  const blocks = recipe.layout.blocks!;
  const exact = await finder.fit(false);
  const nested = traits.writeScales(exact, blocks);
  const scales = traits.readScales(nested, blocks);
  // bitsandbytes rounds against the exact scales. Stochastic rounding is unbiased only against
  // those that are stored.
  if (!recipe.best) {
    return { nested, scales, forRounding: recipe.seed === undefined ? exact : scales };
  }

  const rivalCodes = nestedCodes(await finder.fit(true), nested);
  const winners = await finder.contest(
    scales,
    traits.readScales({ ...nested, scales: rivalCodes }, blocks),
  );
  const codes = rivalCodes.map((code, i) => winners[i] === scales[i] ? nested.scales![i] : code);
  return { nested: { ...nested, scales: codes }, scales: winners, forRounding: winners };
}
