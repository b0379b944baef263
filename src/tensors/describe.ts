// What callers may want to know about a format.

import { checkedShape, countOf, matrixOf } from "./shape.ts";
import type { Traits } from "../formats/traits.ts";
import { layoutOf, type Matrix } from "../formats/layout.ts";
import { traitsOf } from "../formats/table.ts";
import type { Format, FormatFamily, ResolvedFormat } from "../formats/types.ts";

/** The facts about a format. */
export interface FormatDescription {
  /** The format with every parameter filled in. */
  format: ResolvedFormat;
  /** The group of formats that it belongs to. */
  family: FormatFamily;
  /** How many values share a scale. It is 1 where there are no scales. */
  blockSize: number | "row";
  /** Scales included, for a tensor so large and regular that nothing is padded. */
  bitsPerWeight: number;
  /** Present for a format that is too coarse for a model without `importance` or `activations`. */
  needsImportance?: true;
  /** For ggml's formats: the `ggml_type`, and the size of one block. */
  ggml?: { type: number; blockBytes: number };
}

/** A format and a shape. Any quantized tensor is one. */
export interface FormatAndShape {
  /** The format. */
  readonly format: Format;
  /** The shape of the values. */
  readonly shape: readonly number[];
}

function arrayBytes(traits: Traits, matrix: Matrix): number {
  const { dataBytes, blocks } = layoutOf(traits, matrix);
  const planes = traits.kind === "planes" && blocks
    ? Object.values(traits.planeShapes(blocks))
    : [];
  return planes.reduce((sum, [type, length]) => sum + type.BYTES_PER_ELEMENT * length, dataBytes);
}

/**
 * Describes a format. Throws if it is unknown or a parameter is wrong.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { describeFormat } from "@fewbits/fewbits";
 *
 * assert.equal(describeFormat("Q4_K").bitsPerWeight, 4.5);
 * assert.deepEqual(describeFormat("int4").format, { name: "int4", blockSize: 128, symmetric: true });
 * ```
 */
export function describeFormat(format: Format): FormatDescription {
  const traits = traitsOf("describe a format", format);
  const { blockSize = 1 } = traits;
  const wholeRow = blockSize === Infinity;
  const regular = { rows: 256, cols: wholeRow ? 2 ** 80 : 256 * blockSize };
  return {
    format: structuredClone(traits.format),
    family: traits.family,
    blockSize: wholeRow ? "row" : blockSize,
    bitsPerWeight: 8 * arrayBytes(traits, regular) / (regular.rows * regular.cols),
    ...traits.needsImportance && { needsImportance: true },
    ...traits.kind === "blocks" && traits.ggmlType !== undefined &&
      { ggml: { type: traits.ggmlType, blockBytes: traits.blockBytes } },
  };
}

/**
 * The bytes in all the arrays of a tensor of this format and shape, padding included.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { byteLength } from "@fewbits/fewbits";
 *
 * assert.equal(byteLength({ format: "q4_0", shape: [10, 64] }), 360);
 * ```
 */
export function byteLength({ format, shape }: FormatAndShape): number {
  const action = "measure a tensor";
  return arrayBytes(traitsOf(action, format), matrixOf(checkedShape(action, shape)));
}

/**
 * The true cost of each value: {@link byteLength} in bits, over the count. It is 0 if there are none.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { bitsPerWeight } from "@fewbits/fewbits";
 *
 * assert.equal(bitsPerWeight({ format: "q4_k", shape: [10, 512] }), 4.5);
 * assert.equal(bitsPerWeight({ format: "q4_k", shape: [10, 384] }), 6); // Rows are padded to 512.
 * ```
 */
export function bitsPerWeight(tensor: FormatAndShape): number {
  return 8 * byteLength(tensor) / Math.max(countOf(tensor.shape), 1);
}
