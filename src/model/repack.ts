// Moves the codes of a checkpoint's layer into a format of ggml's that can hold them, so that the
// layer is not rounded a second time.

import { planarScalingOf } from "../formats/decode.ts";
import { blockIn } from "../formats/ggml/block.ts";
import { E4M3 } from "../formats/fp8.ts";
import { nvfp4 } from "../formats/ggml/nvfp4.ts";
import { blockAt, layoutOf } from "../formats/layout.ts";
import { getCode } from "../formats/planar/packing.ts";
import type { Stored } from "../formats/stored.ts";
import { traitsOf } from "../formats/table.ts";
import type { BlockTraits, PlanarStorage } from "../formats/traits.ts";
import type { Format } from "../formats/types.ts";
import { globalScaleName } from "../io/gguf/global_scales.ts";
import type { Entry } from "../io/types.ts";
import { describeFormat } from "../tensors/describe.ts";
import { operandOf } from "../tensors/operand.ts";
import type { QuantizedTensor, Tensor } from "../tensors/types.ts";

const ACTION = "repack a layer";

/** How many codes there are, in the formats whose blocks start with an f16 scale and any f16 offset. */
const CODE_COUNTS: Readonly<Record<string, number>> = {
  q4_0: 16,
  q4_1: 16,
  q5_0: 32,
  q5_1: 32,
  q8_0: 256,
};

/** ggml's blocks for a layer. */
interface Moved {
  data: Uint8Array;
  /** If not, a scale or an offset was rounded. */
  isExact: boolean;
}

/** Repacks the layers of one model, and remembers what to say of each. */
export class Repacker {
  readonly #isExact = new Map<string, boolean>();

  /** With `intoGguf`, the caller writes the tensors that {@link globalScaleOf} gives. */
  constructor(private readonly intoGguf: boolean) {}

  /** The `tensor` of an entry in `format` with every code kept, if it is a layer and that can be. */
  async repack(
    entry: Entry,
    tensor: Tensor | QuantizedTensor,
    format: Format,
  ): Promise<QuantizedTensor | undefined> {
    if (!entry.isGathered) return undefined;
    const { body, shape } = operandOf(ACTION, tensor);
    const target = traitsOf(ACTION, format);
    if (JSON.stringify((tensor as QuantizedTensor).format) === JSON.stringify(target.format)) {
      this.#isExact.set(entry.name, true);
      return tensor as QuantizedTensor;
    }
    const moved = this.#movesNvfp4(entry, format)
      ? moveNvfp4(body as Stored, (await entry.readGlobalScale?.())?.[0] ?? 1)
      : moveIntegers(body as Stored, target as BlockTraits);
    if (moved) this.#isExact.set(entry.name, moved.isExact);
    return moved && { format: target.format, shape, data: moved.data };
  }

  /** The tensor that must go beside a layer that is repacked into `format`, if one must. */
  globalScaleOf(entry: Entry, format: Format): Entry | undefined {
    const { name, readGlobalScale } = entry;
    if (!readGlobalScale || !this.#movesNvfp4(entry, format)) return undefined;
    const read = async () => ({ data: await readGlobalScale(), shape: [1] });
    return { name: globalScaleName(name), shape: [1], type: "f32", read };
  }

  /** What became of a layer that was quantized already, unless it is now plain floats. */
  noteOn({ name, type, isGathered }: Entry, format: Format): string | undefined {
    if (!isGathered || describeFormat(format).bitsPerWeight >= 16) return undefined;
    const isExact = this.#isExact.get(name);
    if (isExact === undefined) return `quantized a second time, from ${type}, which adds error`;
    return `repacked from ${type}${isExact ? " exactly" : ", with its scales rounded"}`;
  }

  #movesNvfp4({ type, shape, readGlobalScale }: Entry, format: Format): boolean {
    return type.endsWith(":nvfp4") && describeFormat(format).format.name === "nvfp4" &&
      shape.at(-1)! % nvfp4.blockSize === 0 && (this.intoGguf || !readGlobalScale);
  }
}

/** Each of the layer's scales is an E4M3 times `globalScale`, which ggml keeps apart. */
function moveNvfp4(stored: Stored, globalScale: number): Moved {
  const { layout, layout: { rows, cols }, bytes } = stored;
  const { blockSize, groupSize, codes } = nvfp4;
  const data = new Uint8Array(layoutOf(nvfp4, layout).dataBytes);
  let isExact = true;
  for (let start = 0; start < rows * cols; start += groupSize) {
    const { scale } = planarScalingOf(stored, start / groupSize);
    const block = blockIn(data, nvfp4, start), first = start % blockSize;
    const byte = E4M3.codeOf(Math.abs(scale / globalScale));
    block.setUint8(first / groupSize, byte);
    isExact &&= Math.fround(E4M3.magnitudeOf(byte) * Math.abs(globalScale)) === Math.abs(scale);
    const sign = scale / globalScale < 0 ? 8 : 0; // ggml's scales have none.
    for (let i = 0; i < groupSize; i++) {
      codes.set(block, first + i, getCode({ bits: 4 }, bytes, start / 2, i) ^ sign);
    }
  }
  return { data, isExact };
}

function moveIntegers(
  stored: Stored,
  target: BlockTraits,
): Moved | undefined {
  const { layout, layout: { rows, cols, rowBytes }, bytes } = stored;
  const source = layout.traits as PlanarStorage;
  const { blockSize, hasOffset, levels, codes } = target;
  const range = CODE_COUNTS[target.format.name];
  const lowest = hasOffset ? 0 : -range / 2;
  if (source.family !== "integer" || !range || !inWholeRuns(stored, blockSize)) return undefined;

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
