// An adaptive binary arithmetic coder. shaders/bounded/smooth/bit_coder.wgsl is its twin.
//
// It keeps an interval of 30-bit numbers, and moves on by a byte whenever both ends start with the
// same one, so it never carries. Zero bytes at the end of a code are left out.

/** How many contexts learn their own odds. */
export const CONTEXTS = 113;

/** The odds of a zero, in units of 2⁻¹⁶, where nothing is known. */
const EVEN = 0x8000;
/** A context counts its bits up to this many, and learns more slowly as it does. Tuned. */
const MOST_SEEN = 31;
const ALL_ONES = 2 ** 30 - 1;

/** Encodes into `code`, or decodes from it. A decoder ignores the bits that it is given. */
export class BitCoder {
  /** For each context, its odds of a zero, then 5 bits that count what it has seen. */
  readonly #contexts = new Int32Array(CONTEXTS);
  #low = 0;
  #high = ALL_ONES;
  /** For a decoder, the 30 bits of the code that lie within the interval. */
  #window = 0;
  #bytesPassed = 0;

  constructor(private readonly code: Uint8Array, private readonly decodes: boolean) {
    if (decodes) this.#window = this.#readWindow();
  }

  /** Starts all contexts afresh. */
  forget(): void {
    this.#contexts.fill(EVEN << 5);
  }

  /** Passes a bit with the odds of `context`, and returns it. */
  bit(context: number, given: number): number {
    const state = this.#contexts[context];
    const odds = state >> 5, seen = state & MOST_SEEN;
    const range = this.#high - this.#low;
    const share = Math.imul(range >> 16, odds) + (Math.imul(range & 0xffff, odds) >>> 16);
    const bit = this.#narrow(share, given);
    const rate = 32 - Math.clz32(seen + 1);
    const learnt = odds + (0xffff - odds >> rate & bit - 1) - (odds >> rate & -bit);
    this.#contexts[context] = learnt << 5 | Math.min(seen + 1, MOST_SEEN);
    return bit;
  }

  /** Passes a bit with even odds, and returns it. */
  rawBit(given: number): number {
    return this.#narrow(this.#high - this.#low >> 1, given);
  }

  /** Ends an encoder's code. Returns it, unless it outgrew its room. */
  finish(): Uint8Array | undefined {
    this.code[this.#bytesPassed] = this.#low + 0x3fffff >> 22;
    if (this.#bytesPassed >= this.code.length) return undefined;
    let length = this.#bytesPassed + 1;
    while (length > 0 && this.code[length - 1] === 0) length--;
    return this.code.subarray(0, length);
  }

  /** A zero keeps the first `share` + 1 numbers of the interval, and a one the rest. */
  #narrow(share: number, given: number): number {
    const last = this.#low + share | 0;
    const bit = this.decodes ? last - this.#window >>> 31 : given;
    this.#low += share + 1 & -bit;
    this.#high = last + (this.#high - last & -bit) | 0;
    if ((this.#low ^ this.#high) >> 22 === 0) this.#moveOn();
    return bit;
  }

  #moveOn(): void {
    do {
      if (!this.decodes) this.code[this.#bytesPassed] = this.#low >> 22;
      this.#bytesPassed++;
      this.#low = this.#low << 8 & ALL_ONES;
      this.#high = this.#high << 8 & ALL_ONES | 0xff;
    } while ((this.#low ^ this.#high) >> 22 === 0);
    if (this.decodes) this.#window = this.#readWindow();
  }

  #readWindow(): number {
    let word = 0;
    for (let at = this.#bytesPassed; at < this.#bytesPassed + 4; at++) {
      word = word << 8 | (at < this.code.length ? this.code[at] : 0);
    }
    return word >>> 2;
  }
}
