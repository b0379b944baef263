// Reverses the order of a tensor's axes: a matrix transpose, or Fortran order to row-major.

import { bytesOf, lengthOf } from "../base/arrays.ts";
import { countOf } from "../tensors/shape.ts";
import type { FloatArray } from "../tensors/types.ts";
import type { Entry } from "./types.ts";

/** Returns a copy of `data`, which has the given `shape`, laid out for the reversed shape. */
export function reverseAxes<Data extends FloatArray | Uint16Array | Uint32Array>(
  data: Data,
  shape: readonly number[],
): Data {
  if (shape.length < 2 || lengthOf(data) === 0) return data;
  const result = new (data.constructor as new (length: number) => Data)(lengthOf(data));
  const strides = shape.map((_, axis) => countOf(shape.slice(0, axis)));
  let source = 0;
  const copy = (axis: number, target: number): void => {
    const length = shape[axis], stride = strides[axis];
    if (axis < shape.length - 1) {
      for (let i = 0; i < length; i++) copy(axis + 1, target + i * stride);
    } else {
      for (let i = 0; i < length; i++) result[target + i * stride] = data[source++];
    }
  };
  copy(0, 0);
  return result;
}

/** An entry that reads as the transpose of a stored matrix. */
export function transposed({ name, shape: stored, type, read }: Entry): Entry {
  const shape = stored.toReversed();
  return {
    name,
    shape,
    type,
    isTransposed: true,
    async read() {
      const tensor = await read();
      if (!("format" in tensor)) {
        return { ...tensor, shape, data: reverseAxes(tensor.data, stored) };
      }
      if (type !== "bf16") {
        throw new TypeError(
          `Cannot transpose "${name}": it is quantized as ${type} along its rows`,
        );
      }
      const data = bytesOf(reverseAxes(new Uint16Array(tensor.data.buffer), stored));
      return { ...tensor, shape, data };
    },
  };
}
