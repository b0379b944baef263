// The three IEEE 754 types that have a typed array, and their bit patterns.

import type { FloatArray } from "./types.ts";

/** The name of a float type that has a typed array. */
export type FloatName = "f16" | "f32" | "f64";

/** The facts of one floating-point type. */
export class FloatType {
  readonly bytes: number;
  /** The bit pattern of −0. */
  readonly sign: bigint;
  /** The bit pattern of +∞. */
  readonly infinity: bigint;
  /** The bit pattern of the smallest normal number. */
  readonly smallestNormal: bigint;
  /** The bit pattern of the usual NaN. The bits in which another differs are its payload. */
  readonly quietNan: bigint;
  readonly #value: FloatArray;
  readonly #bits: BigUint64Array;

  constructor(
    readonly name: FloatName,
    readonly array: Float16ArrayConstructor | Float32ArrayConstructor | Float64ArrayConstructor,
    /** The stored bits of the significand. */
    readonly mantissaBits: number,
  ) {
    this.bytes = array.BYTES_PER_ELEMENT;
    this.sign = 1n << BigInt(8 * this.bytes - 1);
    this.smallestNormal = 1n << BigInt(mantissaBits);
    this.infinity = this.sign - this.smallestNormal;
    this.quietNan = this.infinity + this.smallestNormal / 2n;
    this.#value = new array(8 / this.bytes);
    this.#bits = new BigUint64Array(this.#value.buffer);
  }

  /** The bit pattern of the number nearest to `value`. */
  bitsOf(value: number): bigint {
    this.#bits[0] = 0n;
    this.#value[0] = value;
    return this.#bits[0];
  }

  /** The number that a bit pattern stands for. */
  valueOf(bits: bigint): number {
    this.#bits[0] = bits;
    return this.#value[0];
  }

  /** The number of this type that is nearest to `value`. */
  round(value: number): number {
    return this.valueOf(this.bitsOf(value));
  }

  /** The largest finite number. */
  get largest(): number {
    return this.valueOf(this.infinity - 1n);
  }

  /** Exact copies of the values at `positions`, and zeros where those lie past the end. */
  gather(values: FloatArray, positions: Uint32Array): FloatArray {
    const gathered = new this.array(positions.length);
    const [from, to] = [piecesOf(values), piecesOf(gathered)];
    const each = this.bytes / to.BYTES_PER_ELEMENT;
    for (let piece = 0; piece < each; piece++) {
      for (let i = 0; i < positions.length; i++) {
        to[i * each + piece] = from[positions[i] * each + piece];
      }
    }
    return gathered;
  }

  /** Puts exact copies of `values` at `positions` of `into`. */
  scatter(values: FloatArray, into: FloatArray, positions: Uint32Array): void {
    const [from, to] = [piecesOf(values), piecesOf(into)];
    const each = this.bytes / to.BYTES_PER_ELEMENT;
    for (let piece = 0; piece < each; piece++) {
      for (let i = 0; i < positions.length; i++) {
        to[positions[i] * each + piece] = from[i * each + piece];
      }
    }
  }

  /** The bit patterns under `values`. Unlike numbers, they keep the payload of a NaN. */
  patterns({ buffer, byteOffset, length }: FloatArray): Patterns {
    if (this.bytes === 8) {
      const wide = new BigUint64Array(buffer, byteOffset, length);
      return { get: (i) => wide[i], set: (i, bits) => wide[i] = bits };
    }
    const narrow = this.bytes === 4
      ? new Uint32Array(buffer, byteOffset, length)
      : new Uint16Array(buffer, byteOffset, length);
    return { get: (i) => BigInt(narrow[i]), set: (i, bits) => narrow[i] = Number(bits) };
  }
}

/** The bits of `values`, in the widest integers that are plain numbers. */
function piecesOf(values: FloatArray): Int16Array | Int32Array {
  const Pieces = values instanceof Float16Array ? Int16Array : Int32Array;
  const { buffer, byteOffset, byteLength } = values;
  return new Pieces(buffer as ArrayBuffer, byteOffset, byteLength / Pieces.BYTES_PER_ELEMENT);
}

/** Access to the bit patterns of an array. */
export interface Patterns {
  get(i: number): bigint;
  set(i: number, bits: bigint): void;
}

/** IEEE 754's binary16. */
export const F16: FloatType = new FloatType("f16", Float16Array, 10);
/** IEEE 754's binary32. */
export const F32: FloatType = new FloatType("f32", Float32Array, 23);
/** IEEE 754's binary64. */
export const F64: FloatType = new FloatType("f64", Float64Array, 52);

/** The types by name. */
export const FLOAT_TYPES: Readonly<Record<FloatName, FloatType>> = { f16: F16, f32: F32, f64: F64 };

/** The type of a float array, or nothing for anything else. */
export function typeOf(array: FloatArray): FloatType;
export function typeOf(array: unknown): FloatType | undefined;
export function typeOf(array: unknown): FloatType | undefined {
  return [F32, F16, F64].find((type) => array instanceof type.array);
}
