// What tells one family of models from another. Conversion and the forward pass both read this.

/** How a decoder-only transformer is put together. */
export interface Architecture {
  /** Its name in GGUF, where Mistral counts as `"llama"`. */
  name: "llama" | "qwen2" | "qwen3" | "gpt2";
  /** RMS norm, or layer norm, which also takes off the mean. */
  norm: "rms" | "layer";
  /** RoPE on values 2j and 2j + 1 of a head, RoPE on j and j + half, or a table of positions. */
  positions: "ropePairs" | "ropeHalves" | "learned";
  /** The activation of the feed-forward network. GELU is in its tanh form. */
  activation: "silu" | "gelu";
  /** Whether the activation of `ffn_gate` multiplies `ffn_up`. If not, `ffn_up` is activated. */
  gated: boolean;
  /** Whether one matrix, `attn_qkv`, holds the rows of q, k and v in turn. */
  fusedQkv: boolean;
  /** Whether each head of q and k has an RMS norm before RoPE. */
  qkNorm: boolean;
  /** The modules that always have a bias. Wherever a model has a bias, it applies. */
  biases: readonly string[];
}

/** The sizes and constants of one model. */
export interface Hyperparameters {
  /** The number of layers. */
  layers: number;
  /** The width of the residual stream. */
  width: number;
  /** The width inside the feed-forward network. */
  feedForwardWidth: number;
  /** The number of query heads. */
  heads: number;
  /** The number of key and value heads, which divides `heads`. */
  kvHeads: number;
  /** The values in one head. */
  headSize: number;
  /** The most tokens that the model was made to see at once. */
  contextLength: number;
  /** The rows of the embedding, padding included. */
  vocabularySize: number;
  /** What a norm adds to the mean square. */
  normEpsilon: number;
  /** RoPE's base. */
  ropeBase: number;
  /** What positions are divided by before RoPE. */
  ropeScale: number;
  /** If present, a token attends to only this many, itself included. */
  slidingWindow?: number;
}

const LLAMA: Architecture = {
  name: "llama",
  norm: "rms",
  positions: "ropePairs",
  activation: "silu",
  gated: true,
  fusedQkv: false,
  qkNorm: false,
  biases: [],
};

/** Every architecture that fewbits converts and runs. */
export const ARCHITECTURES: Readonly<Record<Architecture["name"], Architecture>> = {
  llama: LLAMA,
  qwen2: {
    ...LLAMA,
    name: "qwen2",
    positions: "ropeHalves",
    biases: ["attn_q", "attn_k", "attn_v"],
  },
  qwen3: { ...LLAMA, name: "qwen3", positions: "ropeHalves", qkNorm: true },
  gpt2: {
    name: "gpt2",
    norm: "layer",
    positions: "learned",
    activation: "gelu",
    gated: false,
    fusedQkv: true,
    qkNorm: false,
    biases: [
      ...["attn_norm", "attn_qkv", "attn_output"],
      ...["ffn_norm", "ffn_up", "ffn_down", "output_norm"],
    ],
  },
};

/** The embedding, which is the output layer too in a model that has no {@link OUTPUT}. */
export const EMBEDDING = "token_embd.weight";

/** The output layer. */
export const OUTPUT = "output.weight";

/** Shapes by tensor name. A matrix is `[outputs, inputs]`. */
export type Shapes = Map<string, readonly number[]>;

/**
 * The tensors of a model, under GGUF's names and in the order of use. `has` tells whether this one
 * has a tensor that the architecture leaves open: a bias, or an output layer of its own.
 */
export function tensorShapes(
  architecture: Architecture,
  sizes: Hyperparameters,
  has: (name: string) => boolean,
): Shapes {
  const { width, vocabularySize, contextLength, layers } = sizes;
  const shapes: Shapes = new Map([[EMBEDDING, [vocabularySize, width]]]);
  const add = (prefix: string, module: string, shape: number[]): void => {
    const bias = `${prefix}${module}.bias`;
    shapes.set(`${prefix}${module}.weight`, shape);
    if (architecture.biases.includes(module) || has(bias)) shapes.set(bias, [shape[0]]);
  };
  if (architecture.positions === "learned") {
    shapes.set("position_embd.weight", [contextLength, width]);
  }
  const modules = Object.entries(layerShapes(architecture, sizes));
  for (let layer = 0; layer < layers; layer++) {
    for (const [module, shape] of modules) add(`blk.${layer}.`, module, shape);
  }
  add("", "output_norm", [width]);
  if (has(OUTPUT)) shapes.set(OUTPUT, [vocabularySize, width]);
  return shapes;
}

function layerShapes(
  { fusedQkv, qkNorm, gated }: Architecture,
  { width, feedForwardWidth, heads, kvHeads, headSize }: Hyperparameters,
): Record<string, number[]> {
  const [queries, keys] = [heads * headSize, kvHeads * headSize];
  return {
    attn_norm: [width],
    ...fusedQkv
      ? { attn_qkv: [queries + 2 * keys, width] }
      : { attn_q: [queries, width], attn_k: [keys, width], attn_v: [keys, width] },
    ...qkNorm && { attn_q_norm: [headSize], attn_k_norm: [headSize] },
    attn_output: [width, queries],
    ffn_norm: [width],
    ...gated && { ffn_gate: [feedForwardWidth, width] },
    ffn_up: [feedForwardWidth, width],
    ffn_down: [width, feedForwardWidth],
  };
}

/** A tensor's module: `attn_q` for `blk.3.attn_q.weight`. */
export function moduleOf(name: string): string {
  return name.replace(/^blk\.\d+\.|\.(weight|bias)$/g, "");
}

/** The layer that a tensor belongs to, if any. */
export function layerOf(name: string): number | undefined {
  const digits = /^blk\.(\d+)\./.exec(name)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
