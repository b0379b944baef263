// ggml's types that fewbits decodes, to judge others' models, and neither makes nor multiplies by.
// Each has blocks of 256 values. In the iq types, a code picks a point of 4 or 8 values from a
// lattice, and value = blockScale·groupScale·point, with signs or a shift that are stored apart.

import * as LATTICES from "./lattices.generated.ts";

/** One such type. */
export interface DecodeOnlyType {
  blockBytes: number;
  /** Gives `emit` the block's values in order. */
  decode(block: DataView, emit: Emit): void;
}

type Emit = (value: number) => void;

/** The values in a block. */
export const BLOCK_SIZE = 256;

/** The iq1 types move each point up or down by this. */
const SHIFT = 1 / 8;

/** By ggml's name. Each comment lists the block's fields. */
export const DECODE_ONLY_TYPES: Readonly<Record<string, DecodeOnlyType>> = {
  // f16 scale; 32 codes' low bytes; a u16 for each 4 codes: their high bits, scale and shift.
  iq1_s: byPoints(50, LATTICES.IQ1_S, (block, i) => {
    const word = 8 * 34 + 16 * (i >> 2);
    return {
      code: block.getUint8(2 + i) | bits(block, word + 3 * (i & 3), 3) << 8,
      scale: block.getFloat16(0, true) * (2 * bits(block, word + 12, 3) + 1),
      shift: bits(block, word + 15, 1) ? -SHIFT : SHIFT,
    };
  }),
  // 32 codes' low bytes; a nibble for each: high bits and shift; a u16 for each 8: four scales.
  iq1_m: byPoints(56, LATTICES.IQ1_S, (block, i) => {
    const nibble = 8 * 32 + 4 * i;
    const groupScale = bits(block, 8 * 48 + 16 * (i >> 3) + 3 * (i >> 1 & 3), 3);
    return {
      code: block.getUint8(i) | bits(block, nibble, 3) << 8,
      scale: scatteredScale(block) * (2 * groupScale + 1),
      shift: bits(block, nibble + 3, 1) ? -SHIFT : SHIFT,
    };
  }),
  // f16 scale; then for each 4 codes, their bytes and a u32 of their signs and scale.
  iq2_xxs: byPoints(66, LATTICES.IQ2_XXS, (block, i) => {
    const group = 2 + 8 * (i >> 2), word = 8 * (group + 4);
    return {
      code: block.getUint8(group + (i & 3)),
      scale: oddScale(block, word + 28) / 8,
      signs: withEvenParity(bits(block, word + 7 * (i & 3), 7)),
    };
  }),
  // f16 scale; 32 u16s of a code and its signs; 16 scales of 4 bits.
  iq2_xs: byPoints(74, LATTICES.IQ2_XS, (block, i) => {
    const word = block.getUint16(2 + 2 * i, true);
    return {
      code: word & 511,
      scale: oddScale(block, 8 * 66 + 4 * (i >> 1)) / 8,
      signs: withEvenParity(word >> 9),
    };
  }),
  // f16 scale; 32 codes' low bytes; 256 signs; the codes' two high bits; 16 scales of 4 bits.
  iq2_s: byPoints(82, LATTICES.IQ2_S, (block, i) => ({
    code: block.getUint8(2 + i) | bits(block, 8 * 66 + 2 * i, 2) << 8,
    scale: oddScale(block, 8 * 74 + 4 * (i >> 1)) / 8,
    signs: block.getUint8(34 + i),
  })),
  // f16 scale; 64 codes; a u32 for each 8 of them: their signs and scale.
  iq3_xxs: byPoints(98, LATTICES.IQ3_XXS, (block, i) => {
    const word = 8 * 66 + 32 * (i >> 3);
    return {
      code: block.getUint8(2 + i),
      scale: oddScale(block, word + 28) / 4,
      signs: withEvenParity(bits(block, word + 7 * (i >> 1 & 3), 7)) >> 4 * (i & 1),
    };
  }),
  // f16 scale; 64 codes' low bytes; their high bits; 256 signs; 8 scales of 4 bits.
  iq3_s: byPoints(110, LATTICES.IQ3_S, (block, i) => ({
    code: block.getUint8(2 + i) | bits(block, 8 * 66 + i, 1) << 8,
    scale: oddScale(block, 8 * 106 + 4 * (i >> 3)),
    signs: bits(block, 8 * 74 + 4 * i, 4),
  })),
  // Runs of 32, 16 and 4 bytes; f16 scale. A byte is a fraction, whose digits in base 3 are codes.
  tq1_0: {
    blockBytes: 54,
    decode(block, emit) {
      const scale = block.getFloat16(52, true);
      for (const [first, end, digits] of [[0, 32, 5], [32, 48, 5], [48, 52, 4]]) {
        for (let digit = 0, power = 1; digit < digits; digit++, power *= 3) {
          for (let at = first; at < end; at++) {
            emit(scale * ((3 * (block.getUint8(at) * power & 255) >> 8) - 1));
          }
        }
      }
    },
  },
};

/** The values of whole blocks. */
export function decodeBlocks(type: DecodeOnlyType, bytes: Uint8Array): Float32Array {
  const { blockBytes, decode } = type;
  const values = new Float32Array(bytes.byteLength / blockBytes * BLOCK_SIZE);
  let count = 0;
  const emit: Emit = (value) => values[count++] = value;
  for (let at = 0; at < bytes.byteLength; at += blockBytes) {
    decode(new DataView(bytes.buffer, bytes.byteOffset + at, blockBytes), emit);
  }
  return values;
}

/** What a block says of one of its points. Bit j of `signs` negates value j. */
interface Placement {
  code: number;
  scale: number;
  signs?: number;
  shift?: number;
}

function byPoints(
  blockBytes: number,
  { levels, points }: { levels: number[]; points: string },
  placementOf: (block: DataView, index: number) => Placement,
): DecodeOnlyType {
  const lattice = points.trim().split(/\s/).map((word) => Array.from(word, (at) => levels[+at]));
  const pointSize = lattice[0].length;
  return {
    blockBytes,
    decode(block, emit) {
      for (let index = 0; index < BLOCK_SIZE / pointSize; index++) {
        const { code, scale, signs = 0, shift = 0 } = placementOf(block, index);
        for (let j = 0; j < pointSize; j++) {
          emit((signs >> j & 1 ? -scale : scale) * (lattice[code][j] + shift));
        }
      }
    },
  };
}

/** Up to 8 bits, from the `first` on. Bits count from the lowest of each byte. */
function bits(block: DataView, first: number, count: number): number {
  const [low, high] = [block.getUint8(first >> 3), block.getUint8(first + count - 1 >> 3)];
  return (low | high << 8) >> (first & 7) & (1 << count) - 1;
}

/** The block's scale, times the odd number that the four bits from `first` on stand for. */
function oddScale(block: DataView, first: number): number {
  return block.getFloat16(0, true) * (2 * bits(block, first, 4) + 1);
}

/** Seven signs imply the eighth: an even number of values is negative. */
function withEvenParity(signs: number): number {
  let parity = 0;
  for (let rest = signs; rest > 0; rest >>= 1) parity ^= rest & 1;
  return signs | parity << 7;
}

const halfBits = new Uint16Array(1), half = new Float16Array(halfBits.buffer);

/** iq1_m keeps its f16 scale in the top nibbles of its last four u16s. */
function scatteredScale(block: DataView): number {
  halfBits[0] = 0;
  for (let i = 0; i < 4; i++) halfBits[0] |= bits(block, 8 * 48 + 16 * i + 12, 4) << 4 * i;
  return half[0];
}
