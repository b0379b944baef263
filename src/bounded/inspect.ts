// Reads what a stream says about itself.

import type { FloatName } from "../tensors/float_types.ts";
import { countOf } from "../tensors/shape.ts";
import type { BoundKind } from "./bound.ts";
import { type CompressMode, versionOf } from "./header.ts";
import { openStream } from "./stream.ts";

/** The header of a stream. */
export interface StreamInfo {
  /** The version of the stream format. */
  version: number;
  /** The length of each axis. */
  shape: number[];
  /** The type of the values. */
  type: FloatName;
  /** The mode that `compress` was given. */
  mode: CompressMode;
  /** The bound that `compress` was given, such as `{ rel: 0.001 }`. */
  bound: Partial<Record<BoundKind, number>>;
  /** The absolute bound in force, which no error exceeds. Absent under a pointwise bound. */
  abs?: number;
  /** The value that marks missing data, rounded to the type. */
  fillValue?: number;
  /** How many chunks can be decoded apart. */
  chunks: number;
  /** The length of the stream. */
  bytes: number;
  /** The length of the field over that of the stream. */
  ratio: number;
}

/**
 * Reads the header of a stream without decoding it. It checks the header and the length, but not
 * the chunks.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compress, inspect } from "@fewbits/fewbits";
 *
 * const bytes = await compress(Float32Array.of(0, 8), { rel: 0.25 });
 * const { shape, type, mode, bound, abs } = inspect(bytes);
 * assert.deepEqual([shape, type, mode, bound, abs], [[2], "f32", "small", { rel: 0.25 }, 2]);
 * ```
 */
export function inspect(bytes: Uint8Array | ArrayBuffer): StreamInfo {
  const { header } = openStream("inspect", bytes);
  const { shape, mode, asked, coder, grid: { type, bound, floor, fillValue } } = header;
  return {
    version: versionOf(header),
    shape: [...shape],
    type: type.name,
    mode,
    bound: { [asked.kind]: asked.value },
    ...floor === undefined && { abs: bound },
    ...fillValue !== undefined && { fillValue },
    chunks: coder.chunking.chunks,
    bytes: bytes.byteLength,
    ratio: countOf(shape) * type.bytes / bytes.byteLength,
  };
}
