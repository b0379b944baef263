// The layers whose codes are small floats, which several schemes store alike.

import { SMALL_FLOATS } from "../../formats/planar/tables.ts";
import type { StoredArray } from "../safetensors/quant_state.ts";
import type { LayerArrays } from "./layer_arrays.ts";
import {
  type BlockValues,
  EXPONENTS,
  FLOATS,
  readFloats,
  type Sharing,
  takeBlockValues,
} from "./scales.ts";
import { planarTensor } from "./tensors.ts";
import type { Layer } from "./types.ts";

/** Codes that are stored row by row, and the shape of their values. */
export interface StoredCodes {
  array: StoredArray;
  shape: readonly number[];
}

/** Takes codes of `bits` bits, packed along the last axis into elements of the given types. */
export function takeCodes(
  arrays: LayerArrays,
  types: readonly string[],
  bits: number,
): StoredCodes {
  const array = arrays.take(arrays.codesName, types);
  const count = array.shape.at(-1)! * (array.type.endsWith("32") ? 32 : 8) / bits;
  if (Number.isInteger(count)) return { array, shape: array.shape.with(-1, count) };
  throw arrays.fault(`disagrees with its config: its rows hold no whole codes of ${bits} bits`);
}

/** value = scale·code. */
export function scaledLayer(
  kind: string,
  codes: string,
  { array, shape }: StoredCodes,
  { blockSize, read }: BlockValues,
): Layer {
  return {
    kind,
    shape,
    read: async () =>
      planarTensor({
        codes,
        shape,
        blockSize,
        data: await array.readBytes(),
        scales: await read(),
      }),
  };
}

/** A byte for each value. */
export function fp8Layer(arrays: LayerArrays, scaleName: string, sharing: Sharing): Layer {
  const stored = takeCodes(arrays, ["f8_e4m3", "f8_e5m2"], 8);
  const codes = stored.array.type.replace("f8_", "");
  const types = [...FLOATS, ...EXPONENTS];
  const scales = takeBlockValues(arrays, scaleName, types, stored.shape, sharing);
  return scaledLayer(codes, codes, stored, scales);
}

/** E2M1 codes, with an E4M3 scale for each 16. `global` applies the whole tensor's scale to those. */
export function nvfp4Layer(
  arrays: LayerArrays,
  stored: StoredCodes,
  scaleName: string,
  global?: { name: string; apply(scale: number, global: number): number },
): Layer {
  const { shape } = stored;
  const array = arrays.take(scaleName, ["f8_e4m3", "u8"], shape.with(-1, shape.at(-1)! / 16));
  const globalArray = global && arrays.take(global.name, FLOATS, []);
  const layer = scaledLayer("nvfp4", "e2m1", stored, {
    blockSize: 16,
    async read() {
      const byCode = Float32Array.from(SMALL_FLOATS.e4m3);
      const [factor] = globalArray ? await readFloats(globalArray) : [];
      const scales = global ? byCode.map((scale) => global.apply(scale, factor)) : byCode;
      return new Float32Array(await array.readBytes()).map((code) => scales[code]);
    },
  });
  if (!global) return layer;
  const readGlobalScale = async () =>
    (await readFloats(globalArray!)).map((factor) => global.apply(1, factor));
  return { ...layer, readGlobalScale };
}

/** E2M1 codes, with a power of two for each 32. ggml's `mxfp4` holds them in another order. */
export function mxfp4Layer(arrays: LayerArrays, stored: StoredCodes, scaleName: string): Layer {
  const { array, shape } = stored;
  const scales = arrays.take(scaleName, EXPONENTS, shape.with(-1, shape.at(-1)! / 32));
  return {
    kind: "mxfp4",
    shape,
    async read() {
      const [codes, exponents] = [await array.readBytes(), await scales.readBytes()];
      const data = new Uint8Array(17 * exponents.length);
      exponents.forEach((exponent, block) => {
        data[17 * block] = exponent;
        for (let pair = 0; pair < 8; pair++) {
          const low = codes[16 * block + pair], high = codes[16 * block + 8 + pair];
          data[17 * block + 1 + 2 * pair] = low & 0x0f | high << 4;
          data[17 * block + 2 + 2 * pair] = low >> 4 | high & 0xf0;
        }
      });
      return { format: { name: "mxfp4" }, shape: [...shape], data };
    },
  };
}
