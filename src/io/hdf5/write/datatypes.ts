// The messages that describe types and shapes (HDF5 File Format Specification, IV.A.2.b and d).

import { elementSize, type ElementType } from "../../elements.ts";
import { IEEE } from "../datatype.ts";
import { pack, type Part, u16, u32, u64, UNDEFINED } from "./bytes.ts";

const INTEGER = 0x10, FLOAT = 0x11, TEXT = 0x13, REFERENCE = 0x17, RAGGED = 0x19, COMPOUND = 0x36;

/** The bytes of a value that lies in the global heap: its length, and where it is. */
export const SEQUENCE_BYTES = 16;

/** `kind` has the message's version in its high half, and the type's class in its low one. */
function datatype(kind: number, flags: number, size: number, ...properties: Part[]): Uint8Array {
  return pack(u32(flags << 8 | kind), u32(size), properties);
}

/** A little-endian integer or IEEE float. */
export function numberType(type: ElementType): Uint8Array {
  const size = elementSize(type);
  const bits = pack(u16(0), u16(8 * size));
  const float = IEEE.find(({ name }) => name === type);
  if (!float) return datatype(INTEGER, type.startsWith("i") ? 0x08 : 0, size, bits);
  const { exponentBits, mantissaBits } = float;
  const [hiddenBit, signAt, bias] = [0x20, 8 * size - 1, 2 ** (exponentBits - 1) - 1];
  const fields = pack(mantissaBits, exponentBits, 0, mantissaBits, u32(bias));
  return datatype(FLOAT, signAt << 8 | hiddenBit, size, bits, fields);
}

/** Text of `size` bytes. */
export function textType(size: number): Uint8Array {
  return datatype(TEXT, 0, size);
}

/** UTF-8 of any length. */
export const STRING_TYPE = datatype(RAGGED, 0x101, SEQUENCE_BYTES, numberType("u8"));

const REFERENCE_TYPE = datatype(REFERENCE, 0, 8);

/** The dimension scales along one axis of a dataset. */
export const SCALES_TYPE = datatype(RAGGED, 0, SEQUENCE_BYTES, REFERENCE_TYPE);

/** A dataset, and the axis along which it uses a dimension scale. */
export const SCALE_USE_TYPE = datatype(
  COMPOUND,
  2,
  12,
  pack("dataset\0", 0, REFERENCE_TYPE),
  pack("dimension\0", 8, numberType("i32")),
);

/** A shape, some of whose axes may be able to grow. */
export function dataspace(
  shape: readonly number[],
  unlimited: readonly boolean[] = [],
): Uint8Array {
  if (shape.length === 0) return pack(2, 0, 0, 0);
  const limits = shape.map((length, axis) => unlimited[axis] ? UNDEFINED : length);
  return pack(2, shape.length, 1, 1, shape.map(u64), limits.map(u64));
}
