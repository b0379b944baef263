// What transformers requires of a bitsandbytes checkpoint: its linear layers in 4 bits, as
// [outputs, inputs], and all else as floats. A layer's kind is told from its name and shape.

import type { Format } from "../formats/types.ts";
import { isBitsandbytesFormat } from "../io/safetensors/quant_arrays.ts";
import type { Entry, TensorInfo } from "../io/types.ts";
import { describeFormat } from "../tensors/describe.ts";
import { isWeight, routersOf } from "./weight_matrices.ts";

/** What a weight belongs to. transformers quantizes only a linear layer. */
export type Layer =
  | "a linear layer"
  | "an embedding"
  | "the output layer"
  | "a router"
  | "an expert"
  | "a convolution"
  | "T5's wo"
  | "a bare parameter";

/** The first match counts. A row marked `isUnbiased` matches only a weight that has no bias. */
const LAYER_NAMES: [layer: Layer, pattern: RegExp, isUnbiased?: true][] = [
  ["an expert", /\bexperts\.(\d+\.|[^.]+$)/],
  ["T5's wo", /\bDenseReluDense\.wo\.weight$/],
  // torch's MultiheadAttention, which SigLIP's head is, multiplies by its weights itself.
  ["a bare parameter", /([^.]|\bhead\.attention\.out_proj\.)weight$/],
  ["the output layer", /(\b(lm_heads?(\.\d+)?|embed_out|decoder)|^(head|output))\.weight$/],
  ["the output layer", /^(score|classifier)\.weight$/, true],
  ["a linear layer", /_(projection|dense)\.weight$/],
  ["an embedding", /(embed[^.]*|_emb|\bw[tp]e|\bshared|_attention_bias)(\.\d+)?\.weight$/i, true],
];

/**
 * The architectures whose layers these names misjudge, by `model_type`.
 * scripts/interop/survey_nf4_layers.py lists them.
 */
const MISJUDGED: readonly string[] = `
  axk2 ctrl deepseek_v32 deepseek_v4 ergo falcon fsmt gemma4_unified_assistant glm_moe_dsa hy_v3
  ibert jetmoe longt5 mobilebert neomme phi4_multimodal ultrabert voxtral_realtime zamba zamba2
`.trim().split(/\s+/);

/** The names of GPT-2's linear layers, which are Conv1D modules and so stored [inputs, outputs]. */
const CONV1D = /\b(c_attn|c_proj|c_fc|q_attn)\.weight$/;

/** By name, the layer of each weight. It is empty for a file that has no linear layer. */
export function layersOf(tensors: readonly TensorInfo[]): Map<string, Layer> {
  const names = new Set(tensors.map(({ name }) => name));
  const routers = routersOf(tensors);
  const layerOf = ({ name, shape }: TensorInfo): Layer => {
    if (routers.has(name)) return "a router";
    const hasBias = names.has(biasName(name));
    const named = LAYER_NAMES.find(([, pattern, isUnbiased]) =>
      pattern.test(name) && !(isUnbiased && hasBias)
    );
    if (shape.length > 2 && named?.[0] !== "an expert") return "a convolution";
    return named?.[0] ?? "a linear layer";
  };
  const layers = tensors.filter(isWeight).map((tensor) => [tensor.name, layerOf(tensor)] as const);
  return new Map(layers.some(([, layer]) => layer === "a linear layer") ? layers : []);
}

/** By name, why transformers will not load a tensor as its decision leaves it. */
export function obstaclesOf(
  decisions: readonly { entry: Entry; format?: Format }[],
  modelType?: string,
): Map<string, string> {
  const entries = decisions.map(({ entry }) => entry);
  const [layers, hasConv1d] = [layersOf(entries), usesConv1d(entries)];
  if (layers.size === 0) return new Map();
  const obstacleOf = ({ name, isTransposed }: Entry, requested?: Format): string | undefined => {
    const layer = layers.get(name);
    const described = requested === undefined ? undefined : describeFormat(requested);
    if (!described || described.family === "float") {
      if (isTransposed) return "it is transposed and not quantized";
      if (layer !== "a linear layer") return undefined;
      return "it is a linear layer in floats, unless llm_int8_skip_modules names it";
    }
    const { format } = described;
    if (!isBitsandbytesFormat(format.name)) return `bitsandbytes has no ${format.name}`;
    if (layer !== "a linear layer") return `${layer ?? "such a tensor"} must stay floats`;
    if (hasConv1d && CONV1D.test(name) && !isTransposed) {
      return "it is stored [inputs, outputs]. Transpose the names that match c_(attn|proj|fc)";
    }
    if (MISJUDGED.includes(modelType!)) {
      return `it quantizes other layers of ${modelType} than these`;
    }
  };
  return new Map(decisions.flatMap(({ entry, format }) => {
    const obstacle = obstacleOf(entry, format);
    return obstacle ? [[entry.name, `transformers will not load it: ${obstacle}`]] : [];
  }));
}

function biasName(weight: string): string {
  return weight.replace(/weight$/, "bias");
}

/** Other models have GPT-2's names for plain linear layers, but there a bias matches the rows. */
function usesConv1d(entries: readonly Entry[]): boolean {
  const shapes = new Map(entries.map(({ name, shape }) => [name, shape]));
  return entries.some(({ name, shape, isTransposed }) => {
    const [rows, cols] = isTransposed ? shape.toReversed() : shape;
    return CONV1D.test(name) && rows !== cols && shapes.get(biasName(name))?.[0] === cols;
  });
}
