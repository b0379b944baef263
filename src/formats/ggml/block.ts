// The pieces that ggml's blocks are made of.

import type { BlockTraits, Goal } from "../traits.ts";
import type { Levels } from "../levels.ts";

/** `bits` bits of one byte of a block, from bit `shift` up. */
export type Piece = [byte: number, shift: number, bits: number];

/** An array of small unsigned integers, scattered over a block. */
export interface Field {
  get(block: DataView, index: number): number;
  /** Writes into bits that are still zero. */
  set(block: DataView, index: number, value: number): void;
}

/** `count` integers, each made of the pieces that `locate` gives, least significant first. */
export function field(count: number, locate: (index: number) => Piece[]): Field {
  const places = Array.from({ length: count }, (_, index) => locate(index));
  return {
    get: (block, index) =>
      places[index].reduceRight(
        (high, [byte, shift, bits]) => high << bits | block.getUint8(byte) >> shift & 2 ** bits - 1,
        0,
      ),
    set(block, index, value) {
      for (const [byte, shift, bits] of places[index]) {
        block.setUint8(byte, block.getUint8(byte) | (value & 2 ** bits - 1) << shift);
        value >>= bits;
      }
    },
  };
}

/**
 * Where ggml keeps item `index` of an array at `start`: `lanes` items in a row take the same bits
 * of consecutive bytes, and the next `lanes` items the bits above, until those bytes are full.
 */
export function striped(start: number, lanes: number, bits: number, index: number): Piece {
  const bit = Math.floor(index / lanes) * bits;
  return [start + lanes * (bit >> 3) + index % lanes, bit % 8, bits];
}

/** A format as one block at a time. */
export interface BlockFormat extends
  Pick<
    BlockTraits,
    "family" | "ggmlType" | "blockSize" | "blockBytes" | "groupSize" | "hasOffset" | "constants"
  > {
  name: string;
  levels: Levels;
  decodeBlock(block: DataView, values: Float32Array): void;
  encodeBlock(values: Float32Array, block: DataView, goal: Goal): void;
}

/** The traits that apply a format to each block in turn. */
export function blockwise({ name, decodeBlock, encodeBlock, ...facts }: BlockFormat): BlockTraits {
  const { blockSize, blockBytes } = facts;
  const blockAt = (bytes: Uint8Array, at: number): DataView =>
    new DataView(bytes.buffer, bytes.byteOffset + at / blockSize * blockBytes, blockBytes);
  return {
    ...facts,
    kind: "blocks",
    format: { name },
    shader: name,
    decode(bytes, values) {
      for (let at = 0; at < values.length; at += blockSize) {
        decodeBlock(blockAt(bytes, at), values.subarray(at, at + blockSize));
      }
    },
    encode(values, bytes, { best, importance }) {
      for (let at = 0; at < values.length; at += blockSize) {
        const goal = { best, importance: importance?.subarray(at, at + blockSize) };
        encodeBlock(values.subarray(at, at + blockSize), blockAt(bytes, at), goal);
      }
    },
  };
}
