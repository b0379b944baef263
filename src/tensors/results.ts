// Tensors as the results of operations.

import { runs } from "../base/integers.ts";
import { type Job, TRANSFER_BYTES } from "../gpu/job.ts";
import { type Bytes, type Memory, sizeOf, slice, type Span } from "../gpu/memory.ts";
import { denseTensor, type DenseType } from "./dense.ts";
import { typeOf } from "./float_types.ts";
import { type Downloaded, GpuTensor, TensorOnGpu } from "./gpu_tensor.ts";
import { type Operand, operandOf } from "./operand.ts";
import type { ResultKind } from "./run.ts";
import { copyTiled, uploadStored } from "./tiled.ts";

/** The kind of result of every operation that gives a tensor. */
export const TENSOR: ResultKind<Downloaded, GpuTensor> = {
  toGpu: (job, host) => copyToGpu(job, operandOf("upload", host)),
  hold(holding) {
    const { shape, format } = holding.backend === "cpu"
      ? { ...holding.host, format: formatOf(holding.host) }
      : holding.value as TensorOnGpu;
    return new GpuTensor(holding, shape, format);
  },
};

function formatOf(host: Downloaded): GpuTensor["format"] {
  return "format" in host ? host.format : { name: typeOf(host.data).name };
}

/** The tensor of plain floats that kernels wrote into `bytes`: host bytes, or one whole memory. */
export function denseResult(
  shape: readonly number[],
  type: DenseType,
  bytes: Bytes,
): Downloaded | TensorOnGpu {
  if (bytes instanceof Uint8Array) return denseTensor(type, shape, bytes);
  return new TensorOnGpu(shape, { kind: "dense", type, bytes: bytes.memory });
}

/** A copy of an operand, in memory of its own. */
export async function copyToGpu(job: Job, { body, shape }: Operand): Promise<TensorOnGpu> {
  if (body.kind === "dense") {
    return new TensorOnGpu(shape, { ...body, bytes: await copyBytes(job, body.bytes) });
  }
  const copy = body.kind === "tiled" ? await copyTiled(job, body) : await uploadStored(job, body);
  return new TensorOnGpu(shape, copy);
}

async function copyBytes(job: Job, bytes: Bytes): Promise<Memory> {
  const memory = await job.allocate(sizeOf(bytes));
  for (const [start, length] of runs(memory.size, TRANSFER_BYTES)) {
    const [from, to] = [slice(bytes, start, length), slice<Span>(memory, start, length)];
    if (from instanceof Uint8Array) await job.write(to, from);
    else await job.copy(from, to);
    await job.checkpoint(start + length, memory.size);
  }
  return memory;
}
