// llama.cpp multiplies an nvfp4 or FP8 tensor `<layer>.weight` by the tensor `<layer>.scale`, which
// has one value, or one for each expert. Here the two become one.

import { blockIn } from "../../formats/ggml/block.ts";
import { nvfp4 } from "../../formats/ggml/nvfp4.ts";
import { setCode } from "../../formats/planar/packing.ts";
import { countOf, matrixOf, show } from "../../tensors/shape.ts";
import { damaged } from "../errors.ts";
import { readFloats } from "../schemes/scales.ts";
import { planarTensor, type Planes } from "../schemes/tensors.ts";
import type { Contents, Entry } from "../types.ts";

/** A tensor's codes and scales, from its bytes and the global scale of each row. */
type Unpacker = (bytes: Uint8Array, factors: Float32Array) => Omit<Planes, "shape">;

const UNPACKERS: Readonly<Record<string, Unpacker>> = {
  f8_e4m3: (data, scales) => ({ codes: "e4m3", blockSize: Infinity, data, scales }),
  nvfp4(bytes, factors) {
    const { blockSize, blockBytes, groupSize } = nvfp4;
    const count = bytes.byteLength / blockBytes * blockSize, cols = count / factors.length;
    const [data, scales] = [new Uint8Array(count / 2), new Float32Array(count / groupSize)];
    for (let start = 0; start < count; start += groupSize) {
      const block = blockIn(bytes, nvfp4, start), first = start % blockSize;
      // ggml's levels are twice the E2M1 floats.
      const scale = 2 * nvfp4.scalingOf(block, first / groupSize).scale;
      scales[start / groupSize] = scale * factors[Math.floor(start / cols)];
      for (let i = 0; i < groupSize; i++) {
        setCode({ bits: 4 }, data, start / 2, i, nvfp4.codes.get(block, first + i));
      }
    }
    return { codes: "e2m1", blockSize: groupSize, data, scales };
  },
};

/** The name of the tensor that holds a weight's global scale. */
export function globalScaleName(weight: string): string {
  return `${weight.replace(/\.weight$/, "")}.scale`;
}

/** The contents with each global scale in its tensor. The scales of activations are left out. */
export function withGlobalScales(path: string, contents: Contents): Contents {
  const byName = new Map(contents.entries.map((entry) => [entry.name, entry]));
  for (const weight of contents.entries.filter(({ type }) => Object.hasOwn(UNPACKERS, type))) {
    const name = globalScaleName(weight.name), scale = byName.get(name);
    if (scale) byName.set(weight.name, gathered(path, weight, scale));
    byName.delete(name);
    byName.delete(name.replace(/scale$/, "input_scale"));
  }
  return { ...contents, entries: [...byName.values()], rawArrays: contents.entries };
}

function gathered(path: string, { name, shape, type, readBytes }: Entry, scale: Entry): Entry {
  const { rows } = matrixOf(shape), count = countOf(scale.shape);
  if (![1, countOf(shape.slice(0, -2)), rows].includes(count)) {
    throw damaged(path, `"${scale.name}" is ${show(scale.shape)}, which does not fit "${name}"`);
  }
  const readGlobalScale = () => readFloats(scale);
  return {
    name,
    shape,
    type: `gguf:${type.replace("f8_", "")}`,
    isGathered: true,
    readGlobalScale: type === "nvfp4" && count === 1 ? readGlobalScale : undefined,
    async read() {
      const values = await readGlobalScale();
      const factors = new Float32Array(rows).map((_, row) =>
        values[Math.floor(row * count / rows)]
      );
      return planarTensor({ ...UNPACKERS[type](await readBytes!(), factors), shape });
    },
  };
}
