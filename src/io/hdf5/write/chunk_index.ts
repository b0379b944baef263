// The B-tree of version 1 that finds a dataset's chunks (HDF5 File Format Specification, III.A.1).

import { runs } from "../../../base/integers.ts";
import type { Arena } from "./arena.ts";
import { pack, padded, u16, u32, u64, UNDEFINED } from "./bytes.ts";

/** Where a chunk lies in its dataset, and in the file. */
export interface StoredChunk {
  start: readonly number[];
  address: number;
  size: number;
}

/** The children that a node has room for, unless the superblock says otherwise. */
const CHILDREN = 64;

/** Places the index of the dataset `key`, and returns its address. */
export function placeChunkIndex(
  arena: Arena,
  key: string,
  chunks: readonly StoredChunk[],
  chunkShape: readonly number[],
): number {
  if (chunks.length === 0) return UNDEFINED;
  let entries = chunks.toSorted((a, b) =>
    a.start.map((first, axis) => first - b.start[axis]).find(Boolean) ?? 0
  );
  const end = { start: entries.at(-1)!.start.map((at, axis) => at + chunkShape[axis]), size: 0 };
  const nodeBytes = 24 + 8 * CHILDREN + (CHILDREN + 1) * keyOf(end).length;

  for (let level = 0;; level++) {
    const children = entries;
    const nodeKey = (first: number): string => `index ${level} ${first} ${key}`;
    const sibling = (first: number): Uint8Array =>
      u64(first in children ? arena.addressOf(nodeKey(first)) : UNDEFINED);
    entries = Array.from(runs(children.length, CHILDREN), ([first, count]) => {
      const node = pack(
        ["TREE", 1, level, u16(count), sibling(first - CHILDREN), sibling(first + CHILDREN)],
        children.slice(first, first + count).flatMap((child) => [keyOf(child), u64(child.address)]),
        keyOf(children[first + count] ?? end),
      );
      return { ...children[first], address: arena.place(nodeKey(first), padded(node, nodeBytes)) };
    });
    if (entries.length === 1) return entries[0].address;
  }
}

/** A size, the filters that were skipped, and a position with one more axis for a value's bytes. */
function keyOf({ start, size }: Omit<StoredChunk, "address">): Uint8Array {
  return pack(u32(size), u32(0), start.map(u64), u64(0));
}
