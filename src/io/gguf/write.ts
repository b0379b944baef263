// Writes GGUF version 3, one tensor at a time.

import { Buffer } from "node:buffer";
import { GGMLFileQuantizationType } from "npm:@huggingface/gguf@0.4.6";
import { bytesOf } from "../../base/arrays.ts";
import { countOf } from "../../tensors/shape.ts";
import { fitsRows, ggmlByteLength, type GgmlType, ggmlTypeNamed } from "./ggml_types.ts";
import { alignmentOf, pairsOfText, withPairs } from "./pairs.ts";
import { encodeNumber, encodeString } from "./values.ts";
import type { Output } from "../output.ts";
import type { GgufPairs, PendingTensor, TensorInfo } from "../types.ts";

const VERSION = 3;
/** The revision of ggml's block layouts. */
const QUANTIZATION_VERSION = 2;
const MAX_AXES = 4;
const MAX_NAME_BYTES = 63;

/** The header of a file that is yet to be written, and where its tensors go. */
export interface GgufOutline {
  /** With its padding. */
  header: Uint8Array;
  /** Where each tensor starts in the file. */
  offsets: number[];
  /** The size of the file, which ends with the last tensor's padding. */
  size: number;
}

/** Writes the tensors with `ggufPairs` or, given none, with the text in `metadata`. */
export async function writeGguf(
  output: Output,
  tensors: readonly PendingTensor[],
  { metadata, ggufPairs }: { metadata: Record<string, string>; ggufPairs?: GgufPairs },
): Promise<void> {
  // Programs other than llama.cpp have wider limits, which a copy of their files may need.
  if (!ggufPairs) tensors.forEach((tensor) => assertWithinLimits(output.path, tensor));
  const pairs = ggufPairs ?? pairsOfText(output.path, metadata);
  const { header, offsets, size } = outlineGguf(output.path, tensors, pairs);
  await output.write(header);
  for (const [index, tensor] of tensors.entries()) {
    const bytes = bytesOf((await tensor.load()).data);
    const room = (offsets[index + 1] ?? size) - offsets[index];
    await output.write(bytes);
    await output.write(new Uint8Array(room - bytes.byteLength));
  }
}

/** Lays a file out. Its type and quantization version are added unless `given` has them. */
export function outlineGguf(
  path: string,
  tensors: readonly TensorInfo[],
  given: GgufPairs,
): GgufOutline {
  const pairs = new Map([
    ...given,
    ...[...storagePairs(tensors)].filter(([key]) => !given.has(key)),
  ]);
  const alignment = alignmentOf(pairs);
  const aligned = (length: number) => Math.ceil(length / alignment) * alignment;

  const starts = [0];
  const rows = tensors.map((tensor, index) => {
    const type = storableType(path, tensor);
    starts.push(starts[index] + aligned(ggmlByteLength(type, tensor.shape)));
    return encodeRow(tensor, type, starts[index]);
  });
  const unpadded = Buffer.concat([
    Buffer.from("GGUF"),
    encodeNumber("u32", VERSION),
    encodeNumber("u64", tensors.length),
    encodeNumber("u64", pairs.size),
    ...pairs.values(),
    ...rows,
  ]);
  const header = new Uint8Array(aligned(unpadded.length));
  header.set(unpadded);
  const offsets = starts.map((start) => header.length + start);
  return { header, offsets: offsets.slice(0, -1), size: offsets.at(-1)! };
}

function encodeRow({ name, shape }: TensorInfo, type: GgmlType, offset: number): Uint8Array {
  return Buffer.concat([
    encodeString(name),
    encodeNumber("u32", shape.length),
    ...shape.toReversed().map((length) => encodeNumber("u64", length)),
    encodeNumber("u32", type.id),
    encodeNumber("u64", offset),
  ]);
}

/** Labels the file by the type that holds the most values. */
function storagePairs(tensors: readonly TensorInfo[]): GgufPairs {
  const counts = new Map<string, number>();
  for (const { type, shape } of tensors) counts.set(type, (counts.get(type) ?? 0) + countOf(shape));
  const main = [...counts].sort(([, a], [, b]) => b - a)[0]?.[0].toUpperCase();
  // llama.cpp has no label for a pure K-quant. Its "small" mixes come closest.
  const labels: Record<string, unknown> = GGMLFileQuantizationType;
  const label = labels[main] ?? labels[`${main}_S`] ?? labels[`${main}_MOE`];
  return withPairs({
    ...typeof label === "number" && { "general.file_type": { type: "u32", value: label } },
    "general.quantization_version": { type: "u32", value: QUANTIZATION_VERSION },
  });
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
  if (name.includes("\0")) {
    throw unstorable(path, `llama.cpp would end the name ${JSON.stringify(name)} at its NUL`);
  }
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
    throw unstorable(path, `GGUF allows names of ${MAX_NAME_BYTES} bytes, and "${name}" is longer`);
  }
}

function unstorable(path: string, cause: string): Error {
  return new RangeError(`Cannot write "${path}": ${cause}. Write a .safetensors file instead`);
}
