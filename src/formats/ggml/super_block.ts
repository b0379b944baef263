// Super-blocks: 256 values in groups, where a group's scale is a small integer times the block's f16
// scale, and likewise its minimum if there is one:
//
//   value = blockScale·groupScale·level − minScale·groupMin
//
// shaders/quantize/super_block.wgsl is its twin.

import type { BitField, BlockTraits, Goal } from "../traits.ts";
import { clamp, type Levels } from "../levels.ts";
import { MARGIN, nearestHalf, peakOf, position } from "../scale_math.ts";
import { blockwise, NO_OFFSET } from "./block.ts";
import { errorOf, type Fit, fitGroup, type Group } from "./search.ts";

/** What tells one such format from another. */
export interface SuperBlockFormat {
  name: string;
  ggmlType: number;
  blockBytes: number;
  groupSize: number;
  levels: Levels;
  codes: BitField;
  /** The byte at which the block's scale lies. Any `minScale` follows it. */
  scaleAt: number;
  /** The integers that group scales and minimums may be. */
  scaleLevels: Levels;
  groupScales: BitField;
  groupMins?: BitField;
}

interface Choice {
  blockScale: number;
  minScale: number;
  groups: { scale: number; min: number; error: number }[];
  error: number;
}

// Tuned: how many block scales the long search tries, and how much coarser each is than the last.
const WIDE_TRIALS = 24;
const COARSENING = 0.006;

/** The nearest f16, but a small subnormal rounds up, so that tiny weights neither clip nor vanish. */
function unclipped(ideal: number): number {
  const steps = Math.abs(ideal) * 2 ** 24;
  return Math.f16round(steps < 64 ? Math.sign(ideal) * Math.ceil(steps) / 2 ** 24 : ideal);
}

/** Under the given block scales, each group's best integers within one of its own fit. */
function assign(
  groups: Group[],
  fits: Fit[],
  { lowest, highest }: Levels,
  blockScale: number,
  minScale: number,
): Choice {
  const around = (value: number, unit: number): number[] => {
    const centre = Math.round(clamp(position(value, unit, 0), lowest, highest));
    return [centre, centre - 1, centre + 1].filter((each) => each >= lowest && each <= highest);
  };
  const chosen = groups.map((group, g) => {
    const mins = group.highestOffset === undefined ? [0] : around(-fits[g].offset, minScale);
    let best = { scale: 0, min: 0, error: Infinity };
    for (const scale of around(fits[g].scale, blockScale)) {
      for (const min of mins) {
        const error = errorOf(group, blockScale * scale, -minScale * min, best.error);
        if (error < best.error) best = { scale, min, error };
      }
    }
    return best;
  });
  const error = chosen.reduce((sum, group) => sum + group.error, 0);
  return { blockScale, minScale, groups: chosen, error };
}

function choose(groups: Group[], scaleLevels: Levels, goal: Goal): Choice {
  let best: Choice | undefined;
  for (const wide of goal.best ? [false, true] : [false]) {
    const fits = groups.map((group) => fitGroup(group, wide));
    const blockScale = peakOf(fits.map((fit) => fit.scale)) /
      (scaleLevels.lowest || scaleLevels.highest);
    const minScale = -peakOf(fits.map((fit) => fit.offset)) / scaleLevels.highest;
    if (!wide) {
      best = assign(groups, fits, scaleLevels, unclipped(blockScale), unclipped(minScale));
      continue;
    }
    for (let trial = 0; trial < WIDE_TRIALS; trial++) {
      const coarser = (step: number): number => 1 + COARSENING * (step - 6);
      const rival = assign(
        groups,
        fits,
        scaleLevels,
        nearestHalf(blockScale * coarser(trial)),
        nearestHalf(minScale * coarser(5 * trial % WIDE_TRIALS)),
      );
      const overflowed = !Number.isFinite(best!.blockScale + best!.minScale);
      if (!overflowed && rival.error < MARGIN * best!.error) best = rival;
    }
  }
  return best!;
}

/** The traits for such a format. */
export function superBlock(format: SuperBlockFormat): BlockTraits {
  const { groupSize, levels, scaleAt, scaleLevels, groupScales, groupMins } = format;
  return blockwise({
    ...format,
    family: levels.table ? "ggml-table" : "k-quant",
    blockSize: 256,
    hasOffset: groupMins !== undefined,
    constants: { LOWEST_SCALE: `${scaleLevels.lowest}f`, HIGHEST_SCALE: `${scaleLevels.highest}f` },
    scalingOf: (block, group) => ({
      scale: block.getFloat16(scaleAt, true) * scaleLevels.levelOf(groupScales.get(block, group)),
      offset: groupMins
        ? -block.getFloat16(scaleAt + 2, true) * groupMins.get(block, group)
        : NO_OFFSET,
    }),
    chooseScales(values, block, goal) {
      const groups = Array.from({ length: 256 / groupSize }, (_, g): Group => ({
        values: values.subarray(g * groupSize, (g + 1) * groupSize),
        importance: goal.importance?.subarray(g * groupSize, (g + 1) * groupSize),
        levels,
        highestOffset: groupMins && 0,
      }));
      const choice = choose(groups, scaleLevels, goal);
      block.setFloat16(scaleAt, choice.blockScale, true);
      if (groupMins) block.setFloat16(scaleAt + 2, choice.minScale, true);
      choice.groups.forEach(({ scale, min }, g) => {
        groupScales.set(block, g, scaleLevels.codeOf(scale));
        groupMins?.set(block, g, min);
      });
    },
  });
}
