// What a lane does with its tokens: count them, encode them or decode them.
//
// The code is a range coder's: one long fraction, whose words stand most significant first. The
// range stays from 2²⁴ to 2³², and moves on by whole bytes. Zero words at the end are left out.

import { FREQUENCY_BITS, TOKENS } from "./model.ts";

/**
 * Where a walk sends its symbols. A decoder returns the symbol that it reads, and ignores the one
 * given. The others return the one given.
 */
export interface Lane {
  /** A token, with the odds of `context`. */
  token(context: number, token: number): number;
  /** A number of `count` bits, at most 16, all equally likely. */
  bits(count: number, value: number): number;
}

/** Adds each token to `counts`, by context and then token. */
export class CountingLane implements Lane {
  constructor(private readonly counts: Float64Array) {}

  token(context: number, token: number): number {
    this.counts[context * TOKENS + token]++;
    return token;
  }

  bits(_count: number, value: number): number {
    return value;
  }
}

const LEAST_RANGE = 2 ** 24;

/** Writes the code of a lane. */
export class EncodingLane implements Lane {
  readonly #bytes: number[] = [];
  #low = 0;
  #range = 2 ** 32 - 1;
  /**
   * Whether a token had no interval, as when the values changed after their tokens were counted.
   */
  #failed = false;

  constructor(private readonly intervals: Uint32Array) {}

  token(context: number, token: number): number {
    const interval = this.intervals[context * TOKENS + token];
    if (interval >>> 16 === 0) this.#failed = true;
    else this.#narrow(interval & 0xffff, interval >>> 16, FREQUENCY_BITS);
    return token;
  }

  bits(count: number, value: number): number {
    this.#narrow(value, 1, count);
    return value;
  }

  /**
   * Ends the code with the one byte that puts it within the range. There is no code if a token had
   * no interval, or if it takes more than `capacity` words.
   */
  finish(capacity: number): Uint32Array | undefined {
    this.#raise(LEAST_RANGE - 1);
    this.#bytes.push(this.#low >>> 24);
    if (this.#failed || this.#bytes.length > 4 * capacity) return undefined;
    const words = new Uint32Array(
      Math.ceil((this.#bytes.findLastIndex((byte) => byte > 0) + 1) / 4),
    );
    for (let i = 0; i < 4 * words.length; i++) words[i >> 2] = words[i >> 2] << 8 | this.#bytes[i];
    return words;
  }

  #narrow(start: number, size: number, bits: number): void {
    const share = this.#range >>> bits;
    this.#raise(start * share);
    for (this.#range = size * share; this.#range < LEAST_RANGE; this.#range *= 256) {
      this.#bytes.push(this.#low >>> 24);
      this.#low = this.#low << 8 >>> 0;
    }
  }

  #raise(amount: number): void {
    if ((this.#low += amount) < 2 ** 32) return;
    this.#low -= 2 ** 32;
    let at = this.#bytes.length - 1;
    while (this.#bytes[at] === 255) this.#bytes[at--] = 0;
    this.#bytes[at]++;
  }
}

/** Reads the code of a lane. */
export class DecodingLane implements Lane {
  #code: number;
  #range = 2 ** 32 - 1;
  #nextByte = 4;

  constructor(private readonly intervals: Uint32Array, private readonly words: Uint32Array) {
    this.#code = words[0] ?? 0;
  }

  token(context: number): number {
    const share = this.#range >>> FREQUENCY_BITS;
    const slot = Math.min(Math.floor(this.#code / share), 2 ** FREQUENCY_BITS - 1);
    let at = context * TOKENS;
    for (let half = TOKENS / 2; half > 0; half >>= 1) {
      if ((this.intervals[at + half] & 0xffff) <= slot) at += half;
    }
    this.#narrow(this.intervals[at] & 0xffff, this.intervals[at] >>> 16, share);
    return at % TOKENS;
  }

  bits(count: number): number {
    const share = this.#range >>> count;
    const value = Math.min(Math.floor(this.#code / share), (1 << count) - 1);
    this.#narrow(value, 1, share);
    return value;
  }

  #narrow(start: number, size: number, share: number): void {
    this.#code -= start * share;
    for (this.#range = size * share; this.#range < LEAST_RANGE; this.#range *= 256) {
      const at = this.#nextByte++;
      const byte = (this.words[at >> 2] ?? 0) >>> 24 - 8 * (at & 3) & 255;
      this.#code = (this.#code << 8 | byte) >>> 0;
    }
  }
}
