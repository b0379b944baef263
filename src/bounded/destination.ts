// Checks the array that `decompress` is given to fill.

import { lengthOf } from "../base/arrays.ts";
import { kindOf } from "../base/errors.ts";
import type { FloatType } from "../tensors/float_types.ts";
import { countOf, show } from "../tensors/shape.ts";
import { borrow, type Source } from "../tensors/source.ts";
import type { FloatArray } from "../tensors/types.ts";

/** The `into` option as an operand, if it is given. It must suit a result of this type and shape. */
export function destinationOf(
  { into, resident }: { into?: FloatArray; resident?: boolean },
  type: FloatType,
  shape: readonly number[],
  stream: Uint8Array | ArrayBuffer,
): Source | undefined {
  if (into === undefined || into === null) return undefined;
  if (resident) throw new TypeError("Cannot decompress: a resident result cannot go into an array");
  if (!(into instanceof type.array)) {
    throw new TypeError(
      `Cannot decompress: the field is ${type.name}, so into must be a ${type.array.name}, ` +
        `not ${kindOf(into)}`,
    );
  }
  const source = borrow("decompress", into);
  if (lengthOf(into) !== countOf(shape)) {
    throw new RangeError(
      `Cannot decompress: shape ${show(shape)} holds ${countOf(shape)} values, ` +
        `but into has ${lengthOf(into)}`,
    );
  }
  if (overlap(into, ArrayBuffer.isView(stream) ? stream : new Uint8Array(stream))) {
    throw new RangeError("Cannot decompress: into overlaps the compressed bytes");
  }
  return source;
}

function overlap(a: ArrayBufferView, b: ArrayBufferView): boolean {
  const end = Math.min(a.byteOffset + a.byteLength, b.byteOffset + b.byteLength);
  return a.buffer === b.buffer && Math.max(a.byteOffset, b.byteOffset) < end;
}
