// Writes GGUF version 3, one tensor at a time.

import { Buffer } from "node:buffer";
import { GGMLFileQuantizationType, GGUFValueType } from "npm:@huggingface/gguf@0.4.6";
import { bytesOf } from "../../base/arrays.ts";
import { countOf } from "../../tensors/shape.ts";
import { fitsRows, ggmlByteLength, type GgmlType, ggmlTypeNamed } from "./ggml_types.ts";
import { NO_PAIRS, withPair } from "./pairs.ts";
import type { Output } from "../output.ts";
import type { GgufPairs, PendingTensor, TensorInfo } from "../types.ts";

const VERSION = 3;
/** The revision of ggml's block layouts. */
const QUANTIZATION_VERSION = 2;
const MAX_AXES = 4;
const MAX_NAME_BYTES = 63;

/** Writes the tensors, with either a GGUF file's own metadata or the given strings. */
export async function writeGguf(
  output: Output,
  tensors: readonly PendingTensor[],
  { metadata, ggufPairs }: { metadata: Record<string, string>; ggufPairs?: GgufPairs },
): Promise<void> {
  if (!ggufPairs) tensors.forEach((tensor) => assertWithinLimits(output.path, tensor));
  const pairs = withStorageKeys(ggufPairs ?? pairsOf(metadata), tensors);
  const padding = (length: number) => new Uint8Array(-length & (pairs.alignment - 1));

  let offset = 0;
  const table = tensors.flatMap((tensor) => {
    const type = storableType(output.path, tensor);
    const name = Buffer.from(tensor.name);
    const axes = tensor.shape.toReversed();
    const row = [
      u64(name.length),
      name,
      u32(axes.length),
      ...axes.map(u64),
      u32(type.id),
      u64(offset),
    ];
    const length = ggmlByteLength(type, tensor.shape);
    offset += length + padding(length).length;
    return row;
  });
  const preamble = [Buffer.from("GGUF"), u32(VERSION), u64(tensors.length), u64(pairs.count)];
  const writeAligned = async (bytes: Uint8Array) => {
    await output.write(bytes);
    await output.write(padding(bytes.byteLength));
  };
  await writeAligned(Buffer.concat([...preamble, pairs.bytes, ...table]));
  for (const tensor of tensors) await writeAligned(bytesOf((await tensor.load()).data));
}

function u32(value: number): Uint8Array {
  return bytesOf(Uint32Array.of(value));
}

function u64(value: number): Uint8Array {
  return bytesOf(BigUint64Array.of(BigInt(value)));
}

function pairsOf(metadata: Record<string, string>): GgufPairs {
  return Object.entries(metadata).reduce(
    (pairs, [key, value]) => withPair(pairs, key, { type: GGUFValueType.STRING, value }),
    NO_PAIRS,
  );
}

/** Labels the file by the type that holds the most values. */
function withStorageKeys(pairs: GgufPairs, tensors: readonly TensorInfo[]): GgufPairs {
  const counts = new Map<string, number>();
  for (const { type, shape } of tensors) counts.set(type, (counts.get(type) ?? 0) + countOf(shape));
  const main = [...counts].sort(([, a], [, b]) => b - a)[0]?.[0].toUpperCase();
  // llama.cpp has no label for a pure k-quant. Its "small" mixes come closest.
  const labels: Record<string, unknown> = GGMLFileQuantizationType;
  const label = labels[main] ?? labels[`${main}_S`] ?? labels[`${main}_MOE`];
  const type = GGUFValueType.UINT32;
  if (label !== undefined) pairs = withPair(pairs, "general.file_type", { type, value: label });
  return withPair(pairs, "general.quantization_version", { type, value: QUANTIZATION_VERSION });
}

function storableType(path: string, { name, shape, type }: TensorInfo): GgmlType {
  const known = ggmlTypeNamed(type);
  if (!known) {
    throw unstorable(path, `tensor "${name}" is ${type}, which fewbits cannot write to GGUF`);
  }
  if (!fitsRows(known, shape)) {
    throw unstorable(
      path,
      `GGUF needs ${type} rows in multiples of ${known.blockSize}, and "${name}" has ${
        shape.at(-1)
      }`,
    );
  }
  return known;
}

function assertWithinLimits(path: string, { name, shape }: TensorInfo): void {
  if (shape.length > MAX_AXES) {
    throw unstorable(path, `GGUF allows ${MAX_AXES} axes, and "${name}" has ${shape.length}`);
  }
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
    throw unstorable(path, `GGUF allows names of ${MAX_NAME_BYTES} bytes, and "${name}" is longer`);
  }
}

function unstorable(path: string, cause: string): Error {
  return new RangeError(`Cannot write "${path}": ${cause}. Write a .safetensors file instead`);
}
