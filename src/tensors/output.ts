// Operations whose results are f32 values, which the caller may want in a narrower type.

import type { OptionNames } from "../base/options.ts";
import type { ProgressOptions, Task } from "../base/progress.ts";
import type { ResolvedFormat } from "../formats/types.ts";
import type { Job } from "../gpu/job.ts";
import type { Bytes, Span } from "../gpu/memory.ts";
import { convert, denseTensor, narrowOnCpu, type OutputType, TYPE_BYTES } from "./dense.ts";
import type { Downloaded, GpuTensor } from "./gpu_tensor.ts";
import { PLACEMENT_OPTIONS, type PlacementOptions } from "./placement.ts";
import { denseResult, TENSOR } from "./results.ts";
import { type Kernels, type Operation, run } from "./run.ts";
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

type FloatOptions = PlacementOptions & OutputOptions & ProgressOptions;

/** The names of the options of every such operation. */
export const FLOAT_OPTIONS: OptionNames<FloatOptions> = { ...PLACEMENT_OPTIONS, output: true };

/** An {@link Operation} that gives f32 values. */
export type FloatOperation =
  & Pick<Operation<unknown>, "action" | "operands">
  & {
    readonly options: FloatOptions;
    readonly shape: readonly number[];
    /** Wraps all the work on a GPU, the rounding to the output's type included. */
    around?(kernels: Kernels<Downloaded>): Kernels<Downloaded>;
    /** Returns a new array, which the result takes over. */
    definition(task: Task): Float32Array<ArrayBuffer> | Promise<Float32Array<ArrayBuffer>>;
  }
  & (
    | { readonly writeOnly?: false; kernels(job: Job, results: Span): Promise<void> }
    // Kernels that never read their results can write them straight to the host.
    | { readonly writeOnly: true; kernels(job: Job, results: Bytes): Promise<void> }
  );

/** Runs it, and rounds the values to the type of the `output` option. */
export function runFloats(operation: FloatOperation): Promise<Downloaded | GpuTensor> {
  const { action, operands, options, shape } = operation;
  const type = outputTypeOf(action, options);
  const count = countOf(shape);
  const kernels: Kernels<Downloaded> = async (job, output) => {
    if (operation.writeOnly && type === "f32") {
      const results = await output(4 * count);
      await operation.kernels(job, results);
      return denseResult(shape, type, results);
    }
    const results = await job.allocate(4 * count);
    await operation.kernels(job, results);
    if (type === "f32") return denseResult(shape, type, results);
    const bytes = await output(TYPE_BYTES[type] * count);
    await job.silently(() => convert(job, { type: "f32", bytes: results }, { type, bytes }, count));
    return denseResult(shape, type, bytes);
  };
  return run<Downloaded, GpuTensor>({
    action,
    operands,
    options,
    async definition(task) {
      return denseTensor(type, shape, narrowOnCpu(await operation.definition(task), type));
    },
    kernels: operation.around?.(kernels) ?? kernels,
  }, TENSOR);
}

function outputTypeOf(action: string, { output = "f32" }: OutputOptions): OutputType {
  if (output === "f32" || output === "f16" || output === "bf16") return output;
  throw new RangeError(
    `Cannot ${action}: output must be "f32", "f16" or "bf16", not ${JSON.stringify(output)}`,
  );
}
