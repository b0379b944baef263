// Finds where HDF5's own bytes start in a file, and how wide its addresses are.

import type { Input } from "../input.ts";

/** The first bytes of a superblock. */
export const SIGNATURE = [0x89, 0x48, 0x44, 0x46, 0x0d, 0x0a, 0x1a, 0x0a];
const SMALLEST_USER_BLOCK = 512;
const BYTES_NEEDED = 16;

/** What it takes to follow an address in an HDF5 file. */
export interface Superblock {
  /** The position in the file from which addresses count. */
  base: number;
  addressBytes: number;
  lengthBytes: number;
}

/** The superblock is first, or follows a user block whose size is any power of two from 512 up. */
export async function findSuperblock(input: Input): Promise<Superblock | undefined> {
  for (let base = 0; base < input.size; base = 2 * base || SMALLEST_USER_BLOCK) {
    const bytes = await input.read(base, Math.min(BYTES_NEEDED, input.size - base));
    if (SIGNATURE.some((byte, i) => bytes[i] !== byte)) continue;
    const version = bytes[SIGNATURE.length];
    const [addressBytes, lengthBytes] = bytes.subarray(version < 2 ? 13 : 9);
    return { base, addressBytes, lengthBytes };
  }
}
