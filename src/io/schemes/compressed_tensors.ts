// compressed-tensors, which llm-compressor writes. Its config has groups of layers, each with its
// own kind of codes and its own strategy for sharing scales.
//
//   weight_packed  [outputs, words]   or `weight`, [outputs, inputs], with a byte for each code
//   weight_scale   a scale for each share, and for integers perhaps a `weight_zero_point`

import { bytesOf } from "../../base/arrays.ts";
import { Settings } from "../settings.ts";
import { reverseAxes } from "../transpose.ts";
import { fp8Layer, mxfp4Layer, nvfp4Layer, takeCodes } from "./float_layers.ts";
import { takeGroups } from "./groups.ts";
import type { LayerArrays } from "./layer_arrays.ts";
import { BY_ROW, BY_TENSOR, FLOATS, type Sharing, takeBlockValues, tileIn } from "./scales.ts";
import { planarTensor } from "./tensors.ts";
import type { Layer, Scheme } from "./types.ts";
import { readWords, unpackZeros, WORDS, wordsFor } from "./words.ts";

const FORMATS = [
  "pack-quantized",
  "int-quantized",
  "float-quantized",
  "naive-quantized",
  "nvfp4-pack-quantized",
  "mxfp4-pack-quantized",
  "mxfp8-quantized",
  "mixed-precision",
];

/** A group's target is a layer's name, a pattern after `re:`, or a class. They count in that order. */
function weightsConfigOf(arrays: LayerArrays, config: Settings): Settings {
  const { source, origin, values } = config, { module } = arrays;
  const groups = Object.values(values.config_groups ?? {}).filter((group) => group?.weights);
  const tests: ((target: string) => boolean)[] = [
    (target) => target === module,
    (target) => target.startsWith("re:") && config.pattern("targets", target.slice(3)).test(module),
    (target) => target === (/embed/.test(module) ? "Embedding" : "Linear"),
    (target) => /^[A-Z]\w*$/.test(target),
  ];
  const [group] = tests.flatMap((test) =>
    groups.filter(({ targets }) => [targets].flat().map(String).some(test))
  );
  if (!group) throw arrays.fault("is in none of its config's groups");
  const own = new Settings(source, origin, { format: group.format ?? values.format });
  own.choice("format", FORMATS, FORMATS[0]);
  return new Settings(source, origin, group.weights);
}

function sharingIn(weights: Settings): Sharing {
  const size = Number(weights.values.group_size ?? 0);
  const implied = size > 0 ? "group" : size < 0 ? "channel" : "tensor";
  const strategies = ["tensor", "channel", "group", "tensor_group", "block"];
  const strategy = weights.choice("strategy", strategies, implied);
  if (strategy === "block") return tileIn(weights, "block_structure");
  if (strategy === "tensor") return BY_TENSOR;
  return strategy === "channel" ? BY_ROW : [1, weights.count("group_size")];
}

/** Codes and zero points are signed. Packing adds half their range, as the planar formats do. */
async function integerLayer(arrays: LayerArrays, weights: Settings): Promise<Layer> {
  const isPacked = arrays.codesName === "weight_packed";
  const declared = weights.choice("num_bits", [1, 2, 3, 4, 5, 6, 7, 8]);
  const bits = isPacked ? declared : 8;
  const shape = isPacked ? await takeShape(arrays) : arrays.codes.shape;
  const cols = shape.at(-1)!;
  const codes = isPacked
    ? arrays.take("weight_packed", WORDS, shape.with(-1, wordsFor(cols, bits)))
    : arrays.take("weight", ["i8"]);
  const sharing = sharingIn(weights);
  const { blockSize, read } = takeBlockValues(arrays, "weight_scale", FLOATS, shape, sharing);
  const readZeros = weights.values.symmetric === false || arrays.find("weight_zero_point")
    ? takeZeros(arrays, shape, sharing, bits)
    : undefined;
  const readGroups = takeGroups(arrays, "weight_g_idx", cols, blockSize);
  return {
    kind: `int${declared}`,
    shape,
    async read() {
      const bytes = await codes.readBytes();
      return planarTensor({
        codes: `int${bits}`,
        shape,
        blockSize,
        data: isPacked ? bytes : bytes.map((byte) => byte + 128),
        scales: await read(),
        zeros: await readZeros?.(),
        groups: await readGroups(),
      });
    },
  };
}

async function takeShape(arrays: LayerArrays): Promise<number[]> {
  const array = arrays.take("weight_shape", ["i64", "i32"], [arrays.codes.shape.length]);
  return Array.from((await array.read()).data);
}

/** Zero points by row or by group are packed along the outputs, except by older versions. */
function takeZeros(
  arrays: LayerArrays,
  shape: readonly number[],
  sharing: Sharing,
  bits: number,
): () => Promise<Float32Array> {
  const name = "weight_zero_point";
  if (arrays.find(name)?.type === "i8") {
    const { read } = takeBlockValues(arrays, name, ["i8"], shape, sharing);
    return async () => (await read()).map((zero) => zero + 2 ** (bits - 1));
  }
  const [rows, cols] = shape, blocks = Math.max(Math.ceil(cols / sharing[1]), 1);
  const stored = [wordsFor(rows, bits), blocks];
  const array = arrays.take(name, WORDS, stored);
  return async () =>
    unpackZeros(bytesOf(reverseAxes(await readWords(array), stored)), bits, rows, blocks);
}

function floatLayer(arrays: LayerArrays, weights: Settings): Layer {
  weights.choice("symmetric", [true], true);
  if (weights.choice("num_bits", [4, 8]) === 8) {
    return fp8Layer(arrays, "weight_scale", sharingIn(weights));
  }
  const codes = takeCodes(arrays, ["u8"], 4);
  if (weights.choice("group_size", [16, 32]) === 32) {
    return mxfp4Layer(arrays, codes, "weight_scale");
  }
  return nvfp4Layer(arrays, codes, "weight_scale", {
    name: "weight_global_scale",
    apply: (scale, global) => scale / global,
  });
}

export const compressedTensors: Scheme = {
  name: "compressed-tensors",
  methods: ["compressed-tensors"],
  codes: /^weight(_packed)?$/,
  layerOf(arrays, config) {
    // Transforms rotate a layer's inputs as it runs, so its weights alone are not the layer.
    if (Object.keys(config.values.transform_config ?? {}).length > 0) {
      throw config.unknown("transform_config");
    }
    const weights = weightsConfigOf(arrays, config);
    return weights.choice("type", ["int", "float"], "int") === "int"
      ? integerLayer(arrays, weights)
      : floatLayer(arrays, weights);
  },
};
