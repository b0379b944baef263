// The dry run: a field as it would come back.

import { runs } from "../base/integers.ts";
import { bytesOf } from "../base/arrays.ts";
import type { Bytes } from "../gpu/memory.ts";
import type { ProgressOptions } from "../base/progress.ts";
import { withFill } from "../tensors/fill.ts";
import { residentDense } from "./placing.ts";
import type { AnyTensor, GpuTensor } from "../tensors/gpu_tensor.ts";
import type { Placed, PlacementOptions } from "../tensors/placement.ts";
import type { Tensor } from "../tensors/types.ts";
import type { BoundOptions } from "./bound.ts";
import { deliver, meter, withField } from "./field.ts";
import { GpuGrid, windowsOf } from "./gpu/values.ts";
import { CPU_RUN, fromLimbs, toLimbs } from "./limbs.ts";

/** Options of {@link prequantize}. */
export interface PrequantizeOptions extends BoundOptions, PlacementOptions, ProgressOptions {}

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
export function prequantize(
  tensor: AnyTensor,
  options: PrequantizeOptions,
): Promise<Tensor | GpuTensor> {
  return withField({ action: "prequantize" }, tensor, options, async (field) => {
    const { job, grid, type, count, host } = field;
    const shape = [...field.shape];
    const advance = meter(options, count);
    const memory = field.resident ? await job?.allocate(count * type.bytes) : undefined;
    const data = new type.array(memory ? 0 : count);
    if (job) {
      const gpuGrid = await GpuGrid.upload(job, grid);
      const results: Bytes = memory ?? bytesOf(data);
      for (const { length, of } of windowsOf(job, type, count)) {
        await gpuGrid.snap(of(field.bytes), of(results), length);
        await advance(length);
      }
    } else {
      for (const [start, length] of runs(count, CPU_RUN)) {
        fromLimbs(
          grid,
          toLimbs(grid, host!.subarray(start, start + length)),
          data.subarray(start, start + length),
        );
        await advance(length);
      }
    }
    const result = memory
      ? residentDense(job!, shape, type.name, memory)
      : await deliver({ data, shape }, field);
    return withFill(result, grid.spec.fillValue);
  });
}
