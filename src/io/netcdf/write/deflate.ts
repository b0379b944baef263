// HDF5's two standard filters.

import { promisify } from "node:util";
import { deflate } from "node:zlib";

/** The first byte of every value, then the second of every value, and so on. */
export function shuffled(bytes: Uint8Array, valueBytes: number): Uint8Array {
  const planes = new Uint8Array(bytes.length);
  for (let plane = 0, at = 0; plane < valueBytes; plane++) {
    for (let i = plane; i < bytes.length; i += valueBytes) planes[at++] = bytes[i];
  }
  return planes;
}

/** A zlib stream. */
export function deflated(bytes: Uint8Array, level: number): Promise<Uint8Array> {
  return promisify(deflate)(bytes, { level });
}
