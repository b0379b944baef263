// Codes that are packed into 32-bit words, from the lowest bit up and without gaps.

import { ceilDiv } from "../../base/integers.ts";
import { getCode } from "../../formats/planar/packing.ts";
import type { StoredArray } from "../safetensors/quant_state.ts";
import { reverseAxes } from "../transpose.ts";

export const WORDS: readonly string[] = ["i32", "u32"];

/** The words that `count` codes take. */
export function wordsFor(count: number, bits: number): number {
  return ceilDiv(count * bits, 32);
}

/** An array's words. */
export async function readWords(array: StoredArray): Promise<Uint32Array> {
  return new Uint32Array((await array.readBytes()).buffer);
}

/** Zero points as `[rows, blocks]`, from a run of whole words for each block. */
export function unpackZeros(
  bytes: Uint8Array,
  bits: number,
  rows: number,
  blocks: number,
): Float32Array {
  const runBytes = 4 * wordsFor(rows, bits);
  const zeros = new Float32Array(blocks * rows)
    .map((_, at) => getCode({ bits }, bytes, Math.floor(at / rows) * runBytes, at % rows));
  return reverseAxes(zeros, [blocks, rows]);
}
