// The f16 scale of a long block with very few levels. shaders/quantize/shrinking.wgsl is its twin.

import { MARGIN, peakOf } from "../scale_math.ts";
import { errorOf, type Group } from "./search.ts";

/**
 * ggml's scale is the peak, which is exact for ternary weights. Any others want a smaller one, so
 * this shrinks it by `ratio` again and again. Levels that are not symmetric try both signs.
 */
export function shrinkingScale(group: Group, ratio: number): number {
  const peak = Math.abs(peakOf(group.values));
  const signs = group.levels.lowest === -group.levels.highest ? [1] : [1, -1];
  let best = { scale: Math.f16round(peak), error: Infinity };
  for (let step = 0; step < 40 && best.scale < Infinity; step++) {
    for (const sign of signs) {
      const scale = sign * Math.f16round(peak * ratio ** step);
      const error = errorOf(group, scale, 0, best.error);
      if (error < MARGIN * best.error) best = { scale, error };
    }
  }
  return best.scale;
}
