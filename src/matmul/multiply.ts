// The operation behind `gemv` and `gemm`.

import type { AnyTensor, Downloaded, GpuTensor } from "../tensors/gpu_tensor.ts";
import { type Operand, operandOf } from "../tensors/operand.ts";
import { runFloats } from "../tensors/output.ts";
import { checkedShape, countOf, matrixOf, show } from "../tensors/shape.ts";
import { float32Of } from "../tensors/values.ts";
import { multiplyOnCpu } from "./on_cpu.ts";
import { multiplyOnGpu } from "./on_gpu.ts";
import type { MultiplyOptions } from "./options.ts";
import { remembering, type ResidentCall } from "./repeats.ts";
import { tiledWeights } from "./weights.ts";

/** The error for activations that do not go with the weights. */
export function mismatch(weights: Operand, activations: Operand, wanted: string): RangeError {
  return new RangeError(
    `Cannot multiply: weights of shape ${show(weights.shape)} need ${wanted}, ` +
      `not activations of shape ${show(activations.shape)}`,
  );
}

function biasOf(weights: Operand, given: AnyTensor): Operand {
  const bias = operandOf("multiply", given);
  const { rows } = matrixOf(weights.shape);
  if (countOf(bias.shape) === rows) return bias;
  throw new RangeError(
    `Cannot multiply: weights of shape ${show(weights.shape)} need a bias of ${rows} values, ` +
      `not of shape ${show(bias.shape)}`,
  );
}

/** Multiplies `weights` by activations whose leading axes are `batch`. */
export function multiply(
  weights: Operand,
  activations: Operand,
  batch: readonly number[],
  options: MultiplyOptions,
  call: ResidentCall | undefined,
): Promise<Downloaded | GpuTensor> {
  const action = "multiply";
  const { alpha = 1 } = options;
  if (typeof alpha !== "number" || !Number.isFinite(Math.fround(alpha))) {
    throw new RangeError(`Cannot multiply: alpha must be a finite f32, not ${alpha}`);
  }
  const bias = options.bias === undefined ? undefined : biasOf(weights, options.bias);
  const samples = countOf(batch);
  const shape = checkedShape(action, [...batch, ...weights.shape.slice(0, -1)]);
  return runFloats({
    action,
    operands: [weights, bias, activations],
    options,
    shape,
    around: call && ((kernels) => remembering(call, shape, kernels)),
    definition: (task) =>
      multiplyOnCpu({ action, weights, activations, samples, alpha, bias }, task),
    kernels: async (job, results) =>
      await multiplyOnGpu(job, {
        matrix: await tiledWeights(job, action, weights),
        activations: await float32Of(job, activations),
        bias: bias && await float32Of(job, bias),
        samples,
        alpha,
        allowInt8: options.allowInt8 === true,
      }, results),
  });
}
