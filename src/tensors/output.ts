// Delivers f32 results in the type and the place that the caller asked for.

import type { ResolvedFormat } from "../formats/types.ts";
import type { Job } from "../gpu/job.ts";
import type { Span } from "../gpu/memory.ts";
import {
  convert,
  type Dense,
  denseTensor,
  narrowOnCpu,
  type OutputType,
  TYPE_BYTES,
} from "./dense.ts";
import { type Downloaded, type GpuTensor, residentDense, residentOnCpu } from "./gpu_tensor.ts";
import { countOf } from "./shape.ts";
import type { QuantizedTensor, Tensor } from "./types.ts";

/** The option that chooses a result's float type. */
export interface OutputOptions {
  /** Results are computed in f32 and then rounded to this type. Default `"f32"`. */
  output?: OutputType;
}

/** The host tensor that the `output` option asks for. */
export type Output<Options> = Options extends { output: "f16" } ? Tensor<Float16Array>
  : Options extends { output: "bf16" } ? QuantizedTensor<ResolvedFormat>
  : Options extends { output: "f32" } ? Tensor<Float32Array>
  : Options extends { output: OutputType } ? Downloaded
  : Tensor<Float32Array>;

/** The form that a result is to have. */
export interface Delivery {
  readonly shape: readonly number[];
  readonly type: OutputType;
  readonly resident: boolean;
}

/** The checked `output` option. */
export function outputTypeOf(action: string, { output = "f32" }: OutputOptions): OutputType {
  if (output === "f32" || output === "f16" || output === "bf16") return output;
  throw new RangeError(
    `Cannot ${action}: output must be "f32", "f16" or "bf16", not ${JSON.stringify(output)}`,
  );
}

/** Delivers values that the CPU computed, taking them over. */
export function deliverFromCpu(
  values: Float32Array<ArrayBuffer>,
  { shape, type, resident }: Delivery,
): Downloaded | GpuTensor {
  const tensor = denseTensor(type, shape, narrowOnCpu(values, type));
  return resident ? residentOnCpu(tensor) : tensor;
}

/** Delivers the f32 values that `compute` writes on the GPU. */
export async function deliverFromGpu(
  job: Job,
  { shape, type, resident }: Delivery,
  compute: (values: Span) => Promise<void>,
): Promise<Downloaded | GpuTensor> {
  const count = countOf(shape);
  let memory = await job.allocate(4 * count);
  await compute(memory);
  if (type !== "f32") {
    const wide: Dense = { kind: "dense", type: "f32", bytes: memory };
    memory = await job.allocate(TYPE_BYTES[type] * count);
    await convert(job, wide, { kind: "dense", type, bytes: memory }, count);
  }
  if (resident) return residentDense(job, shape, type, memory);
  return denseTensor(type, shape, await job.read(memory));
}
