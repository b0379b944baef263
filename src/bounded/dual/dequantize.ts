// The inverse of dual quantization.

import { checkOptions } from "../../base/options.ts";
import type { ProgressOptions } from "../../base/progress.ts";
import { withFill } from "../../tensors/fill.ts";
import type { Downloaded, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { PLACEMENT_OPTIONS, type PlacementOptions } from "../../tensors/placement.ts";
import type { Resident } from "../../tensors/resident.ts";
import { denseResult, TENSOR } from "../../tensors/results.ts";
import { run } from "../../tensors/run.ts";
import { countOf } from "../../tensors/shape.ts";
import type { Tensor } from "../../tensors/types.ts";
import { Grid } from "../grid.ts";
import { blocksOf } from "./blocks.ts";
import { CPU_QUANTIZER, dequantizeInChunks, gpuQuantizer } from "./chunks.ts";
import { dualOperandOf } from "./input.ts";
import { bytesOfCoded, dualDequantizeOnGpu } from "./on_gpu.ts";
import { DualOnGpu } from "./resident.ts";
import type { Coded, DualQuantized } from "./types.ts";

/** Options of {@link dualDequantize}. */
export interface DualDequantizeOptions extends PlacementOptions, ProgressOptions {}

/** A tensor or its resident form, as the codes and the `resident` option decide. */
export type PlacedField<Input, Options> = Options extends { resident: true } ? GpuTensor<Tensor>
  : Options extends { resident: false } ? Tensor
  : Input extends Resident<DualQuantized> ? GpuTensor<Tensor>
  : Tensor;

/**
 * Rebuilds a field from its codes and outliers. The result is what `prequantize` gives.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { dualDequantize, dualQuantize } from "@fewbits/fewbits";
 *
 * const coded = await dualQuantize(Float32Array.of(0.9, 2.2, NaN), { abs: 0.5 });
 * assert.deepEqual((await dualDequantize(coded)).data, Float32Array.of(1, 2, NaN));
 * ```
 */
export function dualDequantize<
  Input extends DualQuantized | Resident<DualQuantized>,
  const Options extends DualDequantizeOptions = Record<never, never>,
>(input: Input, options?: Options): Promise<PlacedField<Input, Options>>;
export async function dualDequantize(
  input: DualQuantized | Resident<DualQuantized>,
  options: DualDequantizeOptions = {},
): Promise<Downloaded | GpuTensor> {
  const action = "dual-dequantize";
  checkOptions(action, options, PLACEMENT_OPTIONS);
  const operand = dualOperandOf(action, input);
  const { type, body, parameters: { shape, radius, blockSize, bound, floor, fillValue } } = operand;
  const grid = new Grid({ type, bound, floor, fillValue });
  const rules = { grid, radius, blocks: blocksOf(shape, blockSize) };
  const count = countOf(shape);
  const field = await run<Downloaded, GpuTensor>({
    action,
    operands: [operand],
    options,
    async definition(task) {
      const data = await dequantizeInChunks(body as Coded, rules, CPU_QUANTIZER, task);
      return { data, shape: [...shape] };
    },
    async kernels(job, output) {
      const quantizer = gpuQuantizer(job, type);
      if (count > quantizer.mostValues) {
        const coded = body instanceof DualOnGpu ? await body.toHost(job) : body;
        return { data: await dequantizeInChunks(coded, rules, quantizer, job), shape: [...shape] };
      }
      const coded = body instanceof DualOnGpu ? body.coded : bytesOfCoded(body);
      const results = await output(count * type.bytes);
      await dualDequantizeOnGpu(job, coded, rules, results);
      await job.checkpoint(count, count);
      return denseResult(shape, type.name, results);
    },
  }, TENSOR);
  return withFill(field, fillValue);
}
