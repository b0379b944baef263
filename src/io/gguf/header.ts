// Parses the header of a GGUF file. The parser in @huggingface/gguf will not do: it drops a
// string's byte order mark, cuts long strings short, and reads zeros past the end of a file.

import { isUtf8 } from "node:buffer";
import { assertWithin, damaged, unsupported } from "../errors.ts";
import { type Input, readStart } from "../input.ts";
import { NUMBER_TYPES, type NumberType, VALUE_TYPES } from "./values.ts";

/** One key of the metadata. */
export interface Pair {
  key: string;
  value: unknown;
  /** The key and value as the file has them. */
  bytes: Uint8Array;
}

/** What the header says about one tensor. */
export interface TensorRow {
  name: string;
  /** Row-major, the reverse of ggml's order. */
  shape: number[];
  typeId: number;
  /** From the start of the first tensor. */
  offset: number;
}

/** Everything before the tensors' values. */
export interface Header {
  pairs: Pair[];
  tensors: TensorRow[];
  /** Where the header ends, before any padding. */
  end: number;
}

/** The least that a key-value pair and a tensor's row can take. */
const MIN_PAIR_BYTES = 13, MIN_TENSOR_BYTES = 24;
/** The largest vocabularies take some 20 MB. */
const MAX_HEADER_BYTES = 2 ** 30;
const MAX_NESTING = 8;

const DECODER = new TextDecoder("utf-8", { ignoreBOM: true });

/** Thrown when the header goes on past the bytes that were read. */
class Overrun {
  constructor(readonly end: number) {}
}

/** Nothing states the header's length, so ever more of the file is read until it fits. */
export async function readHeader(input: Input): Promise<Header> {
  for (let length = 2 ** 20;;) {
    try {
      return new Parser(input.path, await readStart(input, length)).header();
    } catch (error) {
      if (!(error instanceof Overrun)) throw error;
      assertWithin(input.path, "the header", error.end, input.size);
      if (error.end > MAX_HEADER_BYTES) throw damaged(input.path, "its header exceeds 1 GiB");
      length = Math.min(4 * error.end, MAX_HEADER_BYTES);
    }
  }
}

class Parser {
  readonly #path: string;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #at = "GGUF".length;

  constructor(path: string, bytes: Uint8Array) {
    this.#path = path;
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  header(): Header {
    assertVersion(this.#path, this.#size("u32"));
    const [tensorCount, pairCount] = [this.#size("u64"), this.#size("u64")];
    const pairs = this.#list(pairCount, MIN_PAIR_BYTES, () => this.#pair());
    const tensors = this.#list(tensorCount, MIN_TENSOR_BYTES, () => this.#tensor());
    return { pairs, tensors, end: this.#at };
  }

  #pair(): Pair {
    const start = this.#at;
    const key = DECODER.decode(this.#string());
    const value = this.#value(this.#size("u32"), 0);
    return { key, value, bytes: this.#bytes.slice(start, this.#at) };
  }

  #tensor(): TensorRow {
    const bytes = this.#string();
    const name = DECODER.decode(bytes);
    if (!isUtf8(bytes)) throw damaged(this.#path, `the name of tensor "${name}" is not UTF-8`);
    const shape = this.#list(this.#size("u32"), 8, () => this.#size("u64")).reverse();
    return { name, shape, typeId: this.#size("u32"), offset: this.#size("u64") };
  }

  #value(typeId: number, depth: number): unknown {
    const type = VALUE_TYPES.at(typeId);
    if (!type) throw damaged(this.#path, `its metadata has the unknown type ${typeId}`);
    if (type === "string") return DECODER.decode(this.#string());
    if (type === "bool") return this.#number(type) !== 0;
    if (type !== "array") return this.#number(type);
    if (depth === MAX_NESTING) throw damaged(this.#path, "its metadata nests arrays too deeply");
    const itemTypeId = this.#size("u32");
    return this.#list(this.#size("u64"), 1, () => this.#value(itemTypeId, depth + 1));
  }

  #list<Item>(length: number, minItemBytes: number, read: () => Item): Item[] {
    this.#require(length * minItemBytes);
    return Array.from({ length }, read);
  }

  #string(): Uint8Array {
    const start = this.#take(this.#size("u64"));
    return this.#bytes.subarray(start, this.#at);
  }

  #size(type: "u32" | "u64"): number {
    return Number(this.#number(type));
  }

  #number(type: NumberType): number | bigint {
    const [size, name] = NUMBER_TYPES[type];
    return this.#view[`get${name}`](this.#take(size), true);
  }

  /** Moves past `count` bytes, and returns where they start. */
  #take(count: number): number {
    this.#require(count);
    this.#at += count;
    return this.#at - count;
  }

  #require(count: number): void {
    if (this.#at + count > this.#bytes.length) throw new Overrun(this.#at + count);
  }
}

function assertVersion(path: string, version: number): void {
  if (version === 2 || version === 3) return;
  throw unsupported(
    path,
    version > 0 && version % 2 ** 24 === 0
      ? 'it is a big-endian GGUF. Convert it with "gguf-convert-endian"'
      : `it has GGUF version ${version}, not 2 or 3`,
  );
}
