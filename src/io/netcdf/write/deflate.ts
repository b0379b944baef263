// HDF5's two standard filters.

import { deflateSync } from "node:zlib";
import type { CompressMode } from "../../../bounded/header.ts";

/** The first byte of every value, then the second of every value, and so on. */
export function shuffled(bytes: Uint8Array, valueBytes: number): Uint8Array {
  const planes = new Uint8Array(bytes.length);
  for (let plane = 0, at = 0; plane < valueBytes; plane++) {
    for (let i = plane; i < bytes.length; i += valueBytes) planes[at++] = bytes[i];
  }
  return planes;
}

/** How hard to try. */
export interface Deflater {
  /** zlib's level, which the file records for whoever adds to it. */
  level: number;
  deflate(bytes: Uint8Array): Uint8Array;
}

/** zlib, at the level beyond which it gains little. */
export const QUICK: Deflater = { level: 4, deflate: (bytes) => deflateSync(bytes, { level: 4 }) };

/** From its level 10, libdeflate weighs each match by its bits, and saves up to a fifth on zlib. */
export async function deflaterFor(mode?: CompressMode): Promise<Deflater> {
  if (mode === undefined || mode === "fast") return QUICK;
  const { zlib } = await import("npm:libdeflate@0.1.0");
  return { level: 6, deflate: (bytes) => zlib(bytes, mode === "best" ? 12 : 10) };
}
