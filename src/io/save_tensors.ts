// Saves tensors that are in memory or on a device.

import { checkOptions, type OptionNames } from "../base/options.ts";
import { describeFormat } from "../tensors/describe.ts";
import { download } from "../tensors/download.ts";
import { type AnyTensor, GpuTensor } from "../tensors/gpu_tensor.ts";
import { operandOf } from "../tensors/operand.ts";
import { pathOf } from "./contents.ts";
import { elementTypeOf } from "./elements.ts";
import { WRITE_OPTIONS, type WriteOptions } from "./output.ts";
import type { PendingTensor } from "./types.ts";
import { writeTensors } from "./writers.ts";

/** Options of {@link saveTensors}. */
export interface SaveOptions extends WriteOptions {
  /** Text to record in a .safetensors or .gguf file. */
  metadata?: Readonly<Record<string, string>>;
}

const OPTIONS: OptionNames<SaveOptions> = { ...WRITE_OPTIONS, metadata: true };

/** Tensors by name. */
export type NamedTensors = Readonly<Record<string, AnyTensor>> | ReadonlyMap<string, AnyTensor>;

/**
 * Saves tensors as the path's extension says: .safetensors holds any, .gguf holds floats and ggml's
 * formats, and .npy holds one tensor of floats. A tensor given alone is named `"tensor"`. The file
 * appears whole or not at all.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { quantize } from "@fewbits/fewbits";
 * import { readTensor, saveTensors } from "@fewbits/fewbits/io";
 *
 * const path = `${await Deno.makeTempDir()}/layer.safetensors`;
 * const weight = await quantize({ data: new Float32Array(128).fill(1), shape: [2, 64] }, "nf4");
 *
 * await saveTensors(path, { weight });
 * assert.deepEqual(await readTensor(path), weight);
 * ```
 */
export async function saveTensors(
  path: string | URL,
  tensors: AnyTensor | NamedTensors,
  options: SaveOptions = {},
): Promise<void> {
  checkOptions("save tensors", options, OPTIONS);
  const metadata = { ...options.metadata };
  for (const [key, value] of Object.entries(metadata)) {
    if (typeof value === "string") continue;
    throw new TypeError(`Cannot write "${path}": metadata "${key}" is not a string`);
  }
  const pending = named(tensors).map(([name, tensor]) => pendingTensor(name, tensor));
  await writeTensors(pathOf(path), pending, { metadata }, options);
}

function named(tensors: AnyTensor | NamedTensors): [string, AnyTensor][] {
  if (tensors instanceof Map) return [...tensors];
  const isRecord = tensors?.constructor === Object &&
    !("shape" in tensors && Array.isArray(tensors.shape));
  return isRecord ? Object.entries(tensors) : [["tensor", tensors as AnyTensor]];
}

function pendingTensor(name: string, tensor: AnyTensor): PendingTensor {
  const operand = operandOf(`save "${name}"`, tensor);
  const { shape } = operand;
  if (tensor instanceof GpuTensor) {
    return { name, shape, type: tensor.format.name, load: () => download(tensor) };
  }
  const host = ArrayBuffer.isView(tensor) ? { data: tensor } : tensor;
  const type = "format" in host
    ? describeFormat(host.format).format.name
    : elementTypeOf(host.data);
  return { name, shape, type, operand, load: () => Promise.resolve(host) };
}
