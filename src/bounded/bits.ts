// Bit strings in 32-bit words, lowest bit first, and the codes that headers use for numbers.

import { bytesOf } from "../base/arrays.ts";
import { F64, type FloatType } from "../tensors/float_types.ts";

/** Thrown where a stream makes no sense. The caller says what it was trying to do. */
export class Malformed extends Error {}

/** Builds a bit string. */
export class BitWriter {
  readonly #words: number[] = [];
  #length = 0;

  /** Appends the low `count` bits of `value`, at most 32. */
  bits(value: number, count: number): void {
    if (count === 0) return;
    const kept = value << 32 - count >>> 32 - count;
    const shift = this.#length & 31;
    if (shift === 0) this.#words.push(kept);
    else {
      this.#words[this.#words.length - 1] |= kept << shift;
      if (shift + count > 32) this.#words.push(kept >>> 32 - shift);
    }
    this.#length += count;
  }

  /** Appends a whole number, in fewer bits the smaller it is. Below 2^`order` all cost the same. */
  natural(value: number, order = 0): void {
    let length = order;
    for (; value >= 2 ** length; value -= 2 ** length++) this.bits(0, 1);
    this.bits(1, 1);
    this.bits(value % 2 ** 32, Math.min(length, 32));
    this.bits(Math.floor(value / 2 ** 32), Math.max(length - 32, 0));
  }

  /** Appends an integer of either sign. */
  integer(value: number, order = 0): void {
    this.natural(value < 0 ? -2 * value - 1 : 2 * value, order);
  }

  /** Appends the bit pattern of a number of `type`. */
  float(type: FloatType, value: number): void {
    for (const byte of bytesOf(new type.array(1).fill(value))) this.bits(byte, 8);
  }

  /** Appends a double. */
  double(value: number): void {
    this.float(F64, value);
  }

  /** The string, with zeros to the end of its last word. */
  words(): Uint32Array {
    return Uint32Array.from(this.#words);
  }
}

/** Reads what a {@link BitWriter} wrote. */
export class BitReader {
  #at = 0;

  constructor(private readonly words: Uint32Array) {}

  /** How many words have been started. */
  get wordsRead(): number {
    return Math.ceil(this.#at / 32);
  }

  bits(count: number): number {
    if (count === 0) return 0;
    if (this.#at + count > 32 * this.words.length) throw new Malformed("a bit string ends early");
    const word = Math.floor(this.#at / 32);
    const shift = this.#at % 32;
    const above = shift + count > 32 ? this.words[word + 1] << 32 - shift : 0;
    this.#at += count;
    return (this.words[word] >>> shift | above) << 32 - count >>> 32 - count;
  }

  natural(order = 0): number {
    let value = 0;
    let length = order;
    while (this.bits(1) === 0) {
      value += 2 ** length++;
      if (length > 52) throw new Malformed("a number is impossibly large");
    }
    return value + this.bits(Math.min(length, 32)) + 2 ** 32 * this.bits(Math.max(length - 32, 0));
  }

  /** A whole number that must lie from `least` to `most`. */
  within(what: string, least: number, most: number, order = 0): number {
    const value = this.natural(order);
    if (value < least || value > most) {
      throw new Malformed(`${what} is ${value}, which is impossible`);
    }
    return value;
  }

  /** One of `choices`, by its number. */
  oneOf<T>(what: string, choices: readonly T[]): T {
    return choices[this.within(what, 0, choices.length - 1)];
  }

  integer(order = 0): number {
    const folded = this.natural(order);
    return folded % 2 ? -(folded + 1) / 2 : folded / 2;
  }

  float(type: FloatType): number {
    return new type.array(new Uint8Array(type.bytes).map(() => this.bits(8)).buffer)[0];
  }

  double(): number {
    return this.float(F64);
  }
}
