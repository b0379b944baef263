// Reads safetensors: a JSON table of byte ranges, then the bytes. A model may span several shards.

import { countOf } from "../../tensors/shape.ts";
import { elementSize, isElementType, isSizeList, toFloats } from "../elements.ts";
import { assertWithin, damaged, unsupportedType } from "../errors.ts";
import { type Input, leavesFolder, openShard } from "../input.ts";
import { gatherQuantized, type StoredArray } from "./quant_state.ts";
import { assertKind } from "../signature.ts";
import type { Contents } from "../types.ts";

/** The format's own limit. */
const MAX_HEADER_BYTES = 100_000_000;

interface Shard {
  arrays: StoredArray[];
  metadata: Record<string, unknown>;
}

/** Lists one safetensors file. */
export async function listSafetensors(input: Input): Promise<Contents> {
  return joinShards(input.path, [await readShard(input)]);
}

/** Lists the shards that a `model.safetensors.index.json` names, as one model. */
export async function listShardedSafetensors(index: Input): Promise<Contents> {
  const weightMap = await readWeightMap(index);
  const shards = new Map<string, Shard>();
  for (const [name, file] of Object.entries(weightMap)) {
    if (!shards.has(file)) shards.set(file, await readShard(await openShard(index, file)));
    if (!shards.get(file)!.arrays.some((array) => array.name === name)) {
      throw damaged(index.path, `its shard "${file}" lacks tensor "${name}"`);
    }
  }
  return joinShards(index.path, [...shards.keys()].sort().map((file) => shards.get(file)!));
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

async function joinShards(path: string, shards: Shard[]): Promise<Contents> {
  return {
    kind: "safetensors",
    entries: await gatherQuantized(path, shards.flatMap((shard) => shard.arrays)),
    metadata: Object.assign({}, ...shards.map((shard) => shard.metadata)),
  };
}

async function readShard(input: Input): Promise<Shard> {
  await assertKind(input, "safetensors");
  const headerLength = Number(new BigUint64Array((await input.read(0, 8)).buffer)[0]);
  const dataOffset = 8 + headerLength;
  assertWithin(input.path, "the header", dataOffset, input.size);
  const { __metadata__, ...table } = await readJson(input, 8, headerLength);
  return {
    arrays: Object.entries(table).map(([name, row]) => storedArray(input, dataOffset, name, row)),
    metadata: { ...__metadata__ as object },
  };
}

async function readJson(
  input: Input,
  offset: number,
  length: number,
): Promise<Record<string, unknown>> {
  if (length > MAX_HEADER_BYTES) throw damaged(input.path, "its table of tensors exceeds 100 MB");
  const text = new TextDecoder().decode(await input.read(offset, length));
  try {
    return JSON.parse(text) ?? {};
  } catch (error) {
    throw damaged(input.path, "its table of tensors is not valid JSON", error);
  }
}

function storedArray(input: Input, dataOffset: number, name: string, row: unknown): StoredArray {
  const { dtype, shape, data_offsets: range } = (row ?? {}) as Record<string, unknown>;
  if (
    typeof dtype !== "string" || !isSizeList(shape) || !isSizeList(range) || !(range[0] <= range[1])
  ) {
    throw damaged(input.path, `tensor "${name}" has no valid type, shape and offsets`);
  }
  const type = dtype.toLowerCase();
  const length = range[1] - range[0];
  assertWithin(input.path, `tensor "${name}"`, dataOffset + range[1], input.size);
  const valueSize = isElementType(type) ? elementSize(type) : type === "bf16" ? 2 : undefined;
  if (valueSize && length !== valueSize * countOf(shape)) {
    throw damaged(input.path, `tensor "${name}" has ${length} bytes for [${shape}] ${type} values`);
  }
  const readBytes = () => input.read(dataOffset + range[0], length);
  return {
    name,
    shape,
    type,
    readBytes,
    async read() {
      if (type === "bf16") return { format: { name: "bf16" }, shape, data: await readBytes() };
      if (!isElementType(type)) throw unsupportedType(input.path, name, type);
      return { data: toFloats(await readBytes(), type, name), shape };
    },
  };
}
