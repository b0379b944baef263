// GPTQ, as AutoGPTQ and GPTQModel store it: value = scale·(code − zero).
//
//   qweight  [words, outputs]   each column packs one output's codes
//   qzeros   [groups, words]    each row packs one group's zero points
//   scales   [groups, outputs]
//   g_idx    [inputs]           each input's group

import { bytesOf } from "../../base/arrays.ts";
import { Settings } from "../settings.ts";
import { reverseAxes } from "../transpose.ts";
import { takeGroups } from "./groups.ts";
import type { LayerArrays } from "./layer_arrays.ts";
import { FLOATS, readFloats } from "./scales.ts";
import { planarTensor } from "./tensors.ts";
import type { Scheme } from "./types.ts";
import { readWords, unpackZeros, WORDS, wordsFor } from "./words.ts";

/** The inputs in a group. A config says -1 for all of them. */
export function groupSizeIn(config: Settings, key: string): number {
  return config.values[key] === -1 ? Infinity : config.count(key);
}

/** Takes the scales and the packed zero points, which AWQ stores in the same shapes. */
export function takeScalings(
  arrays: LayerArrays,
  [rows, cols]: readonly number[],
  bits: number,
  groupSize: number,
): { blocks: number; readZeros(): Promise<Uint32Array>; readScales(): Promise<Float32Array> } {
  const blocks = Math.max(Math.ceil(cols / groupSize), 1);
  const scales = arrays.take("scales", FLOATS, [blocks, rows]);
  const zeros = arrays.take("qzeros", WORDS, [blocks, wordsFor(rows, bits)]);
  return {
    blocks,
    readZeros: () => readWords(zeros),
    readScales: async () => reverseAxes(await readFloats(scales), [blocks, rows]),
  };
}

/** `dynamic` maps patterns of layers' names to settings of their own. The first match counts. */
function configOf(module: string, config: Settings): Settings {
  const { source, origin, values } = config;
  const own = Object.entries(values.dynamic ?? {})
    .find(([key]) => config.pattern("dynamic", key.replace(/^[+-]:/, "")).test(module))?.[1];
  return new Settings(source, origin, { ...values, ...own as object });
}

/**
 * The first version of the format stores each zero point less one. GPTQModel subtracts from whole
 * words, so that a zero point of 0 borrows from the next. Other writers wrap each by itself.
 */
function zerosOf(
  words: Uint32Array,
  config: Settings,
  bits: number,
  [rows, blocks]: readonly number[],
): Float32Array {
  const unpacked = (from: Uint32Array) => unpackZeros(bytesOf(from), bits, rows, blocks);
  if (formatIn(config) === "gptq_v2") return unpacked(words);
  const writers = String(Object(config.values.meta).quantizer);
  if (bits === 3 || !/gptqmodel/i.test(writers)) {
    return unpacked(words).map((zero) => (zero + 1) % 2 ** bits);
  }
  const ones = 0xffffffff / (2 ** bits - 1);
  return unpacked(words.map((word) => word + ones));
}

function formatIn(config: Settings): string {
  const key = config.values.checkpoint_format ? "checkpoint_format" : "format";
  return config.choice(key, ["gptq", "gptq_v2"], "gptq");
}

export const gptq: Scheme = {
  name: "gptq",
  methods: ["gptq"],
  codes: /^qweight$/,
  layerOf(arrays, shared) {
    const config = configOf(arrays.module, shared);
    formatIn(config);
    config.choice("is_marlin_format", [false], false);
    config.choice("rotation", [false], false);
    const bits = config.choice("bits", [2, 3, 4, 8]);
    const blockSize = groupSizeIn(config, "group_size");
    const [words, rows] = arrays.codes.shape;
    const cols = arrays.find("g_idx")?.shape[0] ?? Math.floor(32 * words / bits);
    const shape = [rows, cols];
    const codes = arrays.take("qweight", WORDS, [wordsFor(cols, bits), rows]);
    const { blocks, readZeros, readScales } = takeScalings(arrays, shape, bits, blockSize);
    if (config.values.desc_act && blocks > 1) arrays.take("g_idx", ["i32", "i64"]);
    const readGroups = takeGroups(arrays, "g_idx", cols, blockSize);
    return {
      kind: `int${bits}`,
      shape,
      read: async () =>
        planarTensor({
          codes: `int${bits}`,
          shape,
          blockSize,
          groups: await readGroups(),
          data: bytesOf(reverseAxes(await readWords(codes), [words, rows])),
          scales: await readScales(),
          zeros: zerosOf(await readZeros(), config, bits, [rows, blocks]),
        }),
    };
  },
};
