// What the small operations of a forward pass share: they read f32 tensors, at least one of them
// resident, give a resident one, and treat each row apart from the others.

import { runs } from "../../base/integers.ts";
import type { Job } from "../../gpu/job.ts";
import type { Kernel } from "../../gpu/kernel.ts";
import { type Bytes, sizeOf, type Span } from "../../gpu/memory.ts";
import type { Params } from "../../gpu/commands.ts";
import type { AnyTensor, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { operandOf } from "../../tensors/operand.ts";
import { runFloats } from "../../tensors/output.ts";
import { countOf, matrixOf } from "../../tensors/shape.ts";
import { eachRun, type Strided } from "../../tensors/split.ts";
import type { Tensor } from "../../tensors/types.ts";
import { float32Of, hostFloat32 } from "../../tensors/values.ts";

/** f32 values on a device. */
export type Values = GpuTensor<Tensor<Float32Array>>;

/** What an error in any of these operations says could not be done. */
export const ACTION = "run the model";

type Inputs = Readonly<Record<string, AnyTensor | undefined>>;
type Each<Given extends Inputs, Form> = {
  [Name in keyof Given]: undefined extends Given[Name] ? Form | undefined : Form;
};

/** One operation. Its inputs have the names of its kernel's buffers. */
export interface Step<Given extends Inputs> {
  readonly inputs: Given;
  /** Of the result. */
  readonly shape: readonly number[];
  /** Fills `results`, which start as zeros. */
  definition(inputs: Each<Given, Float32Array>, results: Float32Array): void;
  kernels(job: Job, inputs: Each<Given, Bytes>, results: Span): Promise<void>;
}

/** Runs `step` where its inputs live. */
export function runStep<Given extends Inputs>(step: Step<Given>): Promise<Values> {
  const names = Object.keys(step.inputs).filter((name) => step.inputs[name]);
  const operands = names.map((name) => operandOf(ACTION, step.inputs[name]!));
  return runFloats({
    action: ACTION,
    operands,
    options: { resident: true },
    shape: step.shape,
    definition() {
      const inputs = Object.fromEntries(names.map((name, i) => [name, hostFloat32(operands[i])]));
      const results = new Float32Array(countOf(step.shape));
      step.definition(inputs as Each<Given, Float32Array>, results);
      return results;
    },
    async kernels(job, results) {
      const inputs: Record<string, Bytes> = {};
      for (const [i, name] of names.entries()) inputs[name] = await float32Of(job, operands[i]);
      await step.kernels(job, inputs as Each<Given, Bytes>, results);
    },
  }) as Promise<Values>;
}

/** A launch over independent rows. Its kernel is told the `count` that it sees, and `firstRow`. */
export interface RowLaunch {
  readonly count: number;
  /** The buffers that hold an equal share for each row. */
  readonly byRow: Readonly<Record<string, Bytes | undefined>>;
  /** The buffers that every row reads whole. */
  readonly shared?: Readonly<Record<string, Bytes | undefined>>;
  readonly params: Params;
  /** It may be a fraction. */
  readonly workgroupsPerRow: number;
}

/** Queues `kernel` on as many rows at a time as fit the device's bindings. */
export function dispatchRows(job: Job, kernel: Kernel, launch: RowLaunch): Promise<void> {
  const arrays: Record<string, Strided> = {};
  const shared = { ...launch.shared };
  for (const [name, bytes] of Object.entries(launch.byRow)) {
    if (bytes) arrays[name] = [bytes, sizeOf(bytes) / launch.count];
    else shared[name] = undefined;
  }
  return eachRun(job, launch.count, arrays, ({ start, length, buffers }) =>
    job.dispatch(kernel, {
      buffers: { ...shared, ...buffers },
      params: { ...launch.params, firstRow: start, count: length },
      workgroups: Math.ceil(length * launch.workgroupsPerRow),
    }));
}

/** The same for a section of shaders/model/each_value.wgsl, whose result has `shape`. */
export function dispatchEachValue(
  job: Job,
  kernel: Kernel,
  shape: readonly number[],
  { byRow, shared, params }: Pick<RowLaunch, "byRow"> & Partial<RowLaunch>,
): Promise<void> {
  const { rows: count, cols: width } = matrixOf(shape);
  const launch = { count, byRow, shared, params: { ...params, width } };
  return dispatchRows(job, kernel, { ...launch, workgroupsPerRow: width / 256 });
}

/** Views of the rows of `values`. */
export function rowsIn(values: Float32Array, width: number): Float32Array[] {
  return Array.from(runs(values.length, width), ([at]) => values.subarray(at, at + width));
}
