// The public `quantize`.

import { tensorOf } from "../formats/stored.ts";
import type { Format, ResolvedFormat } from "../formats/types.ts";
import {
  type AnyTensor,
  type Downloaded,
  type GpuTensor,
  TensorOnGpu,
} from "../tensors/gpu_tensor.ts";
import { operandOf } from "../tensors/operand.ts";
import type { Placed } from "../tensors/placement.ts";
import { TENSOR } from "../tensors/results.ts";
import { run } from "../tensors/run.ts";
import type { QuantizedTensor } from "../tensors/types.ts";
import { float32Of, hostFloat32 } from "../tensors/values.ts";
import { needsOctets } from "./feedback/method.ts";
import { factorOnCpu, feedbackOnCpu, sumOnCpu } from "./feedback/on_cpu.ts";
import { feedbackOnGpu } from "./feedback/on_gpu.ts";
import { factorOnGpu, sumOnGpu } from "./feedback/sums_on_gpu.ts";
import { warnIfUnweighted } from "./needs_importance.ts";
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
): Promise<Downloaded | GpuTensor> {
  const action = "quantize";
  const operand = operandOf(action, tensor);
  const { shape } = operand;
  const recipe = await recipeOf(operand, format, options);
  warnIfUnweighted(recipe);
  const { tokens } = recipe;
  const inOctets = needsOctets(recipe.layout.traits);
  return run<Downloaded, GpuTensor>({
    action,
    operands: [tokens?.inputs, operand],
    options,
    async definition(task) {
      const values = hostFloat32(operand);
      if (!tokens) return tensorOf(await quantizeOnCpu(values, recipe, task), shape);
      const factored = await factorOnCpu(await sumOnCpu(tokens, task), inOctets, task);
      return tensorOf(await feedbackOnCpu(values, recipe, factored, task), shape);
    },
    async kernels(job) {
      const values = await float32Of(job, operand);
      if (!tokens) return new TensorOnGpu(shape, await quantizeOnGpu(job, values, recipe));
      const factored = await factorOnGpu(job, await sumOnGpu(job, tokens), inOctets);
      return new TensorOnGpu(shape, await feedbackOnGpu(job, values, recipe, factored));
    },
  }, TENSOR);
}
