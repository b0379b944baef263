// The speed of reading, multiplying and quantizing on a GPU, through the public functions.

import { decodeStretch } from "../../formats/decode.ts";
import { byteLength } from "../../tensors/describe.ts";
import type { Format, ResolvedFormat } from "../../formats/types.ts";
import { gemm } from "../../matmul/gemm.ts";
import { gemv } from "../../matmul/gemv.ts";
import { quantize } from "../../quantize/quantize.ts";
import type { QuantizeOptions } from "../../quantize/recipe.ts";
import { equalImportance } from "../../quantize/needs_importance.ts";
import { noiseAt } from "../../quantize/noise.ts";
import { download } from "../../tensors/download.ts";
import { type GpuTensor, TensorOnGpu } from "../../tensors/gpu_tensor.ts";
import { operandOf } from "../../tensors/operand.ts";
import { TENSOR } from "../../tensors/results.ts";
import type { QuantizedTensor, Tensor } from "../../tensors/types.ts";
import { upload } from "../../tensors/upload.ts";
import { repeated, type Schedule, Stopwatch, uncachedBytes } from "./stopwatch.ts";

/** A matrix in a format. */
export interface Weights {
  format: Format;
  rows: number;
  cols: number;
}

/** A multiplication to time. */
export interface Product extends Weights {
  /** Rows of activations. With 1, the default, the call is `gemv`. */
  samples?: number;
  /** Whether each result is the next call's activations. Needs square weights. */
  chain?: boolean;
  /** As for `gemm`. */
  allowInt8?: boolean;
  /** `[samples, cols]` values. Default: Gaussian ones. */
  activations?: Float32Array;
}

/** What {@link measureProduct} found, and the inputs, for a peer to be timed on. */
export interface ProductSpeed {
  /** GPU time for each call. */
  seconds: number;
  /** The caller's time for each call. */
  wallSeconds: number;
  /** The size of the weights. */
  bytes: number;
  /** Of the last result that was timed: see {@link productError}. */
  error: number;
  /** How many copies of the weights took turns. */
  copies: number;
  weights: QuantizedTensor<ResolvedFormat>;
  activations: Float32Array;
}

const PATTERN_LENGTH = 1_000_003; // A prime, so that no two rows are alike.
const CHECKED_RESULTS = 2000;
let pattern: Float32Array | undefined;

/** Normally distributed values. */
export function normalValues(count: number, deviation: number): Float32Array {
  pattern ??= new Float32Array(PATTERN_LENGTH).map((_, i) =>
    Math.sqrt(-2 * Math.log(noiseAt(i, 1))) * Math.cos(2 * Math.PI * noiseAt(i, 2))
  );
  const once = pattern.subarray(0, count).map((value) => value * deviation);
  const values = new Float32Array(count);
  for (let at = 0; at < count; at += once.length) values.set(once.subarray(0, count - at), at);
  return values;
}

/** Weights that keep the size of the activations, made on the GPU. */
async function randomWeights({ job }: Stopwatch, { rows, cols }: Weights): Promise<GpuTensor> {
  const memory = await repeated(job, normalValues(PATTERN_LENGTH, cols ** -0.5), 4 * rows * cols);
  const floats = new TensorOnGpu([rows, cols], { kind: "dense", type: "f32", bytes: memory });
  return TENSOR.hold(floats.keep(job));
}

/** The same in their format. */
export async function quantizedWeights(
  watch: Stopwatch,
  weights: Weights,
): Promise<GpuTensor<QuantizedTensor<ResolvedFormat>>> {
  using floats = await randomWeights(watch, weights);
  const importance = equalImportance(weights.format, floats.shape);
  return await quantize(floats, weights.format, { importance });
}

/** The relative L2 error of an even sample of `results`, against the product in f64. */
export function productError(
  weights: QuantizedTensor,
  x: Float32Array,
  results: Float32Array,
): number {
  const { body } = operandOf("check a product", weights);
  if (body.kind !== "stored") throw new TypeError("Cannot check a product: expected a host tensor");
  const { rows, cols } = body.layout;
  let error = 0, norm = 0;
  for (
    let at = results.length - 1;
    at >= 0;
    at -= Math.floor(results.length / CHECKED_RESULTS) | 1
  ) {
    const first = Math.floor(at / rows) * cols;
    const exact = decodeStretch(body, { row: at % rows, col: 0, length: cols, start: 0 })
      .reduce((sum, weight, col) => sum + weight * x[first + col], 0);
    error += (results[at] - exact) ** 2;
    norm += exact ** 2;
  }
  return Math.sqrt(error / norm);
}

/** How fast the GPU reads its memory, in bytes a second. No GEMV can beat it. */
export function measureReadCeiling(schedule: Schedule = {}): Promise<number> {
  return Stopwatch.run(
    schedule,
    async (watch) => uncachedBytes(watch.job.gpu) / await watch.gpuTime(() => watch.read()),
  );
}

/** Times `gemv` or `gemm` on resident tensors, and checks the result. */
export function measureProduct(product: Product, schedule: Schedule = {}): Promise<ProductSpeed> {
  const { format, rows, cols, samples = 1, chain = false, allowInt8 } = product;
  return Stopwatch.run(schedule, async (watch) => {
    using held = new DisposableStack();
    const { gpu } = watch.job;
    const bytes = byteLength({ format, shape: [rows, cols] });
    const first = held.use(await quantizedWeights(watch, product));
    const matrices = [first];
    // A chain is never longer than a model is deep, or its values would die out or blow up.
    const copies = chain ? 48 : Math.min(Math.ceil(uncachedBytes(gpu) / bytes), 64);
    while (matrices.length < copies) matrices.push(held.use(await upload(first)));

    const activations = product.activations ?? normalValues(samples * cols, 1).reverse();
    const shape = samples === 1 ? [cols] : [samples, cols];
    const x = held.use(await upload({ data: activations, shape }, { device: gpu.device }));
    let input: GpuTensor = x;
    let result: GpuTensor<Tensor<Float32Array>> | undefined;
    held.defer(() => [input, result].forEach((tensor) => tensor?.dispose()));
    const repeat = async (index: number): Promise<void> => {
      const next = chain && index % copies > 0 ? result! : x;
      for (const old of [input, result]) if (old !== x && old !== next) old?.dispose();
      input = next;
      result = await (samples === 1 ? gemv : gemm)(matrices[index % copies], input, { allowInt8 });
    };

    const seconds = await watch.gpuTime(repeat, chain ? copies : 1);
    const [lastInput, lastResult] = [await download(input), await download(result!)];
    const wallSeconds = await watch.wallTime(repeat, seconds);
    const weights = await download(first);
    const error = productError(weights, lastInput.data as Float32Array, lastResult.data);
    return { seconds, wallSeconds, bytes, error, copies, weights, activations };
  });
}

/** The GPU's seconds for `quantize` from resident f32 to a resident result. */
export function measureQuantize(
  weights: Weights,
  options: Pick<QuantizeOptions, "effort">,
  schedule: Schedule = {},
): Promise<number> {
  return Stopwatch.run(schedule, async (watch) => {
    using floats = await randomWeights(watch, weights);
    const importance = equalImportance(weights.format, floats.shape);
    let result: GpuTensor | undefined;
    try {
      const seconds = await watch.gpuTime(async () => {
        result?.dispose();
        result = await quantize(floats, weights.format, { ...options, importance });
      });
      await download(result!); // Rejects if the work went wrong.
      return seconds;
    } finally {
      result?.dispose();
    }
  });
}
