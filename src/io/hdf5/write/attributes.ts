// An object's attributes: in its header, or in a fractal heap if one is too long for that.

import { MESSAGES } from "../object_header.ts";
import type { Arena } from "./arena.ts";
import { checksummed, lookup3, pack, padded, u16, u32, u64, UNDEFINED } from "./bytes.ts";
import { dataspace } from "./datatypes.ts";

/** An attribute as HDF5 has it. */
export interface Hdf5Attribute {
  name: string;
  datatype: Uint8Array;
  shape: readonly number[];
  bytes: Uint8Array;
}

/** A message of an object's header. */
export interface Message {
  type: number;
  body: Uint8Array;
  /** For an attribute, how many were made before it. */
  order?: number;
}

const LONGEST_MESSAGE = 2 ** 16 - 1;

/** The types of B-tree that index a heap's huge objects, and attributes by name and by age. */
const BY_ID = 1, BY_NAME = 8, BY_ORDER = 9;

/** The messages that give the object `key` its attributes, in this order. */
export function attributeMessages(
  arena: Arena,
  key: string,
  attributes: readonly Hdf5Attribute[],
): Message[] {
  const bodies = attributes.map(({ name, datatype, shape, bytes }) => {
    const fields = [pack(name, 0), datatype, dataspace(shape)];
    return pack(3, 0, fields.map(({ length }) => u16(length)), 1, fields, bytes);
  });
  const info = (addresses: number[]): Message => (
    { type: MESSAGES.attributeInfo, body: pack(0, 3, u16(attributes.length), addresses.map(u64)) }
  );
  if (bodies.some(({ length }) => length > LONGEST_MESSAGE)) {
    return [info(placeApart(arena, key, attributes.map(({ name }) => name), bodies))];
  }
  const messages = bodies.map((body, order) => ({ type: MESSAGES.attribute, body, order }));
  return [info([UNDEFINED, UNDEFINED, UNDEFINED]), ...messages];
}

/** Stores each message as a huge object. Returns the addresses of the heap and its two indexes. */
function placeApart(arena: Arena, key: string, names: string[], bodies: Uint8Array[]): number[] {
  const objects = bodies.map((body, i) =>
    pack(u64(arena.place(`attribute ${i} ${key}`, body)), u64(body.length), u64(i + 1))
  );
  const byOrder = bodies.map((_, i) => pack(0x10, u64(i + 1).subarray(0, 7), 0, u32(i)));
  const byName = names.map((name, i) => ({ name, hash: lookup3(pack(name)), record: byOrder[i] }))
    .sort((a, b) => a.hash - b.hash || (a.name < b.name ? -1 : 1))
    .map(({ hash, record }) => pack(record, u32(hash)));

  const size = bodies.reduce((sum, { length }) => sum + length, 0);
  const heap = checksummed(
    ["FRHP", 0, u16(8), u16(0), 2, u32(4096)], // IDs of 8 bytes, and objects are huge past 4 KiB.
    [bodies.length, placeTree(arena, key, BY_ID, objects)].map(u64),
    [0, UNDEFINED, 0, 0, 0, 0].map(u64), // No managed objects,
    [size, bodies.length, 0, 0].map(u64), // and no tiny ones.
    [u16(4), u64(1024), u64(65536), u16(40), u16(1), u64(UNDEFINED), u16(0)], // An empty table.
  );
  return [
    arena.place(`attributes ${key}`, heap),
    placeTree(arena, key, BY_NAME, byName),
    placeTree(arena, key, BY_ORDER, byOrder),
  ];
}

/** A B-tree of version 2, whose one leaf is wide enough for all the sorted `records`. */
function placeTree(arena: Arena, key: string, type: number, records: Uint8Array[]): number {
  const leaf = checksummed("BTLF", 0, type, records);
  const nodeBytes = Math.max(leaf.length, 512);
  const root = arena.place(`leaf ${type} ${key}`, padded(leaf, nodeBytes));
  const [depth, splitPercent, mergePercent] = [0, 100, 40];
  const header = checksummed(
    ["BTHD", 0, type, u32(nodeBytes), u16(records[0].length)],
    [u16(depth), splitPercent, mergePercent, u64(root), u16(records.length), u64(records.length)],
  );
  return arena.place(`tree ${type} ${key}`, header);
}
