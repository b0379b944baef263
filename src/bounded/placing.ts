// Places the calls of the operations that are not descriptions for the runner.

import type { Backend } from "../gpu/backend.ts";
import type { Job } from "../gpu/job.ts";
import type { Memory } from "../gpu/memory.ts";
import type { DenseType } from "../tensors/dense.ts";
import { type Downloaded, type GpuTensor, TensorOnGpu } from "../tensors/gpu_tensor.ts";
import { backendOf, type PlacementOptions } from "../tensors/placement.ts";
import { TENSOR } from "../tensors/results.ts";

export async function placeOf(
  action: string,
  [operand]: readonly { readonly home?: Backend }[],
  { device, resident = operand?.home !== undefined }: PlacementOptions,
): Promise<{ backend: Backend; resident: boolean }> {
  return { backend: await backendOf(action, operand?.home, device), resident };
}

export function residentDense(
  job: Job,
  shape: readonly number[],
  type: DenseType,
  bytes: Memory,
): GpuTensor {
  return TENSOR.hold(new TensorOnGpu(shape, { kind: "dense", type, bytes }).keep(job));
}

export function residentOnCpu(host: Downloaded): GpuTensor {
  return TENSOR.hold({ backend: "cpu", host });
}
