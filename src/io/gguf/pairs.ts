// Edits GGUF metadata as bytes. Decoding and encoding it again would not be lossless: a token may
// be invalid UTF-8 or start with a byte order mark.

import { Buffer } from "node:buffer";
import {
  type GGUFTypedMetadata,
  GGUFValueType,
  serializeGgufMetadata,
} from "npm:@huggingface/gguf@0.4.6";
import type { GgufPairs } from "../types.ts";

/** The magic number, the version and two counts. */
export const PREAMBLE_BYTES = 24;

/** The alignment of tensors in a file that states none. */
export const DEFAULT_ALIGNMENT = 32;

/** A value with its GGUF type. */
export interface TypedValue {
  type: GGUFValueType;
  value: unknown;
}

/** No metadata at all. */
export const NO_PAIRS: GgufPairs = {
  count: 0,
  bytes: new Uint8Array(),
  alignment: DEFAULT_ALIGNMENT,
};

/** Appends a key. */
export function withPair(pairs: GgufPairs, key: string, value: TypedValue): GgufPairs {
  const bytes = Buffer.concat([pairs.bytes, encodePair(key, value)]);
  return { ...pairs, count: pairs.count + 1, bytes };
}

/** Removes a key that has this numeric value. */
export function withoutPair(pairs: GgufPairs, key: string, value: TypedValue): GgufPairs {
  const pair = encodePair(key, value);
  const start = Buffer.from(pairs.bytes).indexOf(pair);
  const bytes = Buffer.concat([
    pairs.bytes.subarray(0, start),
    pairs.bytes.subarray(start + pair.length),
  ]);
  return { ...pairs, count: pairs.count - 1, bytes };
}

function encodePair(key: string, value: TypedValue): Uint8Array {
  const metadata = {
    version: { type: GGUFValueType.UINT32, value: 3 },
    tensor_count: { type: GGUFValueType.UINT64, value: 0n },
    [key]: value,
  } as GGUFTypedMetadata;
  return serializeGgufMetadata(metadata, { alignment: 1 }).subarray(PREAMBLE_BYTES);
}
