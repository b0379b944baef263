// The public `quantize`.

import { layoutOf } from "../formats/layout.ts";
import { tensorOf } from "../formats/stored.ts";
import { traitsOf } from "../formats/table.ts";
import type { Format, ResolvedFormat } from "../formats/types.ts";
import { runJob } from "../gpu/run_job.ts";
import {
  type AnyTensor,
  type GpuTensor,
  residentOnCpu,
  residentTiled,
} from "../tensors/gpu_tensor.ts";
import { operandOf } from "../tensors/operand.ts";
import { type Placed, placeOf } from "../tensors/placement.ts";
import { matrixOf } from "../tensors/shape.ts";
import { downloadTiled } from "../tensors/tiled.ts";
import type { QuantizedTensor } from "../tensors/types.ts";
import { float32Of, hostFloat32 } from "../tensors/values.ts";
import { blameFor } from "./faults.ts";
import { quantizeOnCpu } from "./on_cpu.ts";
import { quantizeOnGpu } from "./on_gpu.ts";
import { type QuantizeOptions, recipeOf } from "./recipe.ts";

/**
 * Stores a tensor in a format. Blocks run along the last axis, and f64 values are first rounded to
 * f32. It rejects, naming the position, if a value is NaN, infinite or too large for the format.
 * When the result is resident on a GPU, that rejection comes when it is first read back.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { quantize } from "@fewbits/fewbits";
 *
 * const data = Float32Array.from({ length: 1024 }, (_, i) => Math.sin(i));
 * const q = await quantize({ data, shape: [4, 256] }, "q4_k");
 * assert.equal(q.data.length, 4 * 144);
 * ```
 */
export function quantize<Input extends AnyTensor, const Options extends QuantizeOptions>(
  tensor: Input,
  format: Format,
  options?: Options,
): Promise<Placed<QuantizedTensor<ResolvedFormat>, Input, Options>>;
export async function quantize(
  tensor: AnyTensor,
  format: Format,
  options: QuantizeOptions = {},
): Promise<QuantizedTensor | GpuTensor> {
  const traits = traitsOf("quantize", format);
  const operand = operandOf("quantize", tensor);
  const { shape } = operand;
  const blame = blameFor("quantize", operand, traits.format.name);
  const recipe = await recipeOf(layoutOf(traits, matrixOf(shape)), blame, options);
  const { backend, resident } = await placeOf("quantize", [operand], options);
  if (backend === "cpu") {
    const result = tensorOf(await quantizeOnCpu(hostFloat32(operand), recipe, options), shape);
    return resident ? residentOnCpu(result) : result;
  }
  return runJob(backend, "quantize", options, async (job) => {
    const matrix = await quantizeOnGpu(job, await float32Of(job, operand), recipe);
    if (resident) return residentTiled(job, shape, matrix);
    return tensorOf(await downloadTiled(job, matrix), shape);
  });
}
