// A format's side of encoding on the CPU: the scalings that values are rounded under, and the packing
// of the codes that come of it.

import { blocksFrom, type Stretch } from "./decode.ts";
import { blockIn } from "./ggml/block.ts";
import { blockAt } from "./layout.ts";
import { setCode } from "./planar/packing.ts";
import { scalingOf } from "./planar/scale_words.ts";
import type { Stored } from "./stored.ts";
import type { BlockTraits, Goal, PlanarTraits, Scaling } from "./traits.ts";

const UNSCALED: Scaling = { scale: 1, offset: 0 };

/** Chooses and stores the scales of whole blocks of `values`. Returns the scaling of each value. */
export function chooseBlockScales(
  into: Stored,
  stretch: Stretch,
  values: Float32Array,
  { best, importance }: Goal,
): Scaling[] {
  const traits = into.layout.traits as BlockTraits;
  const { blockSize, groupSize } = traits;
  const bytes = blocksFrom(into, stretch);
  const scalings: Scaling[] = [];
  for (let start = 0; start < values.length; start += blockSize) {
    const block = blockIn(bytes, traits, start);
    const col = stretch.col + start;
    const length = Math.min(stretch.length - start, blockSize);
    const goal = { best, length, importance: importance?.subarray(col, col + blockSize) };
    const owners = traits.chooseScales(values.subarray(start, start + blockSize), block, goal);
    for (let group = 0; group < blockSize / groupSize; group++) {
      const { scale, offset, shift } = traits.scalingOf(block, group);
      const scaling = { scale, offset, shift, ownersPosition: owners ?? undefined };
      for (let i = 0; i < groupSize; i++) scalings.push(scaling);
    }
  }
  return scalings;
}

function planarScaling({ hasZeros, normalise }: PlanarTraits, word: number): Scaling {
  const { scale, zero } = scalingOf(word, hasZeros);
  return {
    scale,
    offset: -scale * zero,
    ownersPosition: (value) => Math.fround((scale === 0 ? 0 : normalise(value, scale)) + zero),
  };
}

/** The scaling of each value of a stretch, from scales that lie apart and are chosen already. */
export function planarScalings({ layout, scales }: Stored, stretch: Stretch): Scaling[] {
  const { row, col, length } = stretch;
  const scalings = new Array<Scaling>(length).fill(UNSCALED);
  for (let i = 0, last = -1; scales && i < length; i++) {
    const block = blockAt(layout, row, col + i);
    scalings[i] = block === last
      ? scalings[i - 1]
      : planarScaling(layout.traits as PlanarTraits, scales[block]);
    last = block;
  }
  return scalings;
}

/** Writes a stretch's codes into bits that are still zero. */
export function packCodes(into: Stored, stretch: Stretch, codes: Uint16Array): void {
  const { layout: { traits, rowBytes }, bytes } = into;
  if (traits.kind === "planes") {
    const { row, col } = stretch;
    return codes.forEach((code, i) => setCode(traits, bytes, row * rowBytes, col + i, code));
  }
  const { blockSize, codes: bitField } = traits as BlockTraits;
  for (let start = 0; start < codes.length; start += blockSize) {
    const block = blockIn(blocksFrom(into, stretch), traits, start);
    for (let i = 0; i < blockSize; i++) bitField.set(block, i, codes[start + i]);
  }
}
