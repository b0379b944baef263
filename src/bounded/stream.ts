// The .fwb container: a header, a table of packets, and the packets. docs/stream.md specifies it.

import { ceilDiv } from "../base/integers.ts";
import { lengthOf } from "../base/arrays.ts";
import { countOf, MOST_VALUES } from "../tensors/shape.ts";
import { BitReader, BitWriter, Malformed } from "./bits.ts";
import { type Asked, BOUND_KINDS } from "./bound.ts";
import { fastChunking } from "./fast/on_cpu.ts";
import { FLOAT_TYPES, type FloatType } from "./floats.ts";
import { canBeNanHole, type GridSpec } from "./grid.ts";
import { Chunking, triple } from "./chunking.ts";
import { type Model, readModel, writeModel } from "./small/model.ts";
import { laneValues, MOST_LANE_VALUES, MOST_LANES, skewOf, type Walk } from "./small/walk.ts";
import { along } from "./small/stencil.ts";

/** The modes, in the order that numbers them in a stream. */
export const MODES = ["fast", "small"] as const;
/** The version that this code writes. */
export const VERSION = 1;
/** The most axes that a field may have, as in NumPy. */
export const MOST_AXES = 64;

const MAGIC = [0x46, 0x57, 0x42]; // "FWB"
/** The magic with the version, the checksum of the header, and its length. */
const FIXED_WORDS = 3;
/** The flags of a header, which say what else follows. */
const MODELLED = 1;
const NAN_PAYLOAD = 2;

/** Everything that decoding needs besides the packets. */
export interface Header {
  shape: readonly number[];
  mode: (typeof MODES)[number];
  /** The bound as the caller gave it. */
  asked: Asked;
  grid: GridSpec;
  chunking: Chunking;
  /** Absent if the packets are bit-packed. */
  small?: { walk: Walk; models: Model[] };
}

/** A stream whose header is sound. Part `n · limbs + p` holds limb `p` of chunk `n`. */
export interface Stream {
  header: Header;
  /** The checksum of each packet. */
  checksums: Uint32Array;
  /** Where each packet starts in `words`, and where the last ends. */
  offsets: Float64Array;
  words: Uint32Array;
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

/** Collects the packets of a stream in order, without ever holding them twice. */
export class StreamWriter {
  /** The length of each packet in words, for the encoder to fill in. */
  readonly lengths: Uint32Array;
  /** The checksum of each packet, for the encoder to fill in. */
  readonly checksums: Uint32Array;
  readonly #fields: Uint32Array;
  readonly #pieces: Uint32Array<ArrayBuffer>[] = [];

  constructor(header: Header) {
    this.#fields = writeFields(header);
    this.lengths = new Uint32Array(header.chunking.chunks * header.grid.type.limbs);
    this.checksums = new Uint32Array(this.lengths.length);
  }

  get #headerWords(): number {
    return FIXED_WORDS + this.#fields.length + 2 * this.lengths.length;
  }

  /** Room for the next `words` words of packets. */
  reserve(words: number): Uint32Array {
    const before = this.#pieces.length === 0 ? this.#headerWords : 0;
    this.#pieces.push(new Uint32Array(before + words));
    return this.#pieces.at(-1)!.subarray(before);
  }

  /** The whole stream. */
  finish(): Uint8Array<ArrayBuffer> {
    if (this.#pieces.length === 0) this.reserve(0);
    const words = this.#pieces.length === 1 ? this.#pieces[0] : this.#join();
    const bytes = new Uint8Array(words.buffer);
    bytes.set([...MAGIC, VERSION]);
    words[2] = this.#headerWords;
    words.set(this.#fields, FIXED_WORDS);
    words.set(this.lengths, FIXED_WORDS + this.#fields.length);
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
export function openStream(action: string, bytes: Uint8Array | ArrayBuffer): Stream {
  if (bytes instanceof ArrayBuffer) bytes = new Uint8Array(bytes);
  if (!(bytes instanceof Uint8Array)) {
    throw new TypeError(`Cannot ${action}: the stream must be a Uint8Array, as compress returns`);
  }
  const length = bytes.byteLength;
  const truncated = (needed: string): Error =>
    new Error(
      `Cannot ${action}: the stream is truncated or corrupt: it has ${length} bytes of ${needed}`,
    );
  if (bytes.subarray(0, MAGIC.length).some((byte, i) => byte !== MAGIC[i])) {
    throw new Error(
      `Cannot ${action}: the bytes do not start with "FWB", ` +
        "so they are corrupt or no fewbits stream",
    );
  }
  if (length < 4 * FIXED_WORDS) throw truncated(`at least ${4 * FIXED_WORDS}`);
  if (bytes[3] !== VERSION) {
    throw new Error(
      `Cannot ${action}: the stream has version ${bytes[3]}, and this fewbits reads version ` +
        `${VERSION}. It is corrupt, or needs a newer fewbits`,
    );
  }
  const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  const words = new Uint32Array(aligned.buffer, aligned.byteOffset, Math.floor(length / 4));
  const headerWords = words[2];
  if (headerWords > lengthOf(words)) throw truncated(`at least ${4 * headerWords}`);
  try {
    if (headerWords < FIXED_WORDS || checksum(words.subarray(2, headerWords)) !== words[1]) {
      throw new Malformed("its header fails its checksum");
    }
    const reader = new BitReader(words.subarray(FIXED_WORDS, headerWords));
    const header = readFields(reader);
    const table = words.subarray(FIXED_WORDS + reader.wordsRead, headerWords);
    const offsets = locatePackets(header, table, headerWords);
    const total = 4 * offsets.at(-1)!;
    if (length < total) throw truncated(`${total}`);
    if (length > total) throw new Malformed(`it should have ${total} bytes, but has ${length}`);
    return { header, checksums: table.subarray(table.length / 2), offsets, words };
  } catch (error) {
    throw error instanceof Malformed ? corrupt(action, error.message) : error;
  }
}

/** The error for a stream that was damaged. */
export function corrupt(action: string, cause: string): Error {
  return new Error(`Cannot ${action}: the stream is corrupt: ${cause}`);
}

/** Throws unless `actual` is the checksum that the table has for `packet`. */
export function verifyPacket({ header, checksums }: Stream, packet: number, actual: number): void {
  if (actual === checksums[packet]) return;
  const chunk = Math.floor(packet / header.grid.type.limbs);
  throw corrupt("decompress", `chunk ${chunk} of ${header.chunking.chunks} fails its checksum`);
}

function locatePackets(
  { chunking, grid: { type }, shape }: Header,
  table: Uint32Array,
  start: number,
): Float64Array {
  if (table.length !== 2 * chunking.chunks * type.limbs) {
    throw new Malformed(
      `its header claims the shape [${shape.join(", ")}], which its chunks cannot hold`,
    );
  }
  const longest = plainWords(type, countOf(chunking.chunk));
  const offsets = new Float64Array(table.length / 2 + 1);
  offsets[0] = start;
  for (let packet = 0; 2 * packet < table.length; packet++) {
    if (table[packet] > longest) throw new Malformed("a chunk is impossibly long");
    offsets[packet + 1] = offsets[packet] + table[packet];
  }
  return offsets;
}

function writeFields({ shape, mode, asked, grid, chunking, small }: Header): Uint32Array {
  const writer = new BitWriter();
  writer.natural(FLOAT_TYPES.indexOf(grid.type));
  writer.natural(MODES.indexOf(mode));
  writer.natural(BOUND_KINDS.indexOf(asked.kind));
  writer.double(asked.value);
  writer.double(grid.bound);
  for (const optional of [grid.floor, grid.fillValue]) {
    writer.bits(Number(optional !== undefined), 1);
    if (optional !== undefined) writer.double(optional);
  }
  for (const number of [shape.length, ...shape]) writer.natural(number);
  writer.natural((small ? MODELLED : 0) | (grid.nanPayload ? NAN_PAYLOAD : 0));
  if (grid.nanPayload) writer.natural(grid.nanPayload);
  if (small) {
    const { axes, rank, lanes } = small.walk;
    for (const number of [...chunking.view, ...chunking.chunk, ...axes, rank, lanes]) {
      writer.natural(number);
    }
    for (const model of small.models) writeModel(writer, model);
  }
  return writer.words();
}

function readFields(reader: BitReader): Header {
  const oneOf = <T>(what: string, choices: readonly T[]): T =>
    choices[reader.within(what, 0, choices.length - 1)];
  const type = oneOf("the type", FLOAT_TYPES);
  const mode = oneOf("the mode", MODES);
  const asked = { kind: oneOf("the kind of bound", BOUND_KINDS), value: reader.double() };
  const bound = reader.double();
  const [floor, fillValue] = [0, 1].map(() => reader.bits(1) ? reader.double() : undefined);
  const isValue = (value: number): boolean => Number.isFinite(type.round(value));
  if (!(bound >= 0 && (floor ?? 1) > 0 && isValue(floor ?? 1) && isValue(fillValue ?? 0))) {
    throw new Malformed("its bound or its fill value is impossible");
  }
  const length = reader.within("the number of axes", 0, MOST_AXES);
  const shape = Array.from({ length }, () => reader.natural());
  const count = countOf(shape);
  if (!(count <= MOST_VALUES)) {
    throw new Malformed(`its header claims ${count} values, an impossible size`);
  }
  const flags = reader.within("the set of flags", 0, MODELLED | NAN_PAYLOAD);
  const nanPayload = flags & NAN_PAYLOAD
    ? reader.within("the payload of NaN", 1, 2 ** type.mantissaBits - 1)
    : 0;
  if (!canBeNanHole(type, type.quietNan ^ BigInt(nanPayload))) {
    throw new Malformed("its NaN is impossible");
  }
  const common = { shape, mode, asked, grid: { type, bound, floor, fillValue, nanPayload } };
  if (!(flags & MODELLED)) return { ...common, chunking: fastChunking(count) };

  const view = triple(() => reader.within("a length", 1, count));
  const chunk = triple((axis) => reader.within("a chunk's length", 1, view[axis]));
  const axes = triple(() => reader.within("an axis", 0, 2));
  const rank = reader.within("the rank", 1, 3);
  const mostLanes = Math.max(Math.min(chunk[axes[2]] / skewOf(rank), MOST_LANES), 1);
  const lanes = reader.within("the number of lanes", 1, mostLanes);
  const fits = countOf(view) >= count && countOf(view) < 2 * count && new Set(axes).size === 3 &&
    laneValues(along(axes, chunk), lanes) <= MOST_LANE_VALUES;
  if (!fits) throw new Malformed(`its chunks do not fit the shape [${shape.join(", ")}]`);
  const models = Array.from({ length: type.limbs }, () => readModel(reader));
  return {
    ...common,
    chunking: new Chunking(view, chunk),
    small: { walk: { axes, rank, lanes }, models },
  };
}
