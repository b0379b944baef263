// Adds up the room that a dataset's values take, which h5wasm does not report.

import { damaged } from "../errors.ts";
import type { Input } from "../input.ts";
import { integerAt } from "./object_header.ts";
import type { Superblock } from "./superblock.ts";

const COMPACT = 0, CONTIGUOUS = 1, CHUNKED = 2;

/** Undefined for a virtual dataset, and for the chunk indexes of HDF5 1.10, which NetCDF avoids. */
export async function storedBytesOf(
  input: Input,
  { base, addressBytes, lengthBytes }: Superblock,
  layout: Uint8Array = new Uint8Array(),
): Promise<number | undefined> {
  const [version, kind, axes] = layout;
  const isPlaced = (address: number): boolean => base + address < input.size;
  if (!(version >= 3)) return undefined;
  if (kind === COMPACT) return integerAt(layout, 2, 2);
  if (kind === CONTIGUOUS) {
    const address = integerAt(layout, 2, addressBytes);
    return isPlaced(address) ? integerAt(layout, 2 + addressBytes, lengthBytes) : 0;
  }
  if (kind !== CHUNKED || version > 3) return undefined;

  // A node has a key, which starts with a chunk's size, before the address of each child.
  const [headerBytes, keyBytes] = [8 + 2 * addressBytes, 8 + 8 * axes];
  const entryBytes = keyBytes + addressBytes;
  const nodes = new Set([integerAt(layout, 3, addressBytes)].filter(isPlaced));
  let sum = 0;
  for (const address of nodes) {
    const header = await input.read(base + address, headerBytes);
    if (new TextDecoder().decode(header.subarray(0, 4)) !== "TREE") {
      throw damaged(input.path, "an HDF5 chunk index is damaged");
    }
    const [level, count] = [header[5], integerAt(header, 6, 2)];
    const entries = await input.read(base + address + headerBytes, count * entryBytes);
    for (let at = 0; at < entries.length; at += entryBytes) {
      if (level === 0) sum += integerAt(entries, at, 4);
      else nodes.add(integerAt(entries, at + keyBytes, addressBytes));
    }
  }
  return sum;
}
