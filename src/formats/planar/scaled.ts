// scaled: the layers of other libraries' checkpoints that no other format holds exactly. fewbits
// decodes and multiplies it, and does not quantize to it.
//
//   value = scale·level, or with a shift for each block scale·(level − zero) or scale·level + offset
//
//   data    each row's codes, padded to whole 32-bit words
//   scales  [rows, blocks], as f32
//   shifts  the same
//
// shaders/formats/scaled.wgsl is its twin.

import { integerLevels, type Levels, tableLevels } from "../levels.ts";
import { BadFormat, blockSizeOf, type Definition } from "../parameters.ts";
import type { PlanarStorage } from "../traits.ts";
import type { FormatSpec } from "../types.ts";
import { scalesIn } from "./scale_words.ts";
import { SMALL_FLOATS } from "./tables.ts";

const FLOAT_LEVELS = new Map(
  Object.entries(SMALL_FLOATS).map(([name, values]) => [name, tableLevels(values)]),
);

/** Integers that have no shift are centred on zero. */
function codingOf({ codes = "", shift }: FormatSpec): { bits: number; levels: Levels } {
  const floats = FLOAT_LEVELS.get(codes);
  if (floats) return { bits: codes === "e2m1" ? 4 : 8, levels: floats };
  const bits = Number(/^int([1-8])$/.exec(codes)?.[1]);
  if (!bits) {
    throw new BadFormat(`scaled needs codes: int1 to int8, ${[...FLOAT_LEVELS.keys()].join(", ")}`);
  }
  const lowest = shift ? 0 : -(2 ** (bits - 1));
  return { bits, levels: integerLevels(lowest, lowest + 2 ** bits - 1) };
}

function groupsOf({ groups }: FormatSpec, { table }: Levels): number[] | undefined {
  if (groups === undefined) return undefined;
  if (!table && Array.isArray(groups) && groups.every((at) => Number.isInteger(at) && at >= 0)) {
    return [...groups];
  }
  throw new BadFormat("groups must be a list of whole numbers, and goes only with integer codes");
}

/** Each block's scale, followed by its shift if it has one. */
function interleaved(scales: Float32Array, shifts?: Float32Array): Uint32Array {
  if (!shifts) return new Uint32Array(scales.slice().buffer);
  const words = new Float32Array(2 * scales.length);
  for (let block = 0; block < scales.length; block++) {
    words[2 * block] = scales[block];
    words[2 * block + 1] = shifts[block];
  }
  return new Uint32Array(words.buffer);
}

/** The table's row. */
export const scaled: Definition = {
  name: "scaled",
  parameters: ["codes", "blockSize", "shift", "groups"],
  traits(spec): PlanarStorage {
    const { codes, shift } = spec;
    if (shift !== undefined && shift !== "zero" && shift !== "offset") {
      throw new BadFormat(`shift must be "zero" or "offset", not ${JSON.stringify(shift)}`);
    }
    const { bits, levels } = codingOf(spec);
    const blockSize = spec.blockSize === "row" ? "row" : blockSizeOf(spec, 128, ', or "row"');
    const groups = groupsOf(spec, levels);
    return {
      kind: "planes",
      format: { name: "scaled", codes, blockSize, ...shift && { shift }, ...groups && { groups } },
      family: levels.table ? "codebook" : "integer",
      shader: groups ? "scaled_by_column" : "scaled",
      constants: { SHIFTS_LEVEL: shift === "zero", SHIFTS_VALUE: shift === "offset" },
      groupSize: blockSize === 16 ? 16 : 32,
      hasOffset: false,
      levels,
      bits,
      blockSize: blockSize === "row" ? Infinity : blockSize,
      crossesRows: false,
      highNibbleFirst: false,
      hasZeros: false,
      planeShapes: ({ rows, perRow }) => ({
        scales: [Float32Array, rows * perRow],
        ...shift && { shifts: [Float32Array, rows * perRow] },
      }),
      readScales: ({ scales, shifts }) => interleaved(scales as Float32Array, shift && shifts),
      writeScales(words) {
        const floats = scalesIn(words);
        if (!shift) return { scales: floats.slice() };
        const [scales, shifts] = [0, 1].map((first) =>
          new Float32Array(floats.length / 2).map((_, block) => floats[2 * block + first])
        );
        return { scales, shifts };
      },
    };
  },
};
