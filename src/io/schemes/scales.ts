// Reads a layer's scales, however many values share each, as one f32 for each block of each row.

import { ceilDiv } from "../../base/integers.ts";
import { dequantize } from "../../quantize/dequantize.ts";
import { countOf } from "../../tensors/shape.ts";
import type { Settings } from "../settings.ts";
import type { Entry } from "../types.ts";
import type { LayerArrays } from "./layer_arrays.ts";

export const FLOATS: readonly string[] = ["f16", "bf16", "f32"];

/** The types of a scale that is a power of two, stored as its exponent plus 127. */
export const EXPONENTS: readonly string[] = ["u8", "f8_e8m0"];

/** The rows and the columns that share a scale. Infinity means all of them. */
export type Sharing = readonly [rows: number, cols: number];

export const BY_TENSOR: Sharing = [Infinity, Infinity];
export const BY_ROW: Sharing = [1, Infinity];

/** An array that has a number for each block. */
export interface BlockValues {
  /** The columns in a block. */
  blockSize: number;
  /** As `[rows, blocks]`. */
  read(): Promise<Float32Array>;
}

/** An array's values. */
export async function readFloats(array: Entry): Promise<Float32Array> {
  if (!EXPONENTS.includes(array.type)) {
    return (await dequantize(await array.read(), { device: "cpu" })).data;
  }
  return new Float32Array(await array.readBytes!()).map((byte) => 2 ** (byte - 127));
}

/** Takes an array with a number for each share of a layer of this `shape`, edges included. */
export function takeBlockValues(
  arrays: LayerArrays,
  name: string,
  types: readonly string[],
  shape: readonly number[],
  sharing: Sharing,
): BlockValues {
  const [experts, [rows, cols]] = [shape.slice(0, -2), shape.slice(-2)];
  const [height, width] = [Math.min(sharing[0], rows) || 1, Math.min(sharing[1], cols) || 1];
  const [down, across] = [ceilDiv(rows, height), ceilDiv(cols, width)];
  const array = arrays.take(name, types, [...experts, down, across]);
  return {
    blockSize: sharing[1],
    async read() {
      const stored = await readFloats(array);
      if (height === 1) return stored;
      const values = new Float32Array(countOf(experts) * rows * across);
      for (let row = 0; row * across < values.length; row++) {
        const start = (Math.floor(row / rows) * down + Math.floor(row % rows / height)) * across;
        values.set(stored.subarray(start, start + across), row * across);
      }
      return values;
    },
  };
}

/** The sharing that a config gives as `[rows, columns]`. */
export function tileIn(config: Settings, key: string): Sharing {
  const sizes = config.list<number>(key);
  if (sizes.length === 2 && sizes.every((size) => Number.isSafeInteger(size) && size > 0)) {
    return [sizes[0], sizes[1]];
  }
  throw config.invalid(key, "two whole numbers");
}
