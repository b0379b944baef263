// Quantizes into tiles, with shaders/quantize/encode.wgsl.

import { ceilDiv, roundUp } from "../base/integers.ts";
import type { Job } from "../gpu/job.ts";
import { bytesOf } from "../base/arrays.ts";
import { type Bytes, type Memory, slice, type Span } from "../gpu/memory.ts";
import { allocateTiled, bindPanel, formatKernel, type Tiled } from "../tensors/tiled.ts";
import { eachPanel } from "../tensors/split.ts";
import { denseExtent } from "../tensors/tiling.ts";
import { explainFaults } from "./faults.ts";
import type { Recipe } from "./recipe.ts";
import { nestScales } from "./scale_search.ts";
import { type Encoding, fitScales, gpuScaleFinder } from "./scales_on_gpu.ts";

/** Rounding that needs whole rows, and so runs between two launches of the encoder. */
export interface Feedback {
  /** The weight of each column in the choice of scales. */
  readonly importance: Memory;
  /** The codes under the scales that `matrix` holds, row-major and as f32. */
  codesFor(matrix: Tiled): Promise<Bytes>;
}

const THREADS = 64;

/**
 * Runs the encoder. If the codes are to `"follow"`, it stores only the scales. If they are
 * `"given"`, it reads them in place of the values, and only packs them.
 */
async function encodeTiles(encoding: Encoding, codes?: "follow" | "given"): Promise<void> {
  const { job, recipe, values, matrix, faults, importance } = encoding;
  const { tiling } = matrix;
  const { traits, tileRows, recordSize } = tiling;
  const inBlocks = traits.kind === "blocks"; // Otherwise `fitScales` has done the searching.
  const encoder = formatKernel(tiling, "encode", `quantize/${traits.levels ? "steps" : "encode"}`, {
    SEARCH: inBlocks && recipe.best,
    WEIGHTED: inBlocks && importance !== undefined,
    STOCHASTIC: recipe.seed !== undefined,
    CODES_FOLLOW: codes === "follow",
    CODES_GIVEN: codes === "given",
  });
  await eachPanel(job, tiling, [values, 4], async (panel) => {
    const { buffers, params } = bindPanel(matrix, panel);
    const [offset, size] = denseExtent(tiling, panel);
    const groups = roundUp(panel.rows, tileRows) * params.records * recordSize / traits.groupSize;
    await job.dispatch(encoder, {
      buffers: {
        ...buffers,
        floats: slice(values, offset, size),
        faults,
        importance: importance &&
          slice<Span>(importance, 4 * panel.col, 4 * params.records * recordSize),
      },
      params: { ...params, firstValue: offset / 4, best: +recipe.best, seed: recipe.seed ?? 0 },
      workgroups: ceilDiv(groups, THREADS),
    });
  });
}

/** Both launches of the encoder, with `feedback`'s rounding between them. */
async function encodeWithFeedback(encoding: Encoding, feedback: Feedback): Promise<void> {
  const codes = await encoding.job.silently(async () => {
    await encodeTiles(encoding, "follow");
    return await feedback.codesFor(encoding.matrix);
  });
  await encodeTiles({ ...encoding, values: codes }, "given");
}

/** Queues the quantization of row-major f32 values. Any fault among them joins the job's verdicts. */
export async function quantizeOnGpu(
  job: Job,
  source: Bytes,
  recipe: Recipe,
  feedback?: Feedback,
): Promise<Tiled> {
  const { layout, blame } = recipe;
  // Scales that lie apart take a pass of their own, and the values should cross the bus only once.
  const values = layout.blocks && source instanceof Uint8Array ? await job.upload(source) : source;
  const matrix = await allocateTiled(job, layout);
  const importance = recipe.importance ? await job.upload(recipe.importance) : feedback?.importance;
  const faults = await job.flag((words) => explainFaults(blame, words));
  const encoding = { job, recipe, values, matrix, faults, importance };
  const encode = (): Promise<void> =>
    feedback ? encodeWithFeedback(encoding, feedback) : encodeTiles(encoding);

  if (!layout.traits.format.doubleQuant) {
    if (layout.blocks) await fitScales(encoding, recipe.best);
    await encode();
    return matrix;
  }
  const { nested, scales, forRounding } = await nestScales(recipe, gpuScaleFinder(encoding));
  await job.write(matrix.scales!, bytesOf(forRounding));
  await encode();
  await job.write(matrix.scales!, bytesOf(scales));
  return { ...matrix, nested };
}
