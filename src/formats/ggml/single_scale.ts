// Formats of 32 values under one f16 scale, which opens the block, and maybe an f16 offset after it.
// shaders/quantize/single_scale.wgsl is its twin.

import type { BlockTraits, Goal } from "../traits.ts";
import type { Levels } from "../levels.ts";
import { MARGIN, nearestHalf, position } from "../scale_math.ts";
import { blockwise, type Field } from "./block.ts";
import type { Rounded, Rule } from "./reference.ts";
import { errorOf, fitGroup, type Group } from "./search.ts";

/** What tells one such format from another. */
export interface SingleScaleFormat {
  name: string;
  ggmlType: number;
  blockBytes: number;
  levels: Levels;
  hasOffset?: boolean;
  codes: Field;
  /** ggml's own rule, where it has one that is no search. It is then the default. */
  rule?: Rule;
}

function withNearestCodes({ values, levels }: Group, scale: number, offset: number): Rounded {
  return {
    scale,
    offset,
    codes: values.map((value) => levels.codeOf(position(value, scale, offset))),
  };
}

function choose(group: Group, rule: Rule | undefined, goal: Goal): Rounded {
  const { values, importance, levels } = group;
  const first = rule?.(values, levels) ?? fitGroup(group, false);
  const [scale, offset] = [Math.f16round(first.scale), Math.f16round(first.offset)];
  const usual = "codes" in first ? first : withNearestCodes(group, scale, offset);
  if (!goal.best || !Number.isFinite(scale + offset)) return usual;
  const error = values.reduce((sum, value, i) => {
    const miss = value - (scale * levels.levelOf(usual.codes[i]) + offset);
    return sum + (importance?.[i] ?? 1) * miss * miss;
  }, 0);
  const fit = fitGroup(group, true);
  const rival = [nearestHalf(fit.scale), nearestHalf(fit.offset)] as const;
  return errorOf(group, ...rival) < MARGIN * error ? withNearestCodes(group, ...rival) : usual;
}

/** The traits for such a format. */
export function singleScale(format: SingleScaleFormat): BlockTraits {
  const { levels, codes, rule, hasOffset = false } = format;
  return blockwise({
    ...format,
    family: levels.table ? "ggml-table" : "ggml",
    blockSize: 32,
    groupSize: 32,
    hasOffset,
    decodeBlock(block, values) {
      const scale = block.getFloat16(0, true);
      const offset = hasOffset ? block.getFloat16(2, true) : -0; // Adding -0 changes nothing.
      for (let i = 0; i < 32; i++) values[i] = scale * levels.levelOf(codes.get(block, i)) + offset;
    },
    encodeBlock(values, block, goal) {
      const highestOffset = hasOffset ? Infinity : undefined;
      const chosen = choose(
        { values, importance: goal.importance, levels, highestOffset },
        rule,
        goal,
      );
      block.setFloat16(0, chosen.scale, true);
      if (hasOffset) block.setFloat16(2, chosen.offset, true);
      for (let i = 0; i < 32; i++) codes.set(block, i, chosen.codes[i]);
    },
  });
}
