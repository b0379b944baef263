// Moves the codes of a checkpoint's layer into a format of ggml's that can hold them, so that the
// layer is not rounded a second time.

import { planarScalingOf } from "../formats/decode.ts";
import { blockIn } from "../formats/ggml/block.ts";
import { blockAt, layoutOf } from "../formats/layout.ts";
import { getCode } from "../formats/planar/packing.ts";
import type { Stored } from "../formats/stored.ts";
import { traitsOf } from "../formats/table.ts";
import type { BlockTraits, PlanarStorage } from "../formats/traits.ts";
import type { Format } from "../formats/types.ts";
import type { Entry } from "../io/types.ts";
import { describeFormat } from "../tensors/describe.ts";
import { operandOf } from "../tensors/operand.ts";
import type { QuantizedTensor, Tensor } from "../tensors/types.ts";

const ACTION = "repack a layer";

/** The bits of a code, in the formats whose blocks start with an f16 scale and any f16 offset. */
const CODE_BITS: Readonly<Record<string, number>> = { q4_0: 4, q4_1: 4, q5_0: 5, q5_1: 5, q8_0: 8 };

/** A layer with its own codes in another format. */
export interface Repacked {
  tensor: QuantizedTensor;
  /** If not, a scale or an offset was rounded to f16. */
  isExact: boolean;
}

/** What to tell the user of a layer that was quantized already, and is now in `format`. */
export function secondTimeNote(
  { isGathered, type }: Entry,
  format: Format,
  repacked?: Pick<Repacked, "isExact">,
): string | undefined {
  if (!isGathered || describeFormat(format).family === "float") return undefined;
  if (!repacked) return `quantized a second time, from ${type}, which adds to its error`;
  return `repacked from ${type}${repacked.isExact ? " exactly" : ", with scales rounded to f16"}`;
}

/** The tensor in `format` with every code kept, if that can be. */
export function repack(tensor: Tensor | QuantizedTensor, format: Format): Repacked | undefined {
  const { body, shape } = operandOf(ACTION, tensor);
  if (body.kind !== "stored") return undefined;
  const [source, target] = [body.layout.traits, traitsOf(ACTION, format)];
  if (JSON.stringify(source.format) === JSON.stringify(target.format)) {
    return { tensor: tensor as QuantizedTensor, isExact: true };
  }
  if (source.family !== "integer" || !CODE_BITS[target.format.name]) return undefined;
  const moved = moveIntegers(body, target as BlockTraits);
  return moved &&
    { tensor: { format: target.format, shape, data: moved.data }, isExact: moved.isExact };
}

function moveIntegers(
  stored: Stored,
  target: BlockTraits,
): { data: Uint8Array; isExact: boolean } | undefined {
  const { layout, layout: { rows, cols, rowBytes }, bytes } = stored;
  const source = layout.traits as PlanarStorage;
  const { blockSize, hasOffset, levels, codes } = target;
  const range = 2 ** CODE_BITS[target.format.name];
  const lowest = hasOffset ? 0 : -range / 2;
  if (!inWholeRuns(stored, blockSize)) return undefined;

  const data = new Uint8Array(layoutOf(target, layout).dataBytes);
  let isExact = true;
  for (let start = 0; start < rows * cols; start += blockSize) {
    const row = Math.floor(start / cols), col = start % cols;
    const { scale, zero, offset } = planarScalingOf(stored, blockAt(layout, row, col));
    // value = scale·(code − centre) + offset. An offset of the target's takes over the centre.
    const centre = source.levels.zeroCode + zero;
    if (!hasOffset && offset !== 0) return undefined;
    const block = blockIn(data, target, start);
    for (const [at, value] of (hasOffset ? [scale, offset - scale * centre] : [scale]).entries()) {
      block.setFloat16(2 * at, value, true);
      if (!Number.isFinite(Math.f16round(value))) return undefined;
      isExact &&= Math.f16round(value) === value;
    }
    for (let i = 0; i < blockSize; i++) {
      const level = getCode(source, bytes, row * rowBytes, col + i) - (hasOffset ? 0 : centre);
      if (level < lowest || level >= lowest + range) return undefined;
      codes.set(block, i, level + levels.zeroCode & 255);
    }
  }
  return { data, isExact };
}

/** Whether each run of `length` columns lies in one block. */
function inWholeRuns({ layout }: Stored, length: number): boolean {
  for (let col = 0; col < layout.cols; col++) {
    if (blockAt(layout, 0, col) !== blockAt(layout, 0, col - col % length)) return false;
  }
  return layout.cols % length === 0;
}
