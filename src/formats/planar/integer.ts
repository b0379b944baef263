// int2 to int8: value = scale·(code − zero), with an f16 scale for each block of a row. The zero
// point is 2^(bits − 1) if symmetric, and otherwise stored for each block.
//
//   data    each row's codes, padded to whole 32-bit words
//   scales  [rows, blocks]
//   zeros   [blocks, rows], packed as codes are, each block's run padded to whole words

import { roundUp } from "../../base/integers.ts";
import type { BlockCounts, PlanarTraits } from "../traits.ts";
import { clamp, integerLevels, roundEven } from "../levels.ts";
import { blockSizeOf, type Definition, flagOf } from "../parameters.ts";
import { nearestHalf } from "../scale_math.ts";
import { getCode, setCode } from "./packing.ts";
import { scalingOf, wordOf } from "./scale_words.ts";

/** All that symmetric and asymmetric formats do differently in choosing a scaling. */
type Scalings = Pick<PlanarTraits, "levels" | "firstScaling" | "candidate">;

const f32 = Math.fround;

/** The least positive f16 that is at least `value`. Rounding a scale up never clips a value. */
function halfAbove(value: number): number {
  const half = Float16Array.of(Math.abs(value));
  if (half[0] < value || half[0] === 0) new Uint16Array(half.buffer)[0]++;
  return half[0];
}

function symmetricScalings(bits: number): Scalings {
  const levels = integerLevels(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1);
  const covering = (low: number, high: number): number =>
    Math.max(f32(low / levels.lowest), f32(high / levels.highest));
  return {
    levels,
    // There is one more level below zero than above. A negative scale gives it to positive values.
    firstScaling(low, high) {
      const [upright, mirrored] = [covering(low, high), covering(-high, -low)].map(halfAbove);
      return { scale: mirrored < upright ? -mirrored : upright, zero: 0 };
    },
    candidate(low, high, variant, factor) {
      const scale = variant === 0 ? covering(low, high) : -covering(-high, -low);
      return { scale: nearestHalf(scale * factor), zero: 0 };
    },
  };
}

function asymmetricScalings(bits: number): Scalings {
  const levels = integerLevels(0, 2 ** bits - 1);
  return {
    levels,
    firstScaling(low, high) {
      const scale = halfAbove(f32(f32(high - low) / levels.highest));
      return { scale, zero: levels.nearest(f32(-low / scale)) };
    },
    // The zero point divides the levels as 0 divides [low, high]. The variants round it down and up.
    candidate(low, high, variant, factor) {
      const zero = Math.floor(levels.highest * -low / (high - low)) + variant;
      const scale = nearestHalf((high - low) / levels.highest * factor);
      return { scale, zero: roundEven(clamp(zero, 0, levels.highest)) };
    },
  };
}

/** The table's row for the integer format of `bits` bits. */
export function integerFormat(bits: number): Definition {
  const name = `int${bits}`;
  const zeroRunBytes = ({ rows }: BlockCounts): number => roundUp(rows * bits, 32) / 8;
  return {
    name,
    parameters: ["blockSize", "symmetric"],
    traits(spec): PlanarTraits {
      const blockSize = spec.blockSize === "row" ? "row" : blockSizeOf(spec, 128, ', or "row"');
      const symmetric = flagOf(spec, "symmetric", true);
      return {
        kind: "planes",
        format: { name, blockSize, symmetric },
        family: "integer",
        shader: "integer",
        groupSize: 32,
        hasOffset: false,
        bits,
        blockSize: blockSize === "row" ? Infinity : blockSize,
        crossesRows: false,
        highNibbleFirst: false,
        hasZeros: !symmetric,
        variants: 2,
        ...symmetric ? symmetricScalings(bits) : asymmetricScalings(bits),
        storable: nearestHalf,
        normalise: (value, scale) => f32(value / scale),
        planeShapes: (blocks) => ({
          scales: [Float16Array, blocks.rows * blocks.perRow],
          ...symmetric ? {} : { zeros: [Uint8Array, blocks.perRow * zeroRunBytes(blocks)] },
        }),
        readScales({ scales, zeros }, blocks) {
          const run = zeroRunBytes(blocks);
          return new Uint32Array(scales!.length).map((_, at) => {
            const row = Math.floor(at / blocks.perRow);
            const zero = symmetric ? 0 : getCode({ bits }, zeros!, at % blocks.perRow * run, row);
            return wordOf({ scale: scales![at], zero });
          });
        },
        writeScales(words, blocks) {
          const run = zeroRunBytes(blocks);
          const scales = new Float16Array(words.length);
          const zeros = new Uint8Array(symmetric ? 0 : blocks.perRow * run);
          words.forEach((word, at) => {
            const { scale, zero } = scalingOf(word, true);
            scales[at] = scale;
            const row = Math.floor(at / blocks.perRow);
            if (!symmetric) setCode({ bits }, zeros, at % blocks.perRow * run, row, zero);
          });
          return symmetric ? { scales } : { scales, zeros };
        },
      };
    },
  };
}
