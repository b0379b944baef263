// Groups, datasets and the superblock, in the forms that HDF5 has read since version 1.8. h5wasm
// cannot write them: it sets one filter at most, no fill value, and takes a dataset whole.

import { countOf } from "../../../tensors/shape.ts";
import { ownName } from "../../dataset/paths.ts";
import { MESSAGES } from "../object_header.ts";
import { SIGNATURE } from "../superblock.ts";
import type { Arena } from "./arena.ts";
import { attributeMessages, type Hdf5Attribute, type Message } from "./attributes.ts";
import { checksummed, pack, u16, u32, u64, UNDEFINED } from "./bytes.ts";
import { placeChunkIndex, type StoredChunk } from "./chunk_index.ts";
import { dataspace } from "./datatypes.ts";

/** How a dataset's values lie in the file. */
export interface StoredValues {
  /** Undefined if the values lie in one piece, which is then the only chunk. */
  chunkShape?: readonly number[];
  chunks: StoredChunk[];
  isShuffled?: boolean;
  deflateLevel?: number;
}

/** A dataset as HDF5 has it. */
export interface Hdf5Dataset extends StoredValues {
  datatype: Uint8Array;
  valueBytes: number;
  shape: readonly number[];
  unlimited: readonly boolean[];
  /** The value wherever nothing was written. */
  fill?: Uint8Array;
  attributes: readonly Hdf5Attribute[];
}

const DEFLATE = 1, SHUFFLE = 2;

/** The first bytes of a file that ends at `end`. */
export function superblock(root: number, end: number): Uint8Array {
  return checksummed(SIGNATURE, [2, 8, 8, 0], [0, UNDEFINED, end, root].map(u64));
}

/** The address of the group or dataset at `path`. */
export function objectAddress(arena: Arena, path: string): number {
  return arena.addressOf(`object ${path}`);
}

/** Places a group whose `members`, in this order, are at its path and their names. */
export function placeGroup(
  arena: Arena,
  path: string,
  members: readonly string[],
  attributes: readonly Hdf5Attribute[],
): void {
  const links = members.map((member, order) => {
    const name = pack(ownName(member));
    const address = objectAddress(arena, member);
    // The flags say that there is an order, a character set, and a length of two bytes.
    return {
      type: MESSAGES.link,
      body: pack(1, 0x15, u64(order), 1, u16(name.length), name, u64(address)),
    };
  });
  const linkInfo = pack(0, 3, [links.length, UNDEFINED, UNDEFINED, UNDEFINED].map(u64));
  placeHeader(arena, path, attributes, [
    { type: MESSAGES.linkInfo, body: linkInfo },
    { type: MESSAGES.groupInfo, body: pack(0, 0) },
    ...links,
  ]);
}

/** Places the header of a dataset, and the index of its chunks. */
export function placeDataset(arena: Arena, path: string, dataset: Hdf5Dataset): void {
  const { chunkShape, chunks, valueBytes, fill, isShuffled, deflateLevel } = dataset;
  const layout = chunkShape
    ? pack(
      [3, 2, chunkShape.length + 1, u64(placeChunkIndex(arena, path, chunks, chunkShape))],
      [...chunkShape, valueBytes].map(u32),
    )
    : pack(3, 1, u64(chunks[0]?.address ?? UNDEFINED), u64(countOf(dataset.shape) * valueBytes));
  // Room is taken when it is first needed, and filled if there is a fill value.
  const timing = chunkShape ? 0x0b : 0x0a;
  const filter = (id: number, value: number) => pack(u16(id), u16(1), u16(1), u32(value));
  const filters = [
    ...isShuffled ? [filter(SHUFFLE, valueBytes)] : [],
    ...deflateLevel ? [filter(DEFLATE, deflateLevel)] : [],
  ];
  placeHeader(arena, path, dataset.attributes, [
    { type: MESSAGES.dataspace, body: dataspace(dataset.shape, dataset.unlimited) },
    { type: MESSAGES.datatype, body: dataset.datatype },
    {
      type: MESSAGES.fillValue,
      body: fill ? pack(3, timing | 0x20, u32(fill.length), fill) : pack(3, timing),
    },
    ...filters.length > 0
      ? [{ type: MESSAGES.filters, body: pack(2, filters.length, filters) }]
      : [],
    { type: MESSAGES.layout, body: layout },
  ]);
}

function placeHeader(
  arena: Arena,
  path: string,
  attributes: readonly Hdf5Attribute[],
  messages: Message[],
): void {
  const bytes = pack(
    [...messages, ...attributeMessages(arena, path, attributes)]
      .map(({ type, body, order = 0 }) => pack(type, u16(body.length), 0, u16(order), body)),
  );
  // The flags say that the size has four bytes, and that attributes keep their order.
  arena.place(`object ${path}`, checksummed("OHDR", 2, 0x0e, u32(bytes.length), bytes));
}
