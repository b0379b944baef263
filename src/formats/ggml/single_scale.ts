// Formats of 32 values under one f16 scale, which opens the block, and maybe an f16 offset after it.
// shaders/quantize/single_scale.wgsl is its twin.

import type { BitField, BlockTraits, Goal, Scaling } from "../traits.ts";
import type { Levels } from "../levels.ts";
import { MARGIN, nearestHalf, positionUnder } from "../scale_math.ts";
import { blockwise, NO_OFFSET } from "./block.ts";
import type { Rule } from "./reference.ts";
import { errorOf, fitGroup, type Group } from "./search.ts";

/** What tells one such format from another. */
export interface SingleScaleFormat {
  name: string;
  ggmlType: number;
  blockBytes: number;
  levels: Levels;
  hasOffset?: boolean;
  codes: BitField;
  /** ggml's formula for the scale, if it needs no search. It is then the default. */
  rule?: Rule;
}

/** The default scaling, or at the best effort what the long search finds, if that is better. */
function choose(group: Group, rule: Rule | undefined, goal: Goal): Scaling {
  const { values, importance, levels } = group;
  const first = rule?.(values, levels) ?? fitGroup(group, false);
  const [scale, offset] = [Math.f16round(first.scale), Math.f16round(first.offset)];
  const usual = { ...first, scale, offset };
  if (!goal.best || !Number.isFinite(scale + offset)) return usual;
  const error = values.reduce((sum, value, i) => {
    const miss = value - (scale * levels.nearest(positionUnder(usual, value)) + offset);
    return sum + (importance?.[i] ?? 1) * miss * miss;
  }, 0);
  const fit = fitGroup(group, true);
  const rival = { scale: nearestHalf(fit.scale), offset: nearestHalf(fit.offset) };
  return errorOf(group, rival.scale, rival.offset) < MARGIN * error ? rival : usual;
}

/** The traits for such a format. */
export function singleScale(format: SingleScaleFormat): BlockTraits {
  const { levels, rule, hasOffset = false } = format;
  return blockwise({
    ...format,
    family: levels.table ? "ggml-table" : "ggml",
    blockSize: 32,
    groupSize: 32,
    hasOffset,
    scalingOf: (block) => ({
      scale: block.getFloat16(0, true),
      offset: hasOffset ? block.getFloat16(2, true) : NO_OFFSET,
    }),
    chooseScales(values, block, goal) {
      const highestOffset = hasOffset ? Infinity : undefined;
      const group = { values, importance: goal.importance, levels, highestOffset };
      const { scale, offset, ownersPosition } = choose(group, rule, goal);
      block.setFloat16(0, scale, true);
      if (hasOffset) block.setFloat16(2, offset, true);
      return ownersPosition;
    },
  });
}
