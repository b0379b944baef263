// Blocks of 256 values that are points of a lattice, in groups with odd scales under an f16 scale.

import { type BitRun, blockIn, NO_OFFSET } from "../ggml/block.ts";
import type { BitField, LatticeTraits, Scaling } from "../traits.ts";
import { chooseLatticeScales, type ScaleRule } from "./choose_scales.ts";
import { OCTET, SHIFT } from "./lattice.ts";

/** What tells one such format from another. */
export interface LatticeFormat extends Omit<ScaleRule, "groupScales"> {
  readonly name: string;
  readonly ggmlType: number;
  readonly blockBytes: number;
  /** Whether llama-quantize refuses to make it without importance. */
  readonly needsImportance: boolean;
  /** For each value, its point's index and then its flip. An even number of signs omits the last. */
  readonly codes: BitField;
  readonly groupScales: BitField;
  /** The bits of the f16, if it does not open the block. */
  readonly blockScale?: BitField;
}

/** `count` bits that follow one another within a byte, from bit `first` of the array at `start` on. */
export function bitsAt(start: number, first: number, count: number): BitRun {
  return [start + (first >> 3), first % 8, count];
}

/** The sign of value i, among the seven for each octet that open the word of its 32 values. */
export function sevenSigns(word: number, i: number): BitRun[] {
  return i % OCTET === 7 ? [] : [bitsAt(word, 7 * (i % 32 >> 3) + i % OCTET, 1)];
}

const OPENING_HALF: BitField = {
  get: (block) => block.getUint16(0, true),
  set: (block, _, bits) => block.setUint16(0, bits, true),
};

const halfBits = new Uint16Array(1), half = new Float16Array(halfBits.buffer);

/** The traits for such a format. */
export function latticeBlock(format: LatticeFormat): LatticeTraits {
  const { name, lattice, groupSize, unit, codes, groupScales, blockScale = OPENING_HALF } = format;
  const { indexBits, flips } = lattice;
  const rule = { ...format, groupScales: lattice.isShifted ? 8 : 16 };
  const scalingOf = (block: DataView, group: number): Scaling => {
    halfBits[0] = blockScale.get(block, 0);
    const scale = half[0] * unit * (2 * groupScales.get(block, group) + 1);
    if (flips !== "group shift") return { scale, offset: NO_OFFSET };
    const shift = codes.get(block, group * groupSize) >> indexBits ? -SHIFT : SHIFT;
    return { scale, offset: NO_OFFSET, shift };
  };
  return {
    kind: "blocks",
    format: { name },
    family: "lattice",
    shader: name,
    constants: {
      UNIT: `${unit}f`,
      SCALE_QUADS: rule.groupScales / 4,
      TYPICAL_LEVEL: `${format.typicalLevel}f`,
    },
    ggmlType: format.ggmlType,
    needsImportance: format.needsImportance,
    blockSize: 256,
    blockBytes: format.blockBytes,
    groupSize,
    hasOffset: false,
    levels: lattice,
    codes,
    scalingOf,
    decode(bytes, values) {
      for (let start = 0; start < values.length; start += 256) {
        const block = blockIn(bytes, { blockSize: 256, blockBytes: format.blockBytes }, start);
        for (let first = 0, parity = 0; first < 256; first += groupSize) {
          const { scale } = scalingOf(block, first / groupSize);
          for (let i = first; i < first + groupSize; i++) {
            let code = codes.get(block, i);
            if (flips === "even signs" && i % OCTET === 7) code |= parity << indexBits;
            parity ^= code >> indexBits;
            values[start + i] = scale * lattice.levelOf(code, i);
          }
        }
      }
    },
    chooseScales(values, block, goal) {
      const choice = chooseLatticeScales(values, rule, goal);
      half[0] = choice.blockScale;
      blockScale.set(block, 0, halfBits[0]);
      choice.groups.forEach(({ scale, shift }, group) => {
        groupScales.set(block, group, scale);
        if (shift < 0) codes.set(block, group * groupSize, 1 << indexBits);
      });
    },
  };
}
