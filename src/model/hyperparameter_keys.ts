// An architecture and its hyperparameters as GGUF's keys, and back.

import { unsupported } from "../io/errors.ts";
import type { TypedValue } from "../io/gguf/values.ts";
import { type Architecture, ARCHITECTURES, type Hyperparameters } from "./architecture.ts";
import type { Settings } from "../io/settings.ts";

/** The key that names the architecture, which the other keys then start with. */
export const ARCHITECTURE_KEY = "general.architecture";

const EPSILON_KEYS = {
  rms: "attention.layer_norm_rms_epsilon",
  layer: "attention.layer_norm_epsilon",
};

/** The keys of a model. llama.cpp slides no window in these architectures, so one ends the context. */
export function hyperparameterKeys(
  { name, norm, positions }: Architecture,
  sizes: Hyperparameters,
): Record<string, TypedValue> {
  const [count, real] = (["u32", "f32"] as const).map((type) => (value: number) => ({
    type,
    value,
  }));
  const keys: Record<string, TypedValue> = {
    "block_count": count(sizes.layers),
    "context_length": count(sizes.slidingWindow ?? sizes.contextLength),
    "embedding_length": count(sizes.width),
    "feed_forward_length": count(sizes.feedForwardWidth),
    "vocab_size": count(sizes.vocabularySize),
    "attention.head_count": count(sizes.heads),
    "attention.head_count_kv": count(sizes.kvHeads),
    "attention.key_length": count(sizes.headSize),
    "attention.value_length": count(sizes.headSize),
    [EPSILON_KEYS[norm]]: real(sizes.normEpsilon),
    ...positions !== "learned" && {
      "rope.dimension_count": count(sizes.headSize),
      "rope.freq_base": real(sizes.ropeBase),
    },
    ...sizes.ropeScale !== 1 && {
      "rope.scaling.type": { type: "string", value: "linear" },
      "rope.scaling.factor": real(sizes.ropeScale),
    },
  };
  return {
    [ARCHITECTURE_KEY]: { type: "string", value: name },
    ...Object.fromEntries(Object.entries(keys).map(([key, value]) => [`${name}.${key}`, value])),
  };
}

/** The architecture that a GGUF's metadata names, if it is one that fewbits runs. */
export function architectureIn({ source, values }: Settings): Architecture {
  const name = String(values[ARCHITECTURE_KEY]);
  if (Object.hasOwn(ARCHITECTURES, name)) return ARCHITECTURES[name as Architecture["name"]];
  const known = Object.keys(ARCHITECTURES).join(", ");
  throw unsupported(source, `its architecture is ${name}, and fewbits runs only ${known}`);
}

/** The hyperparameters in a GGUF's metadata, as llama.cpp takes them. */
export function hyperparametersIn(
  metadata: Settings,
  { name, norm }: Architecture,
  vocabularySize: number,
): Hyperparameters {
  const value = (key: string): unknown => metadata.values[`${name}.${key}`];
  const count = (key: string, fallback?: number) => metadata.count(`${name}.${key}`, fallback);
  const real = (key: string, fallback?: number) => metadata.positive(`${name}.${key}`, fallback);
  const [width, heads] = [count("embedding_length"), count("attention.head_count")];
  const headSize = count("attention.key_length", Math.floor(width / heads));
  const supported: Record<string, unknown[]> = {
    "expert_count": [0],
    "attention.causal": [true],
    "attention.value_length": [headSize],
    "rope.dimension_count": [headSize],
    "rope.scaling.type": ["none", "linear"],
  };
  for (const [key, allowed] of Object.entries(supported)) {
    if (allowed.includes(value(key) ?? allowed[0])) continue;
    throw unsupported(
      metadata.source,
      `fewbits cannot run a model whose "${name}.${key}" is ${value(key)}`,
    );
  }
  const scale = value("rope.scaling.factor") ?? value("rope.scale_linear");
  return {
    layers: count("block_count"),
    width,
    feedForwardWidth: count("feed_forward_length"),
    heads,
    kvHeads: count("attention.head_count_kv", heads),
    headSize,
    contextLength: count("context_length"),
    vocabularySize,
    normEpsilon: real(EPSILON_KEYS[norm]),
    ropeBase: real("rope.freq_base", 10_000),
    ropeScale: value("rope.scaling.type") === "none" ? 1 : Number(scale) || 1,
  };
}
