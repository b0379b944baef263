// Raw binary: values with no header, whose shape and type the caller knows.

import { basename, extname } from "node:path";
import { countOf } from "../../tensors/shape.ts";
import {
  elementSize,
  type ElementType,
  elementTypes,
  isElementType,
  isSizeList,
  swapBytes,
  toFloats,
} from "../elements.ts";
import type { Input } from "../input.ts";
import type { Contents } from "../types.ts";

/** How to read a file that has no header. Give `shape` and `type` together. */
export interface RawOptions {
  /** The length of each axis, last axis fastest. */
  shape?: readonly number[];
  /** The type of every value. */
  type?: ElementType;
  /** Default: `"little"`. */
  byteOrder?: "little" | "big";
}

/** Lists a raw file's array under the file's own name, if its size fits the options exactly. */
export function listRaw(input: Input, { shape, type, byteOrder = "little" }: RawOptions): Contents {
  const action = `Cannot read "${input.path}" as raw values`;
  if (!isSizeList(shape)) throw new TypeError(`${action}: give its shape, in whole numbers`);
  if (!type || !isElementType(type)) {
    throw new TypeError(`${action}: give its type, one of ${elementTypes.join(", ")}`);
  }
  if (byteOrder !== "little" && byteOrder !== "big") {
    throw new TypeError(`${action}: the byte order is "little" or "big", not "${byteOrder}"`);
  }
  const length = countOf(shape) * elementSize(type);
  if (length !== input.size) {
    throw new RangeError(
      `${action}: shape [${shape}] of ${type} takes ${length} bytes, but the file has ${input.size}`,
    );
  }
  const name = basename(input.path, extname(input.path));
  const read = async () => {
    const bytes = await input.read(0, length);
    if (byteOrder === "big") swapBytes(bytes, type);
    return { data: toFloats(bytes, type, name), shape: [...shape] };
  };
  return { kind: "raw", entries: [{ name, shape, type, read }], metadata: {} };
}
