// Reads safetensors: a JSON table of byte ranges, then the bytes. A model may span several shards.

import { isElementType, isSizeList, toFloats } from "../elements.ts";
import { assertWithin, damaged, unsupportedType } from "../errors.ts";
import { type Input, leavesFolder, openShard } from "../input.ts";
import { assertKind } from "../signature.ts";
import type { Contents, TensorInfo } from "../types.ts";
import { DTYPE_BITS, dtypeByteLength, MAX_HEADER_BYTES } from "./dtypes.ts";
import { gatherQuantized, type StoredArray } from "./quant_state.ts";

/** One row of a header, with its range of bytes in the file. */
interface Row extends TensorInfo {
  start: number;
  end: number;
}

interface Shard {
  arrays: Map<string, StoredArray>;
  metadata: Record<string, unknown>;
}

/** Lists one safetensors file. */
export async function listSafetensors(input: Input): Promise<Contents> {
  const { arrays, metadata } = await readShard(input);
  return { kind: "safetensors", entries: await gatherQuantized(input.path, arrays), metadata };
}

/** Lists the shards that a `model.safetensors.index.json` names, as one model. */
export async function listShardedSafetensors(index: Input): Promise<Contents> {
  const weightMap = await readWeightMap(index);
  const shards = new Map<string, Shard>();
  for (const file of [...new Set(Object.values(weightMap))].sort()) {
    shards.set(file, await readShard(await openShard(index, file)));
  }
  const arrays = new Map([...shards.values()].flatMap((shard) => [...shard.arrays]));
  // Where two shards have a name, the index says which of them counts.
  for (const [name, file] of Object.entries(weightMap)) {
    const array = shards.get(file)!.arrays.get(name);
    if (!array) throw damaged(index.path, `its shard "${file}" lacks tensor "${name}"`);
    arrays.set(name, array);
  }
  return {
    kind: "safetensors",
    entries: await gatherQuantized(index.path, arrays),
    metadata: Object.assign({}, ...[...shards.values()].map((shard) => shard.metadata)),
  };
}

/** Reads which shard holds each tensor. */
export async function readWeightMap(index: Input): Promise<Record<string, string>> {
  const { weight_map: weightMap } = await readJson(index, 0, index.size);
  if (typeof weightMap !== "object" || weightMap === null) {
    throw damaged(index.path, 'it has no "weight_map", so it is not a safetensors index');
  }
  for (const file of Object.values(weightMap)) {
    if (typeof file !== "string" || leavesFolder(file)) {
      throw damaged(index.path, `its shard ${JSON.stringify(file)} is no file in the same folder`);
    }
  }
  return weightMap as Record<string, string>;
}

async function readShard(input: Input): Promise<Shard> {
  await assertKind(input, "safetensors");
  const headerLength = Number(new BigUint64Array((await input.read(0, 8)).buffer)[0]);
  const dataOffset = 8 + headerLength;
  assertWithin(input.path, "the header", dataOffset, input.size);
  const { __metadata__, ...table } = await readJson(input, 8, headerLength);
  const rows = Object.entries(table).map(([name, row]) => parseRow(input, dataOffset, name, row));
  assertContiguous(input, dataOffset, rows);
  return {
    arrays: new Map(rows.map((row) => [row.name, storedArray(input, row)])),
    metadata: { ...__metadata__ as object },
  };
}

async function readJson(
  input: Input,
  offset: number,
  length: number,
): Promise<Record<string, unknown>> {
  if (length > MAX_HEADER_BYTES) throw damaged(input.path, "its table of tensors exceeds 100 MB");
  const bytes = await input.read(offset, length);
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) ?? {};
  } catch (error) {
    throw damaged(input.path, "its table of tensors is not valid JSON", error);
  }
}

function parseRow(input: Input, dataOffset: number, name: string, json: unknown): Row {
  const { dtype, shape, data_offsets: range } = (json ?? {}) as Record<string, unknown>;
  const isRange = isSizeList(range) && range.length === 2 && range[0] <= range[1];
  if (typeof dtype !== "string" || !isSizeList(shape) || !isRange) {
    throw damaged(input.path, `tensor "${name}" has no valid type, shape and offsets`);
  }
  const type = dtype.toLowerCase();
  const [start, end] = range.map((offset) => dataOffset + offset);
  assertWithin(input.path, `tensor "${name}"`, end, input.size);
  const length = end - start;
  if (length !== (dtypeByteLength({ name, shape, type }) ?? length)) {
    throw damaged(input.path, `tensor "${name}" has ${length} bytes for [${shape}] ${type} values`);
  }
  return { name, shape, type, start, end };
}

/** The format requires every byte after the header to belong to exactly one tensor. */
function assertContiguous({ path, size }: Input, dataOffset: number, rows: readonly Row[]): void {
  let previous = { name: "", end: dataOffset };
  const unclaimed = (next: number) =>
    damaged(path, `${next - previous.end} bytes from byte ${previous.end} belong to no tensor`);
  for (const row of rows.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (row.start > previous.end) throw unclaimed(row.start);
    if (row.start < previous.end) {
      throw damaged(path, `tensors "${previous.name}" and "${row.name}" overlap`);
    }
    previous = row;
  }
  if (previous.end < size) throw unclaimed(size);
}

function storedArray(input: Input, { name, shape, type, start, end }: Row): StoredArray {
  const readBytes = async () => {
    if (!DTYPE_BITS.has(type)) throw unsupportedType(input.path, name, type);
    return await input.read(start, end - start);
  };
  return {
    name,
    shape,
    type,
    readBytes,
    async read() {
      if (["bf16", "f8_e4m3", "f8_e5m2"].includes(type)) {
        return { format: { name: type }, shape, data: await readBytes() };
      }
      if (!isElementType(type)) throw unsupportedType(input.path, name, type);
      return { data: toFloats(await readBytes(), type, name), shape };
    },
  };
}
