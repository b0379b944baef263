// How the transformers library spells the config and the tensors of each architecture.

import { type Architecture, ARCHITECTURES, type Hyperparameters } from "../architecture.ts";

type Size = "layers" | "width" | "feedForwardWidth" | "heads" | "contextLength" | "normEpsilon";

/** One `model_type` of transformers. */
export interface Family {
  architecture: Architecture;
  /** The keys of config.json, where families differ in them. */
  keys: Readonly<Record<keyof Pick<Hyperparameters, Size>, string>>;
  /** What transformers assumes for a key that is left out. */
  defaults: Readonly<Record<string, unknown>>;
  /** The only values of these keys that the architecture can express. */
  supported: Readonly<Record<string, readonly unknown[]>>;
  /** Keys that give these modules a bias. */
  biasKeys?: Readonly<Record<string, readonly string[]>>;
  /** What tensors' names start with, unless the model was saved without its output layer's class. */
  root: string;
  /** What the names in a layer start with, before its number. */
  layerPrefix: string;
  /** transformers' name for each module. */
  modules: Readonly<Record<string, string>>;
  /** Whether the matrices of a layer are stored as `[inputs, outputs]`. */
  transposed?: boolean;
}

const LLAMA_LIKE = {
  keys: {
    layers: "num_hidden_layers",
    width: "hidden_size",
    feedForwardWidth: "intermediate_size",
    heads: "num_attention_heads",
    contextLength: "max_position_embeddings",
    normEpsilon: "rms_norm_eps",
  },
  defaults: { max_position_embeddings: 2048, rms_norm_eps: 1e-6 },
  supported: {
    hidden_act: ["silu", "swish"],
    partial_rotary_factor: [1],
    rope_interleaved: [false],
    is_causal: [true],
  },
  root: "model.",
  layerPrefix: "layers.",
  modules: {
    token_embd: "embed_tokens",
    attn_norm: "input_layernorm",
    attn_q: "self_attn.q_proj",
    attn_k: "self_attn.k_proj",
    attn_v: "self_attn.v_proj",
    attn_q_norm: "self_attn.q_norm",
    attn_k_norm: "self_attn.k_norm",
    attn_output: "self_attn.o_proj",
    ffn_norm: "post_attention_layernorm",
    ffn_gate: "mlp.gate_proj",
    ffn_up: "mlp.up_proj",
    ffn_down: "mlp.down_proj",
    output_norm: "norm",
    output: "lm_head",
  },
};

const QWEN_LIKE = {
  ...LLAMA_LIKE,
  defaults: { ...LLAMA_LIKE.defaults, max_position_embeddings: 32768, max_window_layers: 28 },
};

/** The families by `model_type`. */
export const FAMILIES: Readonly<Record<string, Family>> = {
  llama: {
    ...LLAMA_LIKE,
    architecture: ARCHITECTURES.llama,
    biasKeys: {
      attention_bias: ["attn_q", "attn_k", "attn_v", "attn_output"],
      mlp_bias: ["ffn_gate", "ffn_up", "ffn_down"],
    },
  },
  mistral: {
    ...LLAMA_LIKE,
    architecture: ARCHITECTURES.llama,
    defaults: { ...LLAMA_LIKE.defaults, max_position_embeddings: 131072, sliding_window: 4096 },
  },
  qwen2: { ...QWEN_LIKE, architecture: ARCHITECTURES.qwen2 },
  qwen3: {
    ...QWEN_LIKE,
    architecture: ARCHITECTURES.qwen3,
    defaults: { ...QWEN_LIKE.defaults, head_dim: 128 },
    supported: { ...QWEN_LIKE.supported, attention_bias: [false] },
  },
  gpt2: {
    architecture: ARCHITECTURES.gpt2,
    keys: {
      layers: "n_layer",
      width: "n_embd",
      feedForwardWidth: "n_inner",
      heads: "n_head",
      contextLength: "n_positions",
      normEpsilon: "layer_norm_epsilon",
    },
    defaults: { n_positions: 1024, layer_norm_epsilon: 1e-5, tie_word_embeddings: true },
    supported: {
      activation_function: ["gelu_new", "gelu_pytorch_tanh", "gelu_fast"],
      scale_attn_weights: [true],
      scale_attn_by_inverse_layer_idx: [false],
      add_cross_attention: [false],
    },
    root: "transformer.",
    layerPrefix: "h.",
    modules: {
      token_embd: "wte",
      position_embd: "wpe",
      attn_norm: "ln_1",
      attn_qkv: "attn.c_attn",
      attn_output: "attn.c_proj",
      ffn_norm: "ln_2",
      ffn_up: "mlp.c_fc",
      ffn_down: "mlp.c_proj",
      output_norm: "ln_f",
      output: "lm_head",
    },
    transposed: true,
  },
};
