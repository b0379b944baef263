// Reads GGUF, llama.cpp's model file, whole or split into numbered parts.

import { basename } from "node:path";
import {
  GGMLQuantizationType,
  gguf,
  type GGUFParseOutput,
  type GGUFTensorInfo,
  type GGUFTypedMetadata,
} from "npm:@huggingface/gguf@0.4.6";
import { describeFormat } from "../../tensors/describe.ts";
import { isElementType, toFloats } from "../elements.ts";
import { assertWithin, damaged, messageOf, unreadable, unsupported } from "../errors.ts";
import { fitsRows, ggmlByteLength, ggmlTypes } from "./ggml_types.ts";
import { DEFAULT_ALIGNMENT, PREAMBLE_BYTES, type TypedValue, withoutPair } from "./pairs.ts";
import { type Input, openShard } from "../input.ts";
import { assertKind } from "../signature.ts";
import { splitPaths } from "./split_names.ts";
import type { Contents, Entry, GgufPairs } from "../types.ts";

/** Keys that describe how this file was stored, and would be wrong in a requantized copy. */
const STORAGE_KEYS =
  /^(split\.(no|count|tensors\.count)|general\.(file_type|quantization_version))$/;

/** The least that a key-value pair and a tensor's description can take. */
const MIN_PAIR_BYTES = 13, MIN_TENSOR_BYTES = 24;

/** Lists a GGUF file or, given any part of a split model, the whole model. */
export async function listGguf(input: Input): Promise<Contents> {
  const given = await listPart(input);
  const count = Number(given.metadata["split.count"] ?? 1);
  if (count <= 1) return given;

  const paths = splitPaths(input.path);
  if (paths?.length !== count) {
    throw damaged(
      input.path,
      `it is one of ${count} parts, but is not named like "model-00001-of-` +
        `${String(count).padStart(5, "0")}.gguf", so the others cannot be found`,
    );
  }
  const parts = [];
  for (const [index, path] of paths.entries()) {
    const part = path === input.path
      ? given
      : await listPart(await openShard(input, basename(path)));
    if (part.metadata["split.no"] !== index) throw damaged(path, `it is not part ${index + 1}`);
    parts.push(part);
  }
  return { ...parts[0], entries: parts.flatMap((part) => part.entries) };
}

async function listPart(input: Input): Promise<Contents> {
  await checkPreamble(input);
  const header = await parseHeader(input);
  // The parser reads zeros past the end of a file, and does not complain.
  const [pairsEnd, headerEnd] = header.tensorInfoByteRange;
  assertWithin(input.path, "the header", headerEnd, input.size);

  const { version: _version, tensor_count: _tensors, kv_count, ...rest } = header.metadata;
  const metadata: Record<string, unknown> = rest;
  const alignment = Number(metadata["general.alignment"] ?? DEFAULT_ALIGNMENT);
  if (!Number.isInteger(Math.log2(alignment)) || alignment >= 2 ** 31) {
    throw damaged(input.path, `its alignment, ${alignment}, is no power of two below 2 GiB`);
  }
  let ggufPairs: GgufPairs = {
    count: Number(kv_count),
    bytes: await input.read(PREAMBLE_BYTES, pairsEnd - PREAMBLE_BYTES),
    alignment,
  };
  for (const [key, value] of Object.entries(header.typedMetadata)) {
    if (STORAGE_KEYS.test(key)) ggufPairs = withoutPair(ggufPairs, key, value as TypedValue);
  }
  const dataOffset = Number(header.tensorDataOffset);
  const entries = header.tensorInfos.map((info) => tensorEntry(input, dataOffset, info));
  return { kind: "gguf", entries, metadata, ggufPairs };
}

/** The parser opens no file in a worker, so its requests for ranges are answered from `input`. */
async function parseHeader(
  input: Input,
): Promise<GGUFParseOutput & { typedMetadata: GGUFTypedMetadata }> {
  const fetch = async (_url: unknown, init?: RequestInit) => {
    const [first, last] = new Headers(init?.headers).get("range")!.match(/\d+/g)!.map(Number);
    const [start, end] = [first, last + 1].map((at) => Math.min(at, input.size));
    return new Response(await input.read(start, end - start));
  };
  return await gguf("https://gguf.invalid", { fetch, typedMetadata: true }).catch((error) => {
    throw damaged(input.path, `its header is truncated or damaged (${messageOf(error)})`, error);
  });
}

async function checkPreamble(input: Input): Promise<void> {
  await assertKind(input, "gguf");
  assertWithin(input.path, "the header", PREAMBLE_BYTES, input.size);
  const view = new DataView((await input.read(0, PREAMBLE_BYTES)).buffer);
  const version = view.getUint32(4, true);
  if (version > 0 && version % 2 ** 24 === 0) {
    throw unsupported(input.path, 'it is a big-endian GGUF. Convert it with "gguf-convert-endian"');
  }
  if (version !== 2 && version !== 3) {
    throw unsupported(input.path, `it has GGUF version ${version}, not 2 or 3`);
  }
  const least = MIN_TENSOR_BYTES * Number(view.getBigUint64(8, true)) +
    MIN_PAIR_BYTES * Number(view.getBigUint64(16, true));
  assertWithin(input.path, "the header", PREAMBLE_BYTES + least, input.size);
}

function tensorEntry(input: Input, dataOffset: number, info: GGUFTensorInfo): Entry {
  const { name } = info;
  const shape = info.shape.map(Number).reverse();
  const offset = dataOffset + Number(info.offset);
  const known = ggmlTypes.find(({ id }) => id === info.dtype);
  if (!known) {
    assertWithin(input.path, `tensor "${name}"`, offset, input.size);
    const type = GGMLQuantizationType[info.dtype]?.toLowerCase() ?? `ggml_${info.dtype}`;
    return unreadable(input.path, { name, shape, type });
  }
  const type = known.name;
  if (!fitsRows(known, shape)) {
    throw damaged(input.path, `the rows of tensor "${name}" are not whole ${type} blocks`);
  }
  const length = ggmlByteLength(known, shape);
  assertWithin(input.path, `tensor "${name}"`, offset + length, input.size);
  const readBytes = () => input.read(offset, length);
  return {
    name,
    shape,
    type,
    readBytes,
    async read() {
      const data = await readBytes();
      if (isElementType(type)) return { data: toFloats(data, type, name), shape };
      return { format: describeFormat(type).format, shape, data };
    },
  };
}
