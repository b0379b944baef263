// What every operation that takes a field and a bound does first: check them, and find the grid.

import type { Job } from "../gpu/job.ts";
import { runJob } from "../gpu/run_job.ts";
import { bytesOf } from "../base/arrays.ts";
import type { Bytes } from "../gpu/memory.ts";
import { checkpoint, type ProgressOptions } from "../base/progress.ts";
import { arrayOf } from "../tensors/dense.ts";
import { fillAsStored } from "../tensors/fill.ts";
import type { AnyTensor, GpuTensor } from "../tensors/gpu_tensor.ts";
import { type Operand, operandOf } from "../tensors/operand.ts";
import { placeOf, residentDense, residentOnCpu } from "./placing.ts";
import type { PlacementOptions } from "../tensors/placement.ts";
import { countOf } from "../tensors/shape.ts";
import type { FloatArray, Tensor } from "../tensors/types.ts";
import { float32Of, hostValues } from "../tensors/values.ts";
import {
  type Asked,
  askedBound,
  type BoundOptions,
  gridFor,
  needsRange,
  rangeOf,
  roundFill,
} from "./bound.ts";
import { F32, FLOAT_TYPES, type FloatType, typeOf } from "./floats.ts";
import { largestBuffer, rangeOnGpu } from "./gpu/values.ts";
import type { Grid } from "./grid.ts";

/** The values that an operation works on. */
export interface Field {
  readonly type: FloatType;
  readonly shape: readonly number[];
  readonly count: number;
  /** The job on the GPU. Without one, the CPU does the work. */
  readonly job?: Job;
  /** Where a kernel best reads the values. */
  readonly bytes: Bytes;
  /** The values, if the host has them. */
  readonly host?: FloatArray;
}

/** A field with the grid that keeps its bound. */
export interface BoundedField extends Field {
  readonly asked: Asked;
  readonly grid: Grid;
  /** Whether a result stays on the device. */
  readonly resident: boolean;
}

/** How an operation is named and how it reads. */
export interface Operation {
  action: string;
  /** Whether it goes through the values more than once, whatever the bound. */
  rereads?: boolean;
}

/** Checks the arguments, and runs `work` on the back end that they choose. */
export async function withField<T>(
  { action, rereads }: Operation,
  tensor: AnyTensor,
  options: BoundOptions & PlacementOptions & ProgressOptions,
  work: (field: BoundedField) => Promise<T>,
): Promise<T> {
  const operand = operandOf(action, tensor);
  const asked = askedBound(action, options);
  const { body, shape } = operand;
  const ownType = FLOAT_TYPES.find(({ name }) => body.kind === "dense" && name === body.type);
  const type = ownType ?? F32;
  const declared = options.fillValue ?? (tensor as BoundOptions).fillValue;
  const stored = typeof declared === "number" ? fillAsStored(operand, declared) : declared;
  const fillValue = roundFill(action, type, stored);
  const { backend, resident } = await placeOf(action, [operand], options);
  const common = { type, shape, count: countOf(shape), asked, resident };
  options.signal?.throwIfAborted();

  if (backend === "cpu") {
    const host = hostValues(operand);
    const grid = await gridFor(asked, { type, fillValue }, () => rangeOf(host, fillValue));
    return await work({ ...common, grid, host, bytes: bytesOf(host) });
  }
  return await runJob(backend, action, options, async (job) => {
    let bytes = await bytesOnEitherSide(job, operand, ownType !== undefined);
    const host = bytes instanceof Uint8Array ? arrayOf(type.name, bytes) : undefined;
    if (host && (rereads || needsRange(asked)) && host.byteLength <= largestBuffer(job)) {
      bytes = await job.upload(host);
    }
    const field = { ...common, job, bytes, host };
    const grid = await gridFor(asked, { type, fillValue }, () => rangeOnGpu(job, field, fillValue));
    return await work({ ...field, grid });
  });
}

async function bytesOnEitherSide(job: Job, operand: Operand, plain: boolean): Promise<Bytes> {
  job.inherit(operand.verdicts);
  return plain && operand.body.kind === "dense"
    ? operand.body.bytes
    : await float32Of(job, operand);
}

/** The values of a field on the host, downloaded if need be. */
export async function onHost({ host, job, type, bytes }: Field): Promise<FloatArray> {
  return host ?? arrayOf(type.name, bytes instanceof Uint8Array ? bytes : await job!.read(bytes));
}

/** A function that reports so much more of `total` as done, and throws if the call was aborted. */
export function meter(options: ProgressOptions, total: number): (more: number) => Promise<void> {
  let done = 0;
  return async (more) => await checkpoint(options, done += more, total);
}

/** A result that is on the host, moved to the device if it should live there. */
export async function deliver(
  tensor: Tensor,
  { job, resident }: { job?: Job; resident: boolean },
): Promise<Tensor | GpuTensor> {
  if (!resident) return tensor;
  if (!job) return residentOnCpu(tensor);
  return residentDense(job, tensor.shape, typeOf(tensor.data).name, await job.upload(tensor.data));
}
