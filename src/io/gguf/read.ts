// Reads GGUF, llama.cpp's model file, whole or split into numbered parts.

import { basename } from "node:path";
import { GGMLQuantizationType } from "npm:@huggingface/gguf@0.4.6";
import { describeFormat } from "../../tensors/describe.ts";
import { isElementType, isSizeList, toFloats } from "../elements.ts";
import { assertWithin, damaged, unreadable } from "../errors.ts";
import { type Input, openShard } from "../input.ts";
import { assertKind } from "../signature.ts";
import type { Contents, Entry } from "../types.ts";
import { fitsRows, ggmlByteLength, ggmlTypes } from "./ggml_types.ts";
import { readHeader, type TensorRow } from "./header.ts";
import { ALIGNMENT_KEY, DEFAULT_ALIGNMENT, isAlignment, STORAGE_KEYS, withPairs } from "./pairs.ts";
import { splitPaths } from "./split_names.ts";

/** Lists a GGUF file or, given any part of a split model, the whole model. */
export async function listGguf(input: Input): Promise<Contents> {
  const contents = await listAllParts(input);
  const names = new Set<string>();
  for (const { name } of contents.entries) {
    if (names.has(name)) throw damaged(input.path, `it has two tensors named "${name}"`);
    names.add(name);
  }
  return contents;
}

async function listAllParts(input: Input): Promise<Contents> {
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
  await assertKind(input, "gguf");
  const { pairs, tensors, end } = await readHeader(input);
  const metadata = Object.fromEntries(pairs.map(({ key, value }) => [key, value]));
  const stated = metadata[ALIGNMENT_KEY];
  // fewbits 0.1 could store this key as text, and aligned such a file by the default.
  const alignment = typeof stated === "string"
    ? DEFAULT_ALIGNMENT
    : Number(stated ?? DEFAULT_ALIGNMENT);
  if (!isAlignment(alignment)) {
    throw damaged(input.path, `its alignment, ${alignment}, is no power of two below 2 GiB`);
  }
  const kept = pairs.filter(({ key }) => !STORAGE_KEYS.test(key));
  const ggufPairs = withPairs(
    stated === undefined ? {} : { [ALIGNMENT_KEY]: { type: "u32", value: alignment } },
    new Map(kept.map(({ key, bytes }) => [key, bytes])),
  );
  const dataOffset = Math.ceil(end / alignment) * alignment;
  const entries = tensors.map((row) => tensorEntry(input, dataOffset, row));
  return { kind: "gguf", entries, metadata, ggufPairs };
}

function tensorEntry(input: Input, dataOffset: number, row: TensorRow): Entry {
  const { name, shape, typeId } = row;
  if (!isSizeList(shape)) throw damaged(input.path, `tensor "${name}" has no valid shape`);
  const offset = dataOffset + row.offset;
  const known = ggmlTypes.find(({ id }) => id === typeId);
  if (!known) {
    assertWithin(input.path, `tensor "${name}"`, offset, input.size);
    const type = GGMLQuantizationType[typeId]?.toLowerCase() ?? `ggml_${typeId}`;
    return unreadable(input.path, { name, shape, type });
  }
  const type = known.name;
  if (!fitsRows(known, shape)) {
    throw damaged(input.path, `the rows of tensor "${name}" are not whole ${type} blocks`);
  }
  const length = ggmlByteLength(known, shape);
  assertWithin(input.path, `tensor "${name}"`, offset + length, input.size);
  const readBytes = (): Promise<Uint8Array<ArrayBuffer>> => input.read(offset, length);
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
