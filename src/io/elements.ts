// The plain number types of files, and how each becomes floats without loss.

import { withCode } from "../base/errors.ts";
import type { FloatArray } from "../tensors/types.ts";

/** Per type, the array that views it and the float array that holds its values. */
const ELEMENTS = {
  f16: [Float16Array, Float16Array],
  f32: [Float32Array, Float32Array],
  f64: [Float64Array, Float64Array],
  bool: [Uint8Array, Float32Array],
  i8: [Int8Array, Float32Array],
  u8: [Uint8Array, Float32Array],
  i16: [Int16Array, Float32Array],
  u16: [Uint16Array, Float32Array],
  i32: [Int32Array, Float64Array],
  u32: [Uint32Array, Float64Array],
  i64: [BigInt64Array, Float64Array],
  u64: [BigUint64Array, Float64Array],
} as const;

/** The number types that a file may hold unquantized. */
export type ElementType =
  | "f16"
  | "f32"
  | "f64"
  | "bool"
  | "i8"
  | "u8"
  | "i16"
  | "u16"
  | "i32"
  | "u32"
  | "i64"
  | "u64";

/** A value as its type holds it, which for a 64-bit integer is a bigint. */
export type StoredValue = number | bigint;

/** A typed array of any element type. */
interface StoredArray extends Iterable<StoredValue> {
  [index: number]: StoredValue;
  includes(value: StoredValue): boolean;
}

/** Every {@link ElementType}. */
export const elementTypes = Object.keys(ELEMENTS) as ElementType[];

/** Whether `type` names a plain number type. */
export function isElementType(type: string): type is ElementType {
  return Object.hasOwn(ELEMENTS, type);
}

/** The bytes that one value takes. */
export function elementSize(type: ElementType): number {
  return ELEMENTS[type][0].BYTES_PER_ELEMENT;
}

/** The type of an array's values. */
export function elementTypeOf(data: FloatArray | Uint8Array): ElementType {
  return data instanceof Uint8Array ? "u8" : `f${8 * data.BYTES_PER_ELEMENT}` as ElementType;
}

/** The type of the floats that {@link toFloats} makes of this type. */
export function floatTypeOf(type: ElementType): ElementType {
  return elementTypeOf(new ELEMENTS[type][1](0));
}

/** Whether a value from a header is a list of lengths or offsets. */
export function isSizeList(value: unknown): value is number[] {
  return Array.isArray(value) && value.every((size) => Number.isSafeInteger(size) && size >= 0);
}

/** Reverses the byte order of every value, in place. */
export function swapBytes(bytes: Uint8Array, type: ElementType): void {
  const size = elementSize(type);
  for (let start = 0; start < bytes.byteLength; start += size) {
    for (let low = start, high = start + size - 1; low < high; low++, high--) {
      const byte = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = byte;
    }
  }
}

/** Views little-endian bytes as values. */
export function viewAs(bytes: Uint8Array<ArrayBuffer>, type: ElementType): StoredArray {
  const [Stored] = ELEMENTS[type];
  return new Stored(bytes.buffer, bytes.byteOffset, bytes.byteLength / elementSize(type));
}

/** The little-endian bytes of `count` values, each rounded or wrapped as a typed array does it. */
export function packAs(
  type: ElementType,
  count: number,
  valueAt: (index: number) => StoredValue,
): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(count * elementSize(type));
  const values = viewAs(bytes, type);
  const convert = isBigInteger(type) ? toBigInt : Number;
  for (let i = 0; i < count; i++) values[i] = convert(valueAt(i));
  return bytes;
}

/** A value after it is stored as `type`: rounded to a float, or truncated and wrapped. */
export function castTo(type: ElementType, value: StoredValue): StoredValue {
  return viewAs(packAs(type, 1, () => value), type)[0];
}

/** Fills `bytes` with copies of the bytes of one value. */
export function fillWith(bytes: Uint8Array, value: Uint8Array): void {
  bytes.set(value.subarray(0, bytes.byteLength));
  for (let done = value.length; done < bytes.byteLength; done *= 2) bytes.copyWithin(done, 0, done);
}

/**
 * Turns little-endian bytes into floats, sharing the buffer where they are floats already.
 * A 64-bit integer that no float holds is refused, unless it `isMissing`.
 */
export function toFloats(
  bytes: Uint8Array<ArrayBuffer>,
  type: ElementType,
  name: string,
  isMissing?: (value: bigint) => boolean,
): FloatArray {
  const [, Floats] = ELEMENTS[type];
  const stored = viewAs(bytes, type);
  if (stored instanceof Floats) return stored;
  if (!isBigInteger(type)) return new Floats(stored as Iterable<number>);
  return Float64Array.from(stored as Iterable<bigint>, (integer) => {
    const value = Number(integer);
    if (BigInt(value) === integer || isMissing?.(integer)) return value;
    const message = `Cannot read "${name}": no float holds its integer ${integer} exactly`;
    throw withCode(new RangeError(message), "UNSUPPORTED_FILE");
  });
}

function isBigInteger(type: ElementType): boolean {
  return type === "i64" || type === "u64";
}

/** As for the narrower integers, a fraction is cut off, and NaN and the infinities become zero. */
function toBigInt(value: StoredValue): bigint {
  return typeof value === "bigint" ? value : BigInt(Number.isFinite(value) ? Math.trunc(value) : 0);
}
