// The rows of the format table, and the checks on their parameters.

import type { Traits } from "./traits.ts";
import type { FormatSpec } from "./types.ts";

/** One row of the table. */
export interface Definition {
  readonly name: string;
  readonly parameters: readonly (keyof FormatSpec)[];
  /** Fills in the defaults. Throws {@link BadFormat}. */
  traits(spec: FormatSpec): Traits;
}

/** What is wrong with a format. The table puts `Cannot <action>:` before the message. */
export class BadFormat extends Error {}

/** The most values that share a scale. One workgroup searches a block, in a bounded loop. */
export const LARGEST_BLOCK: number = 2 ** 22;

/** The row for a format without choices. It accepts being told its own block size. */
export function fixed(traits: Traits): Definition {
  const { name } = traits.format;
  return {
    name,
    parameters: ["blockSize"],
    traits({ blockSize = traits.blockSize }) {
      if (blockSize === traits.blockSize) return traits;
      throw new BadFormat(
        `${name} always has a blockSize of ${traits.blockSize}, not ${blockSize}`,
      );
    },
  };
}

/** A numeric block size. `otherwise` names any further choice, for the message. */
export function blockSizeOf(spec: FormatSpec, fallback: number, otherwise: string = ""): number {
  const size = spec.blockSize ?? fallback;
  if (typeof size === "number" && Number.isInteger(size) && size >= 2 && size <= LARGEST_BLOCK) {
    return size;
  }
  const given = typeof size === "string" ? `"${size}"` : size;
  throw new BadFormat(
    `blockSize must be a whole number from 2 to ${LARGEST_BLOCK}${otherwise}, not ${given}`,
  );
}

/** A parameter that is true or false. */
export function flagOf(
  spec: FormatSpec,
  name: "symmetric" | "doubleQuant",
  fallback: boolean,
): boolean {
  const flag = spec[name] ?? fallback;
  if (typeof flag === "boolean") return flag;
  throw new BadFormat(`${name} must be true or false, not ${JSON.stringify(flag)}`);
}
