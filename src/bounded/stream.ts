// The .fwb container: a header, a table of packets, and the packets. docs/stream.md specifies it.

import { lengthOf } from "../base/arrays.ts";
import { withCode } from "../base/errors.ts";
import { ceilDiv } from "../base/integers.ts";
import type { FloatType } from "../tensors/float_types.ts";
import { countOf, show } from "../tensors/shape.ts";
import { borrow, type Source } from "../tensors/source.ts";
import { BitReader, Malformed } from "./bits.ts";
import type { Chunking } from "./chunking.ts";
import { type Header, LATEST_VERSION, readHeader, versionOf, writeHeader } from "./header.ts";
import { mostRemainderWords } from "./lattice/passes.ts";
import { limbCount } from "./limbs.ts";

const MAGIC = [0x46, 0x57, 0x42]; // "FWB"
/** The magic with the version, the checksum of the header, and its length. */
const FIXED_WORDS = 3;

/**
 * A stream whose header is sound. Packet `n · limbs + p` holds limb `p` of chunk `n`. With a lattice,
 * packet `n` holds the chunk's indexes, and packet `chunks + n` its remainders.
 */
export interface Stream {
  header: Header;
  /** The checksum of each packet. It is a copy, so that any later change to the bytes shows. */
  checksums: Uint32Array;
  /** Where each packet starts in `words`, and where the last ends. */
  offsets: Float64Array;
  words: Uint32Array;
  /** The caller's bytes, which `words` is usually a view of. */
  source: Source;
}

/** A sum of one-to-one hashes of each word and its place, so a change to one word always shows. */
export function checksum(words: Uint32Array): number {
  let sum = 0;
  for (let i = 0; i < words.length; i++) {
    let hash = words[i] + Math.imul(i + 1, 0x9e3779b9) | 0;
    hash = Math.imul(hash ^ hash >>> 16, 0x85ebca6b);
    hash = Math.imul(hash ^ hash >>> 13, 0xc2b2ae35);
    sum = sum + (hash ^ hash >>> 16) | 0;
  }
  return sum >>> 0;
}

/** The length of a packet that stores `count` indexes plainly. A coded packet is always shorter. */
export function plainWords(type: FloatType, count: number): number {
  return type.bytes === 2 ? ceilDiv(count, 2) : count;
}

/** Whether any of the packets of these `lengths` is plain. The wavelet coder allows none. */
export function hasPlainPacket(chunking: Chunking, type: FloatType, lengths: Uint32Array): boolean {
  return lengths.some((length, packet) => {
    const { extents } = chunking.box(Math.floor(packet / limbCount(type)));
    return length >= plainWords(type, countOf(extents));
  });
}

function packetCount({ coder, grid, lattice }: Header): number {
  return coder.chunking.chunks * (lattice ? 2 : limbCount(grid.type));
}

/** Collects the packets of a stream in order. At no time does it hold two copies of them all. */
export class StreamWriter {
  /** The length of each packet in words, for the encoder to fill in. */
  readonly lengths: Uint32Array;
  /** The checksum of each packet, for the encoder to fill in. */
  readonly checksums: Uint32Array;
  readonly #version: number;
  readonly #header: Uint32Array;
  readonly #pieces: Uint32Array<ArrayBuffer>[] = [];

  constructor(header: Header) {
    this.#version = versionOf(header);
    this.#header = writeHeader(header);
    this.lengths = new Uint32Array(packetCount(header));
    this.checksums = new Uint32Array(this.lengths.length);
  }

  get #headerWords(): number {
    return FIXED_WORDS + this.#header.length + 2 * this.lengths.length;
  }

  /** Room for the next `words` words of packets. */
  reserve(words: number): Uint32Array {
    const before = this.#pieces.length === 0 ? this.#headerWords : 0;
    this.#pieces.push(new Uint32Array(before + words));
    return this.#pieces.at(-1)!.subarray(before);
  }

  /** Adds the next `packets`, which are numbered from `first`. */
  append(first: number, packets: readonly Uint32Array[]): void {
    const room = this.reserve(packets.reduce((sum, { length }) => sum + length, 0));
    let at = 0;
    for (const [i, words] of packets.entries()) {
      this.lengths[first + i] = words.length;
      this.checksums[first + i] = checksum(words);
      room.set(words, at);
      at += words.length;
    }
  }

  /** The whole stream. */
  finish(): Uint8Array<ArrayBuffer> {
    if (this.#pieces.length === 0) this.reserve(0);
    const words = this.#pieces.length === 1 ? this.#pieces[0] : this.#join();
    const bytes = new Uint8Array(words.buffer);
    bytes.set([...MAGIC, this.#version]);
    words[2] = this.#headerWords;
    words.set(this.#header, FIXED_WORDS);
    words.set(this.lengths, FIXED_WORDS + this.#header.length);
    words.set(this.checksums, this.#headerWords - this.checksums.length);
    words[1] = checksum(words.subarray(2, this.#headerWords));
    return bytes;
  }

  #join(): Uint32Array<ArrayBuffer> {
    const words = new Uint32Array(this.#pieces.reduce((sum, piece) => sum + lengthOf(piece), 0));
    let at = 0;
    for (const piece of this.#pieces) {
      words.set(piece, at);
      at += lengthOf(piece);
      piece.buffer.transfer(0); // Frees it now, not at the next collection.
    }
    return words;
  }
}

/** Checks the header and the length of `bytes`. Each packet is checked when it is decoded. */
export function openStream(action: string, given: Uint8Array | ArrayBuffer): Stream {
  if (!(given instanceof Uint8Array || given instanceof ArrayBuffer)) {
    throw new TypeError(`Cannot ${action}: the stream must be a Uint8Array, as compress returns`);
  }
  const source = borrow(action, given);
  const bytes = given instanceof ArrayBuffer ? new Uint8Array(given) : given;
  const length = bytes.byteLength;
  const truncated = (needed: string): Error =>
    damaged(action, `the stream is truncated or corrupt: it has ${length} bytes of ${needed}`);
  if (bytes.subarray(0, MAGIC.length).some((byte, i) => byte !== MAGIC[i])) {
    const cause = 'the bytes do not start with "FWB", so they are corrupt or no fewbits stream';
    throw damaged(action, cause);
  }
  if (length < 4 * FIXED_WORDS) throw truncated(`at least ${4 * FIXED_WORDS}`);
  const version = bytes[3];
  if (version < 1 || version > LATEST_VERSION) throw unknownVersion(action, version);
  const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  const words = new Uint32Array(aligned.buffer, aligned.byteOffset, Math.floor(length / 4));
  const headerWords = words[2];
  if (headerWords > lengthOf(words)) throw truncated(`at least ${4 * headerWords}`);
  return reportingDamage(action, () => {
    if (headerWords < FIXED_WORDS || checksum(words.subarray(2, headerWords)) !== words[1]) {
      throw new Malformed("its header fails its checksum");
    }
    const reader = new BitReader(words.subarray(FIXED_WORDS, headerWords));
    const header = readHeader(reader, version);
    // The checksum does not cover the version.
    if (versionOf(header) !== version) throw new Malformed("its version does not fit its header");
    const table = words.subarray(FIXED_WORDS + reader.wordsRead, headerWords);
    const offsets = locatePackets(header, table, headerWords);
    const total = 4 * offsets.at(-1)!;
    if (length < total) throw truncated(`${total}`);
    if (length > total) throw new Malformed(`it should have ${total} bytes, but has ${length}`);
    return { header, checksums: table.slice(table.length / 2), offsets, words, source };
  });
}

/** The error that callers see in place of a `Malformed`. Any other stays as it is. */
export function asDamage(action: string, error: unknown): unknown {
  return error instanceof Malformed ? corrupt(action, error.message) : error;
}

function reportingDamage<T>(action: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw asDamage(action, error);
  }
}

function damaged(action: string, cause: string): Error {
  return withCode(new Error(`Cannot ${action}: ${cause}`), "DAMAGED_FILE");
}

function corrupt(action: string, cause: string): Error {
  return damaged(action, `the stream is corrupt: ${cause}`);
}

function unknownVersion(action: string, version: number): Error {
  const message = `Cannot ${action}: the stream has version ${version}, and this fewbits reads ` +
    `versions up to ${LATEST_VERSION}. It is corrupt, or needs a newer fewbits`;
  return withCode(new Error(message), "UNSUPPORTED_FILE");
}

/** The words of packet `n`, without copying. */
export function packetOf({ words, offsets }: Stream, n: number): Uint32Array {
  return words.subarray(offsets[n], offsets[n + 1]);
}

/** Throws unless `actual` is the checksum that the table has for `packet`. */
export function verifyPacket({ header, checksums }: Stream, packet: number, actual: number): void {
  if (actual === checksums[packet]) return;
  const { chunks } = header.coder.chunking;
  const chunk = header.lattice ? packet % chunks : Math.floor(packet / limbCount(header.grid.type));
  throw corrupt("decompress", `chunk ${chunk} of ${chunks} fails its checksum`);
}

function locatePackets(
  header: Header,
  table: Uint32Array,
  start: number,
): Float64Array {
  const { coder: { chunking }, grid: { type, finer }, shape, lattice } = header;
  if (table.length !== 2 * packetCount(header)) {
    throw new Malformed(
      `its header claims the shape ${show(shape)}, which its chunks cannot hold`,
    );
  }
  if (finer && hasPlainPacket(chunking, type, table.subarray(0, table.length / 2))) {
    throw new Malformed("a chunk is impossibly long");
  }
  const count = countOf(chunking.chunk);
  const offsets = new Float64Array(table.length / 2 + 1);
  offsets[0] = start;
  for (let packet = 0; 2 * packet < table.length; packet++) {
    const ofRemainders = lattice && packet >= chunking.chunks;
    const longest = ofRemainders ? mostRemainderWords(count) : plainWords(type, count);
    if (table[packet] > longest) throw new Malformed("a chunk is impossibly long");
    offsets[packet + 1] = offsets[packet] + table[packet];
  }
  return offsets;
}
