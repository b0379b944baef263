// A first pass over a variable, for the bounds that depend on its values.

import type { Advance } from "../base/progress.ts";
import { rangeOf } from "../bounded/bound.ts";
import type { DatasetReader, Variable } from "../io/dataset/types.ts";
import { countOf } from "../tensors/shape.ts";
import { slabsOf } from "./chunks.ts";
import type { Meaning } from "./meaning.ts";

/** The extremes of the valid, finite stored values. With none, `min` is +∞ and `max` is −∞. */
export interface Extent {
  min: number;
  max: number;
  hasInfinity: boolean;
}

/** Reads all of a variable to find its extent. */
export async function survey(
  reader: DatasetReader,
  variable: Variable,
  meaning: Meaning,
  advance: Advance,
): Promise<Extent> {
  const extent = { min: Infinity, max: -Infinity, hasInfinity: false };
  for (const slab of slabsOf(variable)) {
    const data = meaning.masked(await reader.read(variable, slab));
    const { min, max } = rangeOf(data);
    extent.min = Math.min(extent.min, min);
    extent.max = Math.max(extent.max, max);
    extent.hasInfinity ||= data.includes(Infinity) || data.includes(-Infinity);
    await advance(countOf(slab.shape));
  }
  return extent;
}
