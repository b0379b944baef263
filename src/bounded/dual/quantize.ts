// Dual quantization: to the grid first, then Lorenzo prediction on the indexes.

import type { OptionNames } from "../../base/options.ts";
import type { ProgressOptions } from "../../base/progress.ts";
import type { AnyTensor, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { PLACEMENT_OPTIONS, type PlacementOptions } from "../../tensors/placement.ts";
import type { Resident } from "../../tensors/resident.ts";
import { run } from "../../tensors/run.ts";
import { BOUND_OPTIONS, type BoundOptions, gridFor } from "../bound.ts";
import { CpuValues } from "../cpu/values.ts";
import { GpuValues } from "../gpu/values.ts";
import type { Grid } from "../grid.ts";
import { checkedInput } from "../input.ts";
import { blocksOf, checkedSizes } from "./blocks.ts";
import { CPU_QUANTIZER, gpuQuantizer, quantizeInChunks } from "./chunks.ts";
import { dualQuantizeOnGpu } from "./on_gpu.ts";
import { DUAL, DualOnGpu } from "./resident.ts";
import type { DualParameters, DualQuantized } from "./types.ts";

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

const OPTIONS: OptionNames<DualQuantizeOptions> = {
  ...BOUND_OPTIONS,
  ...PLACEMENT_OPTIONS,
  radius: true,
  blockSize: true,
};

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
  const input = checkedInput(action, tensor, options, OPTIONS);
  const { shape, count, type } = input;
  const { radius, blockSize } = checkedSizes(action, shape, options);
  const blocks = blocksOf(shape, blockSize);
  const parametersOf = ({ spec: { bound, floor, fillValue }, spacing }: Grid): DualParameters => ({
    shape: [...shape],
    radius,
    blockSize,
    bound,
    step: spacing,
    ...floor !== undefined && { floor },
    ...fillValue !== undefined && { fillValue },
  });
  return await run({
    action,
    operands: [input.operand],
    options,
    async definition(task) {
      const values = new CpuValues(input);
      const rules = { grid: await gridFor(input, values), blocks, radius };
      const coded = await quantizeInChunks(values.data, rules, CPU_QUANTIZER, task);
      return { ...coded, ...parametersOf(rules.grid) };
    },
    async kernels(job) {
      const values = await GpuValues.open(job, input);
      const rules = { grid: await gridFor(input, values), blocks, radius };
      const quantizer = gpuQuantizer(job, type);
      if (count > quantizer.mostValues) {
        const coded = await quantizeInChunks(await values.onHost(), rules, quantizer, job);
        return { ...coded, ...parametersOf(rules.grid) };
      }
      const coded = await dualQuantizeOnGpu(job, values.bytes, rules);
      await job.checkpoint(count, count);
      return new DualOnGpu(coded, type, parametersOf(rules.grid));
    },
  }, DUAL);
}
