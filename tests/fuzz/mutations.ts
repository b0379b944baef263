// Seeded changes to bytes, to text and to plain data. None of them touches its original.

import { Buffer } from "node:buffer";
import { uniformStream } from "../support/inputs.ts";

/** Where sizes and counts go wrong: around zero, and around the ends of integers and doubles. */
const EDGES = [0, 1, 2, 3, 5, 6, 7, 8, 15, 16, 20, 24, 28, 31, 32, 53, 63, 64]
  .flatMap((bits) => [-1n, 0n, 1n].map((step) => (1n << BigInt(bits)) + step));
const ODD_NUMBERS = [0, -0, -1, 0.5, 5e-324, 1e-40, 1e39, 1e308, Infinity, -Infinity, NaN];
const ODD_VALUES = [null, true, "", "1", "constructor", [], [[]], [0, 2 ** 31], {}, { length: 3 }];
const ODD_TEXTS = [
  ..."\0\n \"'\\/.,:=-()[]{}é😀",
  "..",
  "__proto__",
  "true",
  "0,",
  "1,".repeat(9999),
];
const ARRAYS = [Uint8Array, Uint16Array, Uint32Array, Float16Array, Float32Array, Float64Array];

/** The choices that make one input. The same seed makes the same ones on every machine. */
export class Mutator {
  constructor(seed) {
    this.uniform = uniformStream(seed);
  }

  below(count) {
    return Math.floor(count * this.uniform());
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** Runs one of `actions`. */
  either(...actions) {
    return this.pick(actions)();
  }

  /** Passes `value` through one to three of `edits`. */
  edit(value, ...edits) {
    for (let left = this.pick([1, 1, 2, 3]); left > 0; left--) value = this.pick(edits)(value);
    return value;
  }

  number(number) {
    return this.either(
      () => number + this.pick([-2, -1, 1, 2]),
      () => Math.floor(number * this.pick([0, 0.5, 2, 256])),
      () => Number(this.pick(EDGES)),
      () => this.pick(ODD_NUMBERS),
    );
  }

  /** Most edits keep the length, since one that moves the rest is soon noticed. */
  bytes(original) {
    // Headers come first, so early places are likelier.
    const place = ({ length }) => Math.floor(length * this.uniform() ** this.pick([1, 3]));
    const changeByte = (change) => (bytes) => {
      const at = place(bytes);
      bytes[at] = change(bytes[at]);
      return bytes;
    };
    const putEdge = (bytes) => {
      const width = this.pick([2, 4, 4, 8]);
      const at = place(bytes) & -this.pick([1, 4]);
      const edge = new Uint8Array(BigUint64Array.of(this.pick(EDGES)).buffer, 0, width);
      Buffer.from(this.below(2) ? edge : edge.reverse()).copy(bytes, at);
      return bytes;
    };
    const resize = (bytes) => {
      const [at, from] = [place(bytes), place(bytes)];
      const run = bytes.subarray(from, from + this.pick([0, 1, 4, 32]));
      const rest = bytes.subarray(at + this.pick([0, 1, 4, Infinity]));
      return new Uint8Array(Buffer.concat([bytes.subarray(0, at), run, rest]));
    };
    return this.edit(
      new Uint8Array(original),
      changeByte((byte) => byte ^ 1 << this.below(8)),
      changeByte((byte) => byte + this.pick([-1, 1])),
      changeByte(() => this.pick([0, 255, this.below(256)])),
      putEdge,
      putEdge,
      resize,
    );
  }

  /** `words` are those that the text's grammar knows. */
  text(original, words = []) {
    const replace = (pattern, change) => (text) => {
      const match = this.pick([...text.matchAll(pattern)]);
      if (!match) return text;
      return text.slice(0, match.index) + change(match[0]) +
        text.slice(match.index + match[0].length);
    };
    return this.edit(
      original,
      replace(/\d+/g, (digits) => this.number(Number(digits))),
      replace(/\w+/g, (word) => this.pick([...words, "", word.toUpperCase(), word + word])),
      replace(/[^]?/g, (char) => this.pick(ODD_TEXTS) + this.pick(["", char])),
    );
  }

  /** Changes, drops or adds parts of objects and arrays, at any depth. */
  data(original, words = []) {
    const change = (value) => {
      if (this.below(8) === 0) return this.pick(ODD_VALUES);
      if (typeof value === "number") return this.number(value);
      if (typeof value === "string") return this.pick([this.text(value, words), ...words]);
      if (ArrayBuffer.isView(value)) return this.#array(value);
      if (typeof value !== "object" || value === null) return this.pick([!value, ...words]);
      const entries = Object.entries(value);
      const at = this.below(entries.length);
      const [key, part] = entries[at] ?? ["", 0];
      const replacements = this.below(4) ? [[key, change(part)]] : this.either(
        () => [],
        () => [[key, part], [this.pick([this.text(key, words), ...words]), part]],
      );
      entries.splice(at, 1, ...replacements);
      return Array.isArray(value) ? entries.map(([, part]) => part) : Object.fromEntries(entries);
    };
    return this.edit(original, change);
  }

  /** The JSON of `data`, changed as data or as text. */
  json(data, words) {
    const asData = () => JSON.stringify(this.data(data, words));
    return Buffer.from(this.either(asData, asData, () => this.text(JSON.stringify(data), words)));
  }

  #array(array) {
    return this.either(
      () => array.map((x, i) => i === this.below(array.length) ? this.number(x) : x),
      () => array.slice(this.below(2), this.below(array.length + 1)),
      () => this.pick(ARRAYS).from(array),
    );
  }
}
