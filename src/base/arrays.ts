// Typed arrays that may be as large as a tensor.

/** The bytes under a typed array, without copying. */
export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/**
 * The number of elements, for an array that may be as large as a tensor. In code that V8 has
 * optimised for short arrays, `length` wraps around at 2³¹. `byteLength` does not.
 */
export function lengthOf(array: ArrayBufferView & { BYTES_PER_ELEMENT: number }): number {
  return array.byteLength / array.BYTES_PER_ELEMENT;
}
