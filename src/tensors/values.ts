// The plain values of any operand, for the CPU or for a kernel.

import { decodeStretch, stretches } from "../formats/decode.ts";
import { tensorOf } from "../formats/stored.ts";
import type { Job } from "../gpu/job.ts";
import type { Bytes } from "../gpu/memory.ts";
import { arrayOf, convert, denseTensor } from "./dense.ts";
import type { Downloaded } from "./gpu_tensor.ts";
import type { Operand } from "./operand.ts";
import { countOf } from "./shape.ts";
import { decodeTiled, memoriesOf, uploadStored } from "./tiled.ts";
import type { FloatArray } from "./types.ts";

/** The values of an operand that is not on a GPU, decoded if need be. Do not modify them. */
export function hostValues({ body, shape }: Operand): FloatArray {
  if (body.kind === "stored") {
    const values = new Float32Array(countOf(shape));
    for (const stretch of stretches(body.layout)) {
      values.set(decodeStretch(body, stretch), stretch.start);
    }
    return values;
  }
  if (body.kind === "dense" && body.type !== "bf16" && body.bytes instanceof Uint8Array) {
    return arrayOf(body.type, body.bytes);
  }
  throw new Error("Cannot read a tensor on the GPU without downloading it");
}

/** The same as f32. */
export function hostFloat32(operand: Operand): Float32Array {
  const values = hostValues(operand);
  return values instanceof Float32Array ? values : new Float32Array(values);
}

/** A copy of an operand that is not on a GPU, sharing nothing with it. */
export function copyOnHost({ body, shape }: Operand): Downloaded {
  if (body.kind === "tiled" || !(body.bytes instanceof Uint8Array)) {
    throw new Error("Cannot copy a tensor on the GPU without downloading it");
  }
  const bytes = new Uint8Array(body.bytes);
  if (body.kind === "dense") return denseTensor(body.type, shape, bytes);
  return tensorOf({ ...body, bytes }, shape);
}

/** Writes an operand's values into `into` as f32. */
export async function writeFloat32(job: Job, operand: Operand, into: Bytes): Promise<void> {
  const { body, shape } = operand;
  if (body.kind === "dense") {
    return await convert(job, body, { type: "f32", bytes: into }, countOf(shape));
  }
  const matrix = body.kind === "tiled" ? body : await uploadStored(job, body);
  await decodeTiled(job, matrix, into);
  if (matrix !== body) memoriesOf(matrix).forEach((memory) => job.free(memory));
}

/** An operand's values as f32: where they are if they are f32 already, and otherwise on the GPU. */
export async function float32Of(job: Job, operand: Operand): Promise<Bytes> {
  const { body, shape } = operand;
  if (body.kind === "dense" && body.type === "f32") return body.bytes;
  const memory = await job.allocate(4 * countOf(shape));
  await job.silently(() => writeFloat32(job, operand, memory));
  return memory;
}
