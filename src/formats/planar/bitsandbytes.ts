// nf4, fp4 and dynamic8: codebooks with bitsandbytes' tables, in its byte layout.

import { BadFormat, type Definition, flagOf } from "../parameters.ts";
import type { FormatSpec } from "../types.ts";
import { codebookTraits } from "./codebook.ts";
import { NESTED_SCALES } from "./nested_scales.ts";
import { DYNAMIC, FP4, NF4 } from "./tables.ts";

const BLOCK_SIZES: readonly unknown[] = [32, 64, 128, 256, 512, 1024, 2048, 4096];

function blockSizeOf({ name, blockSize }: FormatSpec, fallback: number): number {
  if (blockSize === undefined) return fallback;
  if (BLOCK_SIZES.includes(blockSize)) return blockSize as number;
  throw new BadFormat(`${name} has a blockSize of ${BLOCK_SIZES.join(", ")}, not ${blockSize}`);
}

function fourBitFormat(name: string, table: readonly number[]): Definition {
  return {
    name,
    parameters: ["blockSize", "doubleQuant"],
    traits(spec) {
      const doubleQuant = flagOf(spec, "doubleQuant", false);
      return {
        ...codebookTraits({ name, blockSize: blockSizeOf(spec, 64), doubleQuant }, table),
        highNibbleFirst: true,
        ...doubleQuant && NESTED_SCALES,
      };
    },
  };
}

export const nf4: Definition = fourBitFormat("nf4", NF4);
export const fp4: Definition = fourBitFormat("fp4", FP4);
export const dynamic8: Definition = {
  name: "dynamic8",
  parameters: ["blockSize"],
  traits: (spec) =>
    codebookTraits({ name: "dynamic8", blockSize: blockSizeOf(spec, 4096) }, DYNAMIC),
};
