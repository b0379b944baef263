// GGUF's metadata on its way into a file. Pairs stay encoded, so that a copy keeps every byte.

import { Buffer } from "node:buffer";
import type { GgufPairs } from "../types.ts";
import { encodeString, encodeValue, type TypedValue } from "./values.ts";

/** The key for the multiple of bytes on which tensors start. */
export const ALIGNMENT_KEY = "general.alignment";

/** The alignment of a file that states none. */
export const DEFAULT_ALIGNMENT = 32;

/** Keys that describe how one file is stored, and would be wrong in a requantized copy. */
export const STORAGE_KEYS =
  /^(split\.(no|count|tensors\.count)|general\.(file_type|quantization_version))$/;

/** Whether llama.cpp takes this as an alignment. */
export function isAlignment(value: number): boolean {
  return value >= 1 && value < 2 ** 31 && Number.isInteger(Math.log2(value));
}

/** Adds the given keys to `pairs`, or replaces them. */
export function withPairs(
  values: Readonly<Record<string, TypedValue>>,
  pairs: GgufPairs = new Map(),
): GgufPairs {
  const added = Object.entries(values).map(([key, value]) =>
    [key, Buffer.concat([encodeString(key), encodeValue(value)])] as const
  );
  return new Map([...pairs, ...added]);
}

/** The alignment that the pairs state, which is the u32 at the end of its pair. */
export function alignmentOf(pairs: GgufPairs): number {
  const pair = pairs.get(ALIGNMENT_KEY);
  return pair ? Buffer.from(pair).readUInt32LE(pair.length - 4) : DEFAULT_ALIGNMENT;
}

/** Pairs for a caller's text. Keys about storage become the numbers that llama.cpp requires. */
export function pairsOfText(path: string, metadata: Record<string, string>): GgufPairs {
  const typed = (key: string, text: string): TypedValue => {
    const refuse = (cause: string) =>
      new RangeError(`Cannot write "${path}": metadata "${key}" ${cause}`);
    if (key === "") throw refuse("needs a name");
    if (key !== ALIGNMENT_KEY && !STORAGE_KEYS.test(key)) return { type: "string", value: text };
    if (key.startsWith("split.")) throw refuse("is only for the parts of a split model");
    const value = Number(text);
    if (!/^\d+$/.test(text) || value >= 2 ** 32) throw refuse(`must be a u32, not "${text}"`);
    if (key === ALIGNMENT_KEY && !isAlignment(value)) {
      throw refuse(`must be a power of two below 2 GiB, not ${text}`);
    }
    return { type: "u32", value };
  };
  return withPairs(
    Object.fromEntries(Object.entries(metadata).map(([key, text]) => [key, typed(key, text)])),
  );
}
