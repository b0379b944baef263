// What `gemv` and `gemm` share: checking the operands, and running the product where it belongs.

import type { Job } from "../gpu/job.ts";
import { runJob } from "../gpu/run_job.ts";
import { runs } from "../base/integers.ts";
import { type Bytes, slice, type Span } from "../gpu/memory.ts";
import type { ProgressOptions } from "../base/progress.ts";
import type { AnyTensor, Downloaded, GpuTensor } from "../tensors/gpu_tensor.ts";
import { type Operand, operandOf } from "../tensors/operand.ts";
import { deliverFromCpu, deliverFromGpu, type OutputOptions } from "../tensors/output.ts";
import { outputTypeOf } from "../tensors/output.ts";
import { type PlacementOptions, placeOf } from "../tensors/placement.ts";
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
}

/** The checked operands of a product. */
export interface Factors {
  readonly action: string;
  readonly weights: Operand;
  readonly activations: Operand;
  readonly samples: number;
  readonly alpha: number;
  readonly bias?: Operand;
}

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

/** With no columns there is nothing to sum, and each sample's result is the bias. */
async function writeBias(job: Job, bias: Bytes | undefined, results: Span): Promise<void> {
  const row = bias instanceof Uint8Array
    ? await job.upload(bias)
    : bias ?? await job.zeros(results.size);
  for (const [offset, size] of runs(results.size, row.size)) {
    await job.copy(row, slice(results, offset, size));
  }
}

/** Multiplies `weights` by activations whose leading axes are `batch`. */
export async function multiply(
  weights: Operand,
  activations: Operand,
  batch: readonly number[],
  options: MultiplyOptions,
): Promise<Downloaded | GpuTensor> {
  const action = "multiply";
  const { alpha = 1 } = options;
  if (typeof alpha !== "number" || !Number.isFinite(Math.fround(alpha))) {
    throw new RangeError(`Cannot multiply: alpha must be a finite f32, not ${alpha}`);
  }
  const bias = options.bias === undefined ? undefined : biasOf(weights, options.bias);
  const shape = checkedShape(action, [...batch, ...weights.shape.slice(0, -1)]);
  const type = outputTypeOf(action, options);
  const samples = countOf(batch);
  const { backend, resident } = await placeOf(action, [weights, bias, activations], options);
  const delivery = { shape, type, resident };
  if (backend === "cpu") {
    const factors = { action, weights, activations, samples, alpha, bias };
    return deliverFromCpu(await multiplyOnCpu(factors, options), delivery);
  }
  return runJob(backend, action, options, async (job) => {
    const product = {
      matrix: await tiledWeights(job, action, weights),
      activations: await float32Of(job, activations),
      bias: bias && await float32Of(job, bias),
      samples,
      alpha,
    };
    return deliverFromGpu(
      job,
      delivery,
      (results) =>
        product.matrix.tiling.cols > 0
          ? multiplyOnGpu(job, product, results)
          : writeBias(job, product.bias, results),
    );
  });
}
