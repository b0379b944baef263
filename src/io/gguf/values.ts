// How GGUF encodes numbers, strings and arrays. All are little-endian, and a string or an array
// starts with its length.

import { Buffer } from "node:buffer";

/** The types of values, in the order of the numbers by which a file names them. */
export const VALUE_TYPES = [
  "u8",
  "i8",
  "u16",
  "i16",
  "u32",
  "i32",
  "f32",
  "bool",
  "string",
  "array",
  "u64",
  "i64",
  "f64",
] as const;

/** Per type of a fixed size: its bytes, and what `DataView` calls it. */
export const NUMBER_TYPES = {
  u8: [1, "Uint8"],
  i8: [1, "Int8"],
  u16: [2, "Uint16"],
  i16: [2, "Int16"],
  u32: [4, "Uint32"],
  i32: [4, "Int32"],
  f32: [4, "Float32"],
  bool: [1, "Uint8"],
  u64: [8, "BigUint64"],
  i64: [8, "BigInt64"],
  f64: [8, "Float64"],
} as const;

/** A type of a fixed size. */
export type NumberType = keyof typeof NUMBER_TYPES;

/** A string may be given as bytes, since a token need not be valid UTF-8. */
type Text = string | Uint8Array;
type Numeric = number | bigint | boolean;

/** One value, or a plain array of them, with the type to store it as. */
export type TypedValue =
  | { type: "string"; value: Text | readonly Text[] }
  | { type: NumberType; value: Numeric | readonly Numeric[] };

/** The bytes of one number. */
export function encodeNumber(type: NumberType, value: Numeric): Uint8Array {
  const [size, name] = NUMBER_TYPES[type];
  const bytes = Buffer.allocUnsafe(size);
  const view = new DataView(bytes.buffer, bytes.byteOffset, size);
  if (name === "BigUint64" || name === "BigInt64") view[`set${name}`](0, BigInt(value), true);
  else view[`set${name}`](0, Number(value), true);
  return bytes;
}

/** The bytes of one string. */
export function encodeString(text: Text): Uint8Array {
  const bytes = Buffer.from(text);
  return Buffer.concat([encodeNumber("u64", bytes.length), bytes]);
}

/** The bytes of a value, after those that name its type. */
export function encodeValue({ type, value }: TypedValue): Uint8Array {
  const id = (name: typeof VALUE_TYPES[number]) => encodeNumber("u32", VALUE_TYPES.indexOf(name));
  const encode = (item: unknown) =>
    type === "string" ? encodeString(item as Text) : encodeNumber(type, item as Numeric);
  if (!Array.isArray(value)) return Buffer.concat([id(type), encode(value)]);
  const length = encodeNumber("u64", value.length);
  return Buffer.concat([id("array"), id(type), length, ...value.map(encode)]);
}
