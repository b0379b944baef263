// Reverses the order of a tensor's axes: a matrix transpose, or Fortran order to row-major.

import { countOf } from "../tensors/shape.ts";
import type { FloatArray, Tensor } from "../tensors/types.ts";

/** Returns a copy of `data`, which has the given `shape`, laid out for the reversed shape. */
export function reverseAxes<Data extends FloatArray | Uint16Array>(
  data: Data,
  shape: readonly number[],
): Data {
  if (shape.length < 2) return data;
  const result = new (data.constructor as new (length: number) => Data)(data.length);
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

/** The row-major tensor of the given `shape` whose values were stored first axis fastest. */
export function fromFortranOrder(data: FloatArray, shape: readonly number[]): Tensor {
  return { data: reverseAxes(data, shape.toReversed()), shape };
}
