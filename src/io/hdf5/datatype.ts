// HDF5's number types, whose bits may lie anywhere, and the plain type that holds each.

import type { Metadata } from "npm:h5wasm@0.10.3/node";
import { elementSize, type ElementType, isElementType, packAs } from "../elements.ts";
import { integerAt } from "./object_header.ts";

/** The type of a dataset or an attribute. */
export interface Datatype {
  /** An element type, or else the name of what cannot be read. */
  name: string;
  /** The bytes of one value in the file. */
  size: number;
  /** Turns the little-endian bytes of the file's values into those of the element type. */
  toPlain(bytes: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer>;
}

/** A run of bits in a value, counted from the lowest. */
interface Bits {
  start: number;
  count: number;
}

/** Gives the number in a run of bits of one value. */
type BitReader = (bits: Bits) => number;

const CLASSES = [
  "integer",
  "float",
  "time",
  "text",
  "bitfield",
  "opaque",
  "compound",
  "reference",
  "enum",
  "ragged",
  "array",
  "complex",
];

/** The standard floats. */
export const IEEE = [
  { name: "f16", exponentBits: 5, mantissaBits: 10 },
  { name: "f32", exponentBits: 8, mantissaBits: 23 },
  { name: "f64", exponentBits: 11, mantissaBits: 52 },
] as const;

/** The widest integer that a double holds. */
const EXACT_BITS = 53;

/** The type that h5wasm reports, refined by its datatype `message`. With none, it counts as plain. */
export function datatypeOf(metadata: Metadata, message?: Uint8Array): Datatype {
  const { size, signed, littleEndian, enum_type: enumeration } = metadata;
  const kind = CLASSES[metadata.type] ?? "unknown";
  if (kind === "float") return message ? floatType(size, message) : asStored(`f${8 * size}`, size);
  if (kind === "integer" || kind === "bitfield") return integerType(size, signed, message);
  if (!enumeration) return asStored(kind, size);
  // The library fails to change the byte order of an enum.
  if (!littleEndian) return asStored("big-endian enum", size);
  const { FALSE, TRUE } = enumeration.members;
  const isBoolean = size === 1 && enumeration.nmembers === 2 && FALSE === 0 && TRUE === 1;
  // The message of the integer type that an enum is based on follows its own first 8 bytes.
  return isBoolean ? asStored("bool", size) : integerType(size, signed, message?.subarray(8));
}

function integerType(size: number, isSigned: boolean, message?: Uint8Array): Datatype {
  const bits = message
    ? { start: integerAt(message, 8, 2), count: integerAt(message, 10, 2) }
    : { start: 0, count: 8 * size };
  const letter = isSigned ? "i" : "u";
  const name = `${letter}${8 * 2 ** Math.ceil(Math.log2(size))}`;
  if (!isElementType(name) || bits.count === 8 * elementSize(name)) return asStored(name, size);
  if (bits.count > EXACT_BITS) return asStored(`${letter}${bits.count} in ${size} bytes`, size);
  const modulus = 2 ** bits.count;
  return decoded(name, size, (read) => {
    const value = read(bits);
    return isSigned && value >= modulus / 2 ? value - modulus : value;
  });
}

function floatType(size: number, message: Uint8Array): Datatype {
  const sign = { start: message[2], count: 1 };
  const exponent = { start: message[12], count: message[13] };
  const mantissa = { start: message[14], count: message[15] };
  const bias = integerAt(message, 16, 4);
  const hasHiddenBit = (message[1] >> 4 & 3) === 2;
  const topCode = 2 ** exponent.count - 1;

  // The narrowest IEEE type with as many digits, as large a maximum and as small a subnormal.
  const holder = IEEE.find(({ name, exponentBits, mantissaBits }) => {
    const ownBias = 2 ** (exponentBits - 1) - 1;
    return size <= elementSize(name) && mantissa.count <= mantissaBits &&
      topCode - 1 - bias <= ownBias && bias + mantissa.count <= ownBias + mantissaBits;
  });
  if (!holder || !hasHiddenBit) {
    return asStored(`f${8 * size} (e${exponent.count}m${mantissa.count})`, size);
  }
  const isIeee = size === elementSize(holder.name) && sign.start === 8 * size - 1 &&
    exponent.count === holder.exponentBits && exponent.start === holder.mantissaBits &&
    mantissa.count === holder.mantissaBits && bias === (topCode - 1) / 2;
  if (isIeee) return asStored(holder.name, size);

  const one = 2 ** mantissa.count;
  return decoded(holder.name, size, (read) => {
    const [code, fraction] = [read(exponent), read(mantissa) / one];
    const magnitude = code === topCode
      ? fraction === 0 ? Infinity : NaN
      : (code === 0 ? fraction : 1 + fraction) * 2 ** (Math.max(code, 1) - bias);
    return read(sign) ? -magnitude : magnitude;
  });
}

function asStored(name: string, size: number): Datatype {
  return { name, size, toPlain: (bytes) => bytes };
}

/** A type of which each value is worked out from its bits. */
function decoded(name: ElementType, size: number, valueOf: (read: BitReader) => number): Datatype {
  const toPlain = (bytes: Uint8Array): Uint8Array<ArrayBuffer> =>
    packAs(name, bytes.byteLength / size, (i) => valueOf((bits) => bitsAt(bytes, i * size, bits)));
  return { name, size, toPlain };
}

/** The number in a run of up to 53 bits of the value that starts at `offset`. */
function bitsAt(bytes: Uint8Array, offset: number, { start, count }: Bits): number {
  let value = 0;
  for (let end = start + count; end > start;) {
    const from = Math.max(start, (end - 1) & ~7);
    const modulus = 1 << (end - from);
    value = value * modulus + (bytes[offset + (from >> 3)] >> (from & 7) & modulus - 1);
    end = from;
  }
  return value;
}
