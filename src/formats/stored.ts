// Quantized tensors in the form that both back ends work on: rows of bytes, and a word per scale.

import type { QuantizedTensor } from "../tensors/types.ts";
import type { PlanarCodec, ScalePlanes } from "./codec.ts";
import type { Layout } from "./layout.ts";
import { getCode, setCode } from "./planar/packing.ts";
import type { ResolvedFormat } from "./types.ts";

/** A quantized matrix on the host. */
export interface Stored {
  readonly layout: Layout;
  /** `layout.rowBytes` for each row. */
  readonly bytes: Uint8Array;
  /** See planar/scale_words.ts. */
  readonly scales?: Uint32Array;
  /** Double-quantized scales as the tensor has them, since the words do not determine them. */
  readonly nested?: ScalePlanes;
}

/** Moves codes between an unbroken stream and rows that each start on a byte. */
function recut(layout: Layout, from: Uint8Array, into: "rows" | "stream"): Uint8Array {
  const { rows, cols, rowBytes, dataBytes } = layout;
  const codec = layout.codec as PlanarCodec;
  const to = new Uint8Array(into === "rows" ? rows * rowBytes : dataBytes);
  for (let row = 0, index = 0; row < rows; row++) {
    for (let col = 0; col < cols; col++, index++) {
      if (into === "rows") setCode(codec, to, row * rowBytes, col, getCode(codec, from, 0, index));
      else setCode(codec, to, 0, index, getCode(codec, from, row * rowBytes, col));
    }
  }
  return to;
}

function rowsStartInsideBytes({ codec, rows, cols }: Layout): boolean {
  return codec.kind === "planes" && codec.crossesRows && rows > 1 && cols * codec.bits % 8 !== 0;
}

/** The working form of a tensor whose arrays have been checked. It may share their memory. */
export function storedOf(layout: Layout, tensor: QuantizedTensor): Stored {
  const { codec, blocks } = layout;
  const { data, scales, nestedScales, nestedOffset } = tensor;
  const bytes = rowsStartInsideBytes(layout) ? recut(layout, data, "rows") : data;
  if (codec.kind === "blocks" || !blocks) return { layout, bytes };
  const nested = codec.format.doubleQuant
    ? { scales: new Uint8Array(scales!), nestedScales: nestedScales!.slice(), nestedOffset }
    : undefined;
  return { layout, bytes, scales: codec.readScales(tensor, blocks), nested };
}

/** The tensor for a working form, whose `bytes` and `scales` it takes over. */
export function tensorOf(
  { layout, bytes, scales, nested }: Stored,
  shape: readonly number[],
): QuantizedTensor<ResolvedFormat> {
  const { codec, blocks, rows, cols } = layout;
  const data = rowsStartInsideBytes(layout) ? recut(layout, bytes, "stream") : bytes;
  const tensor = { format: structuredClone(codec.format), shape: [...shape], data };
  if (codec.kind === "blocks" || !blocks) return tensor;
  if (codec.highNibbleFirst && rows * cols % 2 === 1) {
    // bitsandbytes fills the spare nibble with the code for zero.
    data[data.byteLength - 1] = data[data.byteLength - 1] & 0xf0 | codec.grid.codeOf(0);
  }
  return { ...tensor, ...nested ? structuredClone(nested) : codec.writeScales(scales!, blocks) };
}
