// What ggml's blocks are made of, and the decoder that all of them share.

import type { BitField, BlockTraits } from "../traits.ts";

/** `bits` bits of one byte of a block, from bit `shift` up. */
export type BitRun = [byte: number, shift: number, bits: number];

/** `count` integers, each made of the runs that `locate` gives, least significant first. */
export function bitField(count: number, locate: (index: number) => BitRun[]): BitField {
  const places = Array.from(
    { length: count },
    (_, index) => locate(index).map(([byte, shift, bits]) => ({ byte, shift, bits })),
  );
  return {
    get(block, index) {
      let value = 0, filled = 0;
      for (const { byte, shift, bits } of places[index]) {
        value |= (block.getUint8(byte) >> shift & (1 << bits) - 1) << filled;
        filled += bits;
      }
      return value;
    },
    set(block, index, value) {
      for (const { byte, shift, bits } of places[index]) {
        block.setUint8(byte, block.getUint8(byte) | (value & (1 << bits) - 1) << shift);
        value >>= bits;
      }
    },
  };
}

/**
 * Where ggml keeps item `index` of an array at `start`: `lanes` items in a row take the same bits
 * of consecutive bytes, and the next `lanes` items the bits above, until those bytes are full.
 */
export function striped(start: number, lanes: number, bits: number, index: number): BitRun {
  const bit = Math.floor(index / lanes) * bits;
  return [start + lanes * (bit >> 3) + index % lanes, bit % 8, bits];
}

/** The offset of a format that has none. Unlike 0, adding it keeps the sign of a zero. */
export const NO_OFFSET = -0;

/** What a format of blocks defines. Its other traits follow from this. */
export interface BlockFormat extends Omit<BlockTraits, "kind" | "format" | "shader" | "decode"> {
  readonly name: string;
}

/** The block that holds value `index`, of those in `bytes`. */
export function blockIn(
  bytes: Uint8Array,
  { blockSize, blockBytes }: Pick<BlockTraits, "blockSize" | "blockBytes">,
  index: number,
): DataView {
  const offset = Math.floor(index / blockSize) * blockBytes;
  return new DataView(bytes.buffer, bytes.byteOffset + offset, blockBytes);
}

/** The traits of such a format. */
export function blockwise({ name, ...facts }: BlockFormat): BlockTraits {
  const { blockSize, groupSize, levels, codes, scalingOf } = facts;
  return {
    ...facts,
    kind: "blocks",
    format: { name },
    shader: name,
    decode(bytes, values) {
      for (let start = 0; start < values.length; start += blockSize) {
        const block = blockIn(bytes, facts, start);
        for (let first = 0; first < blockSize; first += groupSize) {
          const { scale, offset } = scalingOf(block, first / groupSize);
          for (let i = first; i < first + groupSize; i++) {
            values[start + i] = scale * levels.levelOf(codes.get(block, i)) + offset;
          }
        }
      }
    },
  };
}
