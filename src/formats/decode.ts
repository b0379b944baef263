// Decodes stored values on the CPU.

import { roundUp, runs } from "../base/integers.ts";
import { NO_OFFSET } from "./ggml/block.ts";
import { blockAt, bytesFor, type Matrix } from "./layout.ts";
import { getCode } from "./planar/packing.ts";
import { scalingOf } from "./planar/scale_words.ts";
import type { Stored } from "./stored.ts";
import type { PlanarScaling, PlanarStorage } from "./traits.ts";

/** A run of values in one row, starting on a block. */
export interface Stretch {
  readonly row: number;
  readonly col: number;
  readonly length: number;
  /** Where it starts in row-major order. */
  readonly start: number;
}

type ShiftedScaling = PlanarScaling & { readonly offset: number };

const UNSCALED: ShiftedScaling = { scale: 1, zero: 0, offset: NO_OFFSET };

const STRETCH = 4096;

/** The steps in which the CPU goes through a matrix, each of at most `longest` values. */
export function* stretches({ rows, cols }: Matrix, longest: number = STRETCH): Generator<Stretch> {
  for (let row = 0; row < rows && cols > 0; row++) {
    for (const [col, length] of runs(cols, longest)) {
      yield { row, col, length, start: row * cols + col };
    }
  }
}

/** In a format of blocks, the bytes from the stretch's first block on. */
export function blocksFrom({ layout, bytes }: Stored, { row, col }: Stretch): Uint8Array {
  return bytes.subarray(row * layout.rowBytes + bytesFor(layout.traits, col));
}

/** The values of one stretch. */
export function decodeStretch(stored: Stored, stretch: Stretch): Float32Array {
  const { row, col, length } = stretch;
  const { layout, bytes, scales } = stored;
  const { traits, rowBytes } = layout;
  if (traits.kind === "blocks") {
    const values = new Float32Array(roundUp(length, traits.blockSize));
    traits.decode(blocksFrom(stored, stretch), values);
    return values.subarray(0, length);
  }
  let block = -1, scaling = UNSCALED;
  return new Float32Array(length).map((_, i) => {
    const level = traits.levels.levelOf(getCode(traits, bytes, row * rowBytes, col + i));
    const next = scales ? blockAt(layout, row, col + i) : block;
    if (next !== block) scaling = planarScalingOf(stored, block = next);
    return Math.fround(scaling.scale * (level - scaling.zero)) + scaling.offset;
  });
}

/** How a block of a planar format is decoded: value = scale·(level − zero) + offset. */
export function planarScalingOf({ layout, scales }: Stored, block: number): ShiftedScaling {
  const { format: { shift }, hasZeros } = layout.traits as PlanarStorage;
  const { scale, zero } = scalingOf(scales![layout.blocks!.words * block], hasZeros);
  const by = shift ? scalingOf(scales![2 * block + 1], false).scale : 0;
  return { scale, zero: shift === "zero" ? by : zero, offset: shift === "offset" ? by : NO_OFFSET };
}
