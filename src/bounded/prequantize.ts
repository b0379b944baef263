// The dry run: a field as it would come back.

import { runs } from "../base/integers.ts";
import type { OptionNames } from "../base/options.ts";
import type { ProgressOptions } from "../base/progress.ts";
import { withFill } from "../tensors/fill.ts";
import type { AnyTensor, Downloaded, GpuTensor } from "../tensors/gpu_tensor.ts";
import { type Placed, PLACEMENT_OPTIONS, type PlacementOptions } from "../tensors/placement.ts";
import { denseResult, TENSOR } from "../tensors/results.ts";
import { run } from "../tensors/run.ts";
import { eachRun } from "../tensors/split.ts";
import type { Tensor } from "../tensors/types.ts";
import { BOUND_OPTIONS, type BoundOptions, gridFor } from "./bound.ts";
import { CPU_RUN } from "./cpu/batches.ts";
import { CpuValues } from "./cpu/values.ts";
import { GpuGrid } from "./gpu/grid.ts";
import { GpuValues } from "./gpu/values.ts";
import { checkedInput } from "./input.ts";
import { fromLimbs, toLimbs } from "./limbs.ts";

/** Options of {@link prequantize}. */
export interface PrequantizeOptions extends BoundOptions, PlacementOptions, ProgressOptions {}

const OPTIONS: OptionNames<PrequantizeOptions> = { ...BOUND_OPTIONS, ...PLACEMENT_OPTIONS };

/**
 * Moves each value to the grid of a bound. The result is exactly what `decompress` and
 * `dualDequantize` return under that bound, without the work of coding it.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { prequantize } from "@fewbits/fewbits";
 *
 * const { data } = await prequantize(Float32Array.of(0.3, 1.7, NaN), { abs: 0.5 });
 * assert.deepEqual(data, Float32Array.of(0, 2, NaN));
 * ```
 */
export function prequantize<Input extends AnyTensor, const Options extends PrequantizeOptions>(
  tensor: Input,
  options: Options,
): Promise<Placed<Tensor, Input, Options>>;
export async function prequantize(
  tensor: AnyTensor,
  options: PrequantizeOptions,
): Promise<Downloaded | GpuTensor> {
  const action = "prequantize";
  const input = checkedInput(action, tensor, options, OPTIONS);
  const { shape, count, type } = input;
  const field = await run<Downloaded, GpuTensor>({
    action,
    operands: [input.operand],
    options,
    async definition(task) {
      const values = new CpuValues(input);
      const grid = await gridFor(input, values);
      const data = new type.array(count);
      for (const [start, length] of runs(count, CPU_RUN)) {
        const end = start + length;
        fromLimbs(grid, toLimbs(grid, values.data.subarray(start, end)), data.subarray(start, end));
        await task.checkpoint(end, count);
      }
      return { data, shape: [...shape] };
    },
    async kernels(job, output) {
      const values = await GpuValues.open(job, input);
      const grid = await GpuGrid.upload(job, await gridFor(input, values));
      const results = await output(count * type.bytes);
      await eachRun(
        job,
        count,
        { values: [values.bytes, type.bytes], results: [results, type.bytes] },
        ({ buffers, length }) => grid.snap(buffers.values, buffers.results, length),
      );
      return denseResult(shape, type.name, results);
    },
  }, TENSOR);
  return withFill(field, input.fillValue);
}
