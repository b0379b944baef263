// Quantized tensors in the form that both back ends work on: rows of bytes, and a word per scale.

import type { PlanarTraits, ScalePlanes } from "./traits.ts";
import type { Layout } from "./layout.ts";
import { getCode, setCode } from "./planar/packing.ts";
import type { QuantizedTensor, ResolvedFormat } from "./types.ts";

/** A quantized matrix on the host. */
export interface Stored {
  readonly layout: Layout;
  /** `layout.rowBytes` for each row. */
  readonly bytes: Uint8Array;
  /** See planar/scale_words.ts. */
  readonly scales?: Uint32Array;
  /** Double-quantized scales as the tensor has them, since `scales` cannot give them back. */
  readonly nested?: ScalePlanes;
}

/** Moves codes between an unbroken stream and rows that each start on a byte. */
function recut(layout: Layout, from: Uint8Array, into: "rows" | "stream"): Uint8Array {
  const { rows, cols, rowBytes, dataBytes } = layout;
  const traits = layout.traits as PlanarTraits;
  const to = new Uint8Array(into === "rows" ? rows * rowBytes : dataBytes);
  for (let row = 0, index = 0; row < rows; row++) {
    for (let col = 0; col < cols; col++, index++) {
      if (into === "rows") {
        setCode(traits, to, row * rowBytes, col, getCode(traits, from, 0, index));
      } else setCode(traits, to, 0, index, getCode(traits, from, row * rowBytes, col));
    }
  }
  return to;
}

function rowsStartInsideBytes({ traits, rows, cols }: Layout): boolean {
  return traits.kind === "planes" && traits.crossesRows && rows > 1 && cols * traits.bits % 8 !== 0;
}

/** The working form of a tensor whose arrays have been checked. It may share their memory. */
export function storedOf(layout: Layout, tensor: QuantizedTensor): Stored {
  const { traits, blocks } = layout;
  const { data, scales, nestedScales, nestedOffset } = tensor;
  const bytes = rowsStartInsideBytes(layout) ? recut(layout, data, "rows") : data;
  if (traits.kind === "blocks" || !blocks) return { layout, bytes };
  const nested = traits.format.doubleQuant
    ? { scales: new Uint8Array(scales!), nestedScales: nestedScales!.slice(), nestedOffset }
    : undefined;
  return { layout, bytes, scales: traits.readScales(tensor, blocks), nested };
}

/** The tensor for a working form, whose `bytes` and `scales` it takes over. */
export function tensorOf(
  { layout, bytes, scales, nested }: Stored,
  shape: readonly number[],
): QuantizedTensor<ResolvedFormat> {
  const { traits, blocks, rows, cols } = layout;
  const data = rowsStartInsideBytes(layout) ? recut(layout, bytes, "stream") : bytes;
  const tensor = { format: structuredClone(traits.format), shape: [...shape], data };
  if (traits.kind === "blocks" || !blocks) return tensor;
  if (traits.highNibbleFirst && rows * cols % 2 === 1) {
    // bitsandbytes fills the spare nibble with the code for zero.
    data[data.byteLength - 1] = data[data.byteLength - 1] & 0xf0 | traits.levels.codeOf(0);
  }
  return { ...tensor, ...nested ? structuredClone(nested) : traits.writeScales(scales!, blocks) };
}
