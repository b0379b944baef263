// Dual quantization: to the grid first, then Lorenzo prediction on the indexes.

import type { Job } from "../../gpu/job.ts";
import { bytesOf } from "../../base/arrays.ts";
import type { ProgressOptions } from "../../base/progress.ts";
import type { AnyTensor, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { operandOf } from "../../tensors/operand.ts";
import type { PlacementOptions } from "../../tensors/placement.ts";
import { Resident } from "../../tensors/resident.ts";
import type { FloatArray } from "../../tensors/types.ts";
import type { BoundOptions } from "../bound.ts";
import { meter, onHost, withField } from "../field.ts";
import { mostDualValues, quantizeOnGpu, readCoded } from "./on_gpu.ts";
import { CPU_RUN } from "../limbs.ts";
import { blocksOf, checkedSizes, type Coded, type DualRules, quantizeOnCpu } from "./blocks.ts";
import { quantizeInChunks } from "./chunks.ts";
import { type DualQuantized, residentDual } from "./types.ts";

/** Options of {@link dualQuantize}. */
export interface DualQuantizeOptions extends BoundOptions, PlacementOptions, ProgressOptions {
  /** A residual of this size or more is an outlier. From 1 to 32,768. Default: 512. */
  radius?: number;
  /**
   * The side of a block. Default: 32, 16 or 8 in one, two or three dimensions. At most 1,024, 128
   * or 32.
   */
  blockSize?: number;
}

/** {@link DualQuantized} or its resident form, as the tensor and the `resident` option decide. */
export type PlacedDual<Input, Options> = Options extends { resident: true }
  ? Resident<DualQuantized>
  : Options extends { resident: false } ? DualQuantized
  : Input extends GpuTensor ? Resident<DualQuantized>
  : DualQuantized;

/**
 * Moves a field to the grid of a bound, predicts each index from its neighbours in the same block,
 * and gives the residuals as codes. The infinities, `fillValue` and NaN without a payload are
 * always outliers.
 *
 * Axes of length 1 do not count, and all before the last two are merged into one.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { dualQuantize } from "@fewbits/fewbits";
 *
 * const { codes, outliers } = await dualQuantize(Float32Array.of(3, 5, 4, 900), { abs: 0.5 });
 * assert.deepEqual(codes, Uint16Array.of(512 + 3, 512 + 2, 512 - 1, 0));
 * assert.deepEqual(outliers, { indices: Uint32Array.of(3), values: Float32Array.of(900) });
 * ```
 */
export function dualQuantize<Input extends AnyTensor, const Options extends DualQuantizeOptions>(
  tensor: Input,
  options: Options,
): Promise<PlacedDual<Input, Options>>;
export async function dualQuantize(
  tensor: AnyTensor,
  options: DualQuantizeOptions,
): Promise<DualQuantized | Resident<DualQuantized>> {
  const action = "dual-quantize";
  const { shape } = operandOf(action, tensor);
  const { radius, blockSize } = checkedSizes(action, shape, options ?? {});
  return await withField({ action }, tensor, options, async (field) => {
    const { job, grid, type, count, resident } = field;
    const { bound, floor, fillValue } = grid.spec;
    const parameters = {
      shape: [...shape],
      radius,
      blockSize,
      bound,
      step: grid.spacing,
      ...floor !== undefined && { floor },
      ...fillValue !== undefined && { fillValue },
    };
    const rules = { grid, radius, blocks: blocksOf(shape, blockSize) };
    const advance = meter(options, count);
    const mostValues = job ? mostDualValues(job, type) : CPU_RUN;

    if (job && count <= mostValues) {
      const coded = await quantizeOnGpu(job, field.bytes, rules);
      await advance(count);
      if (resident) return residentDual(job, coded, type, parameters);
      return { ...await readCoded(job, coded, type), ...parameters };
    }
    const quantizeChunk = job ? throughGpu.bind(null, job) : quantizeOnCpu;
    const { codes, outliers } = await quantizeInChunks(await onHost(field), rules, {
      mostValues,
      advance,
    }, quantizeChunk);
    const host = { codes, outliers, ...parameters };
    if (!resident) return host;
    if (!job) return new Resident({ backend: "cpu", host });
    const uploaded = {
      codes: await job.upload(codes),
      indices: await job.upload(outliers.indices),
      values: await job.upload(outliers.values),
    };
    return residentDual(job, uploaded, type, parameters);
  });
}

async function throughGpu(job: Job, values: FloatArray, rules: DualRules): Promise<Coded> {
  const coded = await quantizeOnGpu(job, bytesOf(values), rules);
  const host = await readCoded(job, coded, rules.grid.type);
  for (const memory of Object.values(coded)) job.free(memory);
  return host;
}
