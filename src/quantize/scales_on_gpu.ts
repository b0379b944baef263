// Chooses the scales that lie apart from their codes, with shaders/quantize/fit_scales.wgsl.

import type { PlanarTraits } from "../formats/traits.ts";
import { GpuFailure } from "../gpu/errors.ts";
import { ceilDiv, ceilPowerOfTwo, roundDown, runs } from "../base/integers.ts";
import type { Job } from "../gpu/job.ts";
import { bytesOf } from "../base/arrays.ts";
import { type Bytes, type Memory, slice, type Span } from "../gpu/memory.ts";
import { eachRun, type Run } from "../tensors/split.ts";
import { formatKernel, type Tiled } from "../tensors/tiled.ts";
import type { Recipe } from "./recipe.ts";
import { factorRange, FACTORS, POLISHING_STEPS, type ScaleFinder } from "./scale_search.ts";

/** One quantization under way on the GPU. */
export interface Encoding {
  readonly job: Job;
  readonly recipe: Recipe;
  readonly values: Bytes;
  readonly matrix: Tiled;
  readonly faults: Memory;
  readonly importance?: Memory;
}

const THREADS = 256;

/** The importance for `count` values from `first` on: all of it, unless a row exceeds a binding. */
function importanceFor(
  { job, recipe, importance }: Encoding,
  first: number,
  count: number,
): { importance?: Bytes; firstColumn: number } {
  const { cols } = recipe.layout;
  if (!importance || 4 * cols <= job.gpu.limits.bindingBytes) {
    return {
      importance: importance && slice<Span>(importance, 0, 4 * cols),
      firstColumn: first % cols,
    };
  }
  const weights = new Float32Array(count).map((_, i) => recipe.importance![(first + i) % cols]);
  return { importance: bytesOf(weights), firstColumn: 0 };
}

/** Writes the matrix's scales: by rule, by a search, or in a contest with `rivals`. */
export async function fitScales(encoding: Encoding, search: boolean, rivals?: Span): Promise<void> {
  const { job, values, matrix, faults } = encoding;
  const { tiling } = matrix;
  const traits = tiling.traits as PlanarTraits;
  const { rows, perRow, size, crossRows } = tiling.blocks!;
  const cols = crossRows ? tiling.rows * tiling.cols : tiling.cols;
  const capacity = job.gpu.limits.bindingBytes / 4;
  if (Math.min(size, cols) > capacity) {
    throw new GpuFailure(`a block of ${size} values does not fit a binding of this device`);
  }
  const team = Math.min(ceilPowerOfTwo(size / 32), THREADS);
  const fitter = formatKernel(tiling, "fit", "quantize/fit_scales", {
    ALIGNED: cols % 4 === 0 && (size % 4 === 0 || size >= cols),
    TEAM: team,
    TEAM_BITS: Math.log2(team),
    SEARCH: search,
    CONTEST: rivals !== undefined,
    WEIGHTED: search && encoding.importance !== undefined,
    VARIANTS: traits.variants,
    FACTORS,
    POLISHING_STEPS,
  });
  const [lowestFactor, highestFactor] = factorRange(traits);
  // A row that exceeds a binding comes alone, and is cut between its blocks.
  const panelCols = cols <= capacity ? cols : roundDown(capacity, size);
  const fitRows = async (
    { start: row, length: rowCount, buffers }: Run<"floats">,
  ): Promise<void> => {
    for (const [col, colCount] of runs(cols, panelCols)) {
      const firstValue = row * cols + col;
      const blocksPerRow = ceilDiv(colCount, size);
      const blocks = rowCount * blocksPerRow;
      const wordsIn = (span: Span): Span =>
        slice(span, 4 * (row * perRow + col / size), 4 * blocks);
      const { importance, firstColumn } = importanceFor(encoding, firstValue, rowCount * colCount);
      await job.dispatch(fitter, {
        buffers: {
          floats: slice(buffers.floats, 4 * col, 4 * rowCount * colCount),
          faults,
          table: matrix.table,
          scales: wordsIn(matrix.scales!),
          rivals: rivals && wordsIn(rivals),
          importance,
        },
        params: {
          firstValue,
          blocks,
          blocksPerRow,
          blockSize: size,
          cols: colCount,
          tensorCols: tiling.cols,
          firstColumn,
          lowestFactor,
          highestFactor,
        },
        workgroups: ceilDiv(blocks, THREADS / team),
      });
    }
  };
  await job.silently(() => eachRun(job, rows, { floats: [values, 4 * cols] }, fitRows));
}

/** The GPU's ways to choose scales. Each waits for its answer. */
export function gpuScaleFinder(encoding: Encoding): ScaleFinder {
  const { job, matrix } = encoding;
  const words = async (): Promise<Uint32Array> =>
    new Uint32Array((await job.read(matrix.scales!)).buffer);
  return {
    async fit(search) {
      await fitScales(encoding, search);
      return words();
    },
    async contest(incumbents, rivals) {
      await job.write(matrix.scales!, bytesOf(incumbents));
      await fitScales(encoding, true, await job.upload(rivals));
      return words();
    },
  };
}
