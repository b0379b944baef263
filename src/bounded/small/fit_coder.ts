// Fits the "small" coder to a field: its predictors to a sample, and its odds to all the values.

import { countOf } from "../../tensors/shape.ts";
import type { FieldValues, PassMeter } from "../backend.ts";
import type { Survey } from "../coder.ts";
import { firstHole, type Grid } from "../grid.ts";
import { toLimbs } from "../limbs.ts";
import { SmallCoder } from "./coder.ts";
import { CONTEXTS, TOKENS, toRoots } from "./model.ts";
import { countTokens } from "./on_cpu.ts";
import { GpuSmallCoder } from "./on_gpu.ts";
import { fitPredictors, type Predictor } from "./predictors.ts";
import { chooseSample } from "./sample.ts";
import { chooseWalk, type ChunkedWalk } from "./walk.ts";

/** The coder for a field of `shape`. It takes one pass over the values. */
export async function fitSmallCoder(
  shape: readonly number[],
  values: FieldValues,
  grid: Grid,
  advance: PassMeter,
  samplePoints?: number,
): Promise<SmallCoder> {
  const { chunking, walk } = chooseWalk(shape);
  const hole = firstHole(grid.type);
  const { positions, inside } = chooseSample(chunking, walk, samplePoints);
  const predictors = toLimbs(grid, await values.pick(positions)).map((indexes) =>
    fitPredictors(indexes, inside, { rank: walk.rank, hole, total: countOf(chunking.view) })
  );

  const survey = tokenSurvey({ chunking, walk }, predictors, hole);
  await values.survey(grid, survey, advance);
  const models = survey.counts.map((counts, limb) => (
    { predictors: predictors[limb], roots: toRoots(counts) }
  ));
  return new SmallCoder(chunking, walk, models);
}

/** Counts, for each limb, how often its predictors leave each token in each context. */
function tokenSurvey(
  { chunking, walk }: ChunkedWalk,
  predictors: Predictor[][],
  hole: number,
): Survey & { counts: Float64Array[] } {
  const counts = predictors.map(() => new Float64Array(CONTEXTS * TOKENS));
  return {
    chunking,
    counts,
    onCpu: (indexes, limb, extents, threads) => {
      const rules = { walk, predictors: predictors[limb], hole };
      return countTokens(indexes, extents, rules, counts[limb], threads);
    },
    onGpu(grid) {
      const roots = new Uint8Array(CONTEXTS * TOKENS); // Counting reads no odds.
      const drafts = predictors.map((predictors) => ({ predictors, roots }));
      const coder = new GpuSmallCoder({ chunking, walk }, drafts, grid);
      return {
        scratchBytes: coder.scratchBytes,
        visit: (batch, values) => coder.countTokens(batch, values, counts),
      };
    },
  };
}
