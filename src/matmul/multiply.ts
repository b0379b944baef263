// The operation behind `gemv` and `gemm`.

import { checkOptions, type OptionNames } from "../base/options.ts";
import type { ProgressOptions } from "../base/progress.ts";
import type { AnyTensor, Downloaded, GpuTensor } from "../tensors/gpu_tensor.ts";
import { type Operand, operandOf } from "../tensors/operand.ts";
import { FLOAT_OPTIONS, type OutputOptions, runFloats } from "../tensors/output.ts";
import type { PlacementOptions } from "../tensors/placement.ts";
import { repeatOf } from "../tensors/repeats.ts";
import { checkedShape, countOf, matrixOf, show } from "../tensors/shape.ts";
import { float32Of } from "../tensors/values.ts";
import { multiplyOnCpu } from "./on_cpu.ts";
import { multiplyOnGpu } from "./on_gpu.ts";
import { tiledWeights } from "./weights.ts";

/** Options of `gemv` and `gemm`. */
export interface MultiplyOptions extends PlacementOptions, OutputOptions, ProgressOptions {
  /** Multiplies the product, before the bias is added. Default 1. */
  alpha?: number;
  /** One value for each row of the weights. Default: none. */
  bias?: AnyTensor;
  /**
   * Lets a GPU round the activations to 8 bits where that is faster, as ggml does: for more than 64
   * samples and a format whose levels are bytes. Results are then off by about 0.5%. Default false.
   */
  allowInt8?: boolean;
}

const OPTIONS: OptionNames<MultiplyOptions> = {
  ...FLOAT_OPTIONS,
  alpha: true,
  bias: true,
  allowInt8: true,
};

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
): GpuTensor | Promise<Downloaded | GpuTensor> {
  const action = "multiply";
  checkOptions(action, options, OPTIONS);
  const { alpha = 1 } = options;
  if (typeof alpha !== "number" || !Number.isFinite(Math.fround(alpha))) {
    throw new RangeError(`Cannot multiply: alpha must be a finite f32, not ${alpha}`);
  }
  const bias = options.bias === undefined ? undefined : biasOf(weights, options.bias);
  const samples = countOf(batch);
  const operands = [weights, bias, activations] as const;
  const shape = batch.slice();
  for (let axis = 0; axis < weights.shape.length - 1; axis++) shape.push(weights.shape[axis]);
  const settings = [samples, alpha, options.output, options.allowInt8];
  const repeat = repeatOf({ operands, options, shape, settings });
  return repeat?.again() ?? runFloats({
    action,
    operands,
    options,
    shape: checkedShape(action, shape),
    repeat,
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
