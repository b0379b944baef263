// Tiny models with seeded random weights, in folders that the transformers library loads.

import { dequantize } from "../../mod.ts";
import type { Model } from "../../src/model/mod.ts";
import { join } from "node:path";
import { saveTensors } from "../../src/io/save_tensors.ts";
import { quantize } from "../../src/quantize/quantize.ts";
import type { HostTensor } from "../../src/tensors/types.ts";
import { gaussian } from "../support/inputs.ts";
import { byteLevelJson, sentencePieceFiles } from "./tiny_tokenizer.ts";

export const CHAT_TEMPLATE =
  "{% for m in messages %}{{ m['role'] }}: {{ m['content'] }}\n{% endfor %}";

/** Each has something of its own in its config, its tokenizer and the way that it is saved. */
const MODELS = {
  llama: {
    config: { architectures: ["LlamaForCausalLM"], rope_theta: 1000, tie_word_embeddings: true },
    tokenizer: "smollm",
    type: "f32",
  },
  llama3: {
    config: {
      architectures: ["LlamaForCausalLM"],
      rope_theta: 500,
      rope_scaling: {
        rope_type: "llama3",
        factor: 8,
        low_freq_factor: 1,
        high_freq_factor: 4,
        original_max_position_embeddings: 64,
      },
    },
    tokenizer: "llama3",
    type: "bf16",
    shards: 2,
  },
  mistral: {
    config: { architectures: ["MistralForCausalLM"], sliding_window: null },
    tokenizer: "sentencepiece",
    type: "f16",
  },
  qwen2: {
    config: { architectures: ["Qwen2ForCausalLM"], sliding_window: 8, use_sliding_window: false },
    tokenizer: "qwen",
    type: "f32",
  },
  qwen3: {
    config: {
      architectures: ["Qwen3ForCausalLM"],
      head_dim: 32,
      rope_parameters: { rope_type: "default", rope_theta: 2000 },
      tie_word_embeddings: true,
    },
    tokenizer: "qwen",
    type: "bf16",
  },
  gpt2: { config: { architectures: ["GPT2LMHeadModel"] }, tokenizer: "gpt2", type: "f32" },
} as const;

export type TinyModelName = keyof typeof MODELS;

export const tinyModelNames = Object.keys(MODELS) as TinyModelName[];

export interface TinyModelOptions {
  /** Default 64. There are four heads, and the feed-forward network is twice as wide. */
  width?: number;
  /** Default 2. */
  layers?: number;
  seed?: number;
  /** Keys of config.json to add or replace. The tensors follow them. */
  config?: Record<string, unknown>;
}

// deno-lint-ignore no-explicit-any
type Config = Record<string, any>;
type Shapes = Record<string, number[]>;

const VOCABULARY = 384, CONTEXT = 512;

/** Writes a model into `folder`, which it makes if need be, and returns the folder. */
export async function writeTinyModel(
  folder: string,
  name: TinyModelName,
  { width = 64, layers = 2, seed = 1, config: changes }: TinyModelOptions = {},
): Promise<string> {
  const model: Config = MODELS[name];
  const sizes = name === "gpt2"
    ? { n_embd: width, n_layer: layers, n_head: 4, n_inner: 2 * width, n_positions: CONTEXT }
    : {
      hidden_size: width,
      num_hidden_layers: layers,
      num_attention_heads: 4,
      num_key_value_heads: 2,
      intermediate_size: 2 * width,
      max_position_embeddings: CONTEXT,
      rms_norm_eps: 1e-5,
      tie_word_embeddings: false,
    };
  const config = {
    model_type: name === "llama3" ? "llama" : name,
    vocab_size: VOCABULARY,
    bos_token_id: null,
    eos_token_id: null,
    ...sizes,
    ...model.config,
    ...changes,
  };
  await Deno.mkdir(folder, { recursive: true });
  await writeJson(folder, "config.json", config);
  await writeTokenizer(folder, model.tokenizer);

  const shapes = name === "gpt2" ? gpt2Shapes(config) : llamaShapes(config);
  const tensors: [string, HostTensor][] = [];
  for (const [index, [key, shape]] of Object.entries(shapes).entries()) {
    const noise = gaussian(shape.reduce((a, b) => a * b), 1000 * seed + index);
    const isNorm = shape.length === 1 && key.endsWith(".weight");
    const spread = shape.length === 1 ? 0.2 : 1 / Math.sqrt(width);
    const tensor = { data: noise.map((x) => Number(isNorm) + spread * x), shape };
    tensors.push([key, await quantize(tensor, model.type, { device: "cpu" })]);
  }
  await writeWeights(folder, tensors, model.shards ?? 1);
  return folder;
}

function llamaShapes(config: Config): Shapes {
  const { hidden_size: width, intermediate_size: inner, model_type: type } = config;
  const head = config.head_dim ?? width / config.num_attention_heads;
  const [queries, keys] = [config.num_attention_heads * head, config.num_key_value_heads * head];
  const shapes: Shapes = { "model.embed_tokens.weight": [config.vocab_size, width] };
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const add = (module: string, shape: number[], hasBias = false) => {
      shapes[`model.layers.${layer}.${module}.weight`] = shape;
      if (hasBias) shapes[`model.layers.${layer}.${module}.bias`] = [shape[0]];
    };
    add("input_layernorm", [width]);
    for (const [module, rows] of Object.entries({ q: queries, k: keys, v: keys })) {
      add(`self_attn.${module}_proj`, [rows, width], type === "qwen2" || config.attention_bias);
      if (type === "qwen3" && module !== "v") add(`self_attn.${module}_norm`, [head]);
    }
    add("self_attn.o_proj", [width, queries], config.attention_bias);
    add("post_attention_layernorm", [width]);
    add("mlp.gate_proj", [inner, width], config.mlp_bias);
    add("mlp.up_proj", [inner, width], config.mlp_bias);
    add("mlp.down_proj", [width, inner], config.mlp_bias);
  }
  shapes["model.norm.weight"] = [width];
  if (!config.tie_word_embeddings) shapes["lm_head.weight"] = [config.vocab_size, width];
  return shapes;
}

function gpt2Shapes(config: Config): Shapes {
  const { n_embd: width } = config, inner = config.n_inner ?? 4 * width;
  const shapes: Shapes = {
    "transformer.wte.weight": [config.vocab_size, width],
    "transformer.wpe.weight": [config.n_positions, width],
  };
  const add = (module: string, ...shape: number[]) => {
    shapes[`transformer.${module}.weight`] = shape;
    shapes[`transformer.${module}.bias`] = shape.slice(-1);
  };
  for (let layer = 0; layer < config.n_layer; layer++) {
    add(`h.${layer}.ln_1`, width);
    add(`h.${layer}.attn.c_attn`, width, 3 * width);
    add(`h.${layer}.attn.c_proj`, width, width);
    add(`h.${layer}.ln_2`, width);
    add(`h.${layer}.mlp.c_fc`, width, inner);
    add(`h.${layer}.mlp.c_proj`, inner, width);
  }
  add("ln_f", width);
  return shapes;
}

async function writeWeights(folder: string, tensors: [string, HostTensor][], shards: number) {
  const fileOf = (index: number) =>
    shards === 1
      ? "model.safetensors"
      : `model-0000${1 + index % shards}-of-0000${shards}.safetensors`;
  for (const [file, some] of Map.groupBy(tensors, (_, index) => fileOf(index))) {
    await saveTensors(join(folder, file), new Map(some), { metadata: { format: "pt" } });
  }
  if (shards === 1) return;
  const weight_map = Object.fromEntries(tensors.map(([name], index) => [name, fileOf(index)]));
  await writeJson(folder, "model.safetensors.index.json", { metadata: {}, weight_map });
}

async function writeTokenizer(
  folder: string,
  style: Parameters<typeof byteLevelJson>[0] | "sentencepiece",
) {
  const pieces = style === "sentencepiece" ? sentencePieceFiles() : undefined;
  if (pieces) await Deno.writeFile(join(folder, "tokenizer.model"), pieces.model());
  await writeJson(
    folder,
    "tokenizer.json",
    style === "sentencepiece" ? pieces!.json : byteLevelJson(style),
  );
  await writeJson(folder, "tokenizer_config.json", {
    ...pieces
      ? { bos_token: "<s>", eos_token: "</s>", unk_token: "<unk>" }
      : { bos_token: "<|im_start|>", eos_token: "<|im_end|>", pad_token: "<|endoftext|>" },
    chat_template: CHAT_TEMPLATE,
  });
}

export function writeJson(folder: string, file: string, content: unknown): Promise<void> {
  return Deno.writeTextFile(join(folder, file), JSON.stringify(content));
}

/** Changes some keys of a JSON file. Disposing of the result changes them back. */
export async function editJson(folder: string, file: string, changes: object) {
  const before = JSON.parse(await Deno.readTextFile(join(folder, file)));
  await writeJson(folder, file, { ...before, ...changes });
  return { [Symbol.asyncDispose]: () => writeJson(folder, file, before) };
}

/** The model, with the first value of one tensor replaced. */
export function withValue(model: Model, name: string, value: number) {
  const entry = model.tensors.get(name)!;
  const read = async () => {
    const { data, shape } = await dequantize(await entry.read(), { device: "cpu" });
    return { data: data.fill(value, 0, 1), shape };
  };
  return { ...model, tensors: new Map(model.tensors).set(name, { ...entry, read }) };
}
