// Reads config.json, and refuses by name whatever a GGUF would lose of it.

import { unsupported } from "../../io/errors.ts";
import type { Hyperparameters } from "../architecture.ts";
import type { Llama3Scaling } from "../rope.ts";
import { Settings } from "../../io/settings.ts";
import { FAMILIES, type Family } from "./families.ts";

/** What config.json says of a model. */
export interface Config {
  family: Family;
  hyperparameters: Hyperparameters;
  llama3Scaling?: Llama3Scaling;
  /** The modules that have a bias, besides the architecture's. */
  biases: readonly string[];
  /** Whether the embedding is the output layer too, if the config says. */
  tied?: boolean;
}

type Json = Readonly<Record<string, unknown>>;

const ORIGIN = "its config.json";

/** Interprets the content of a config.json. */
export function parseConfig(source: string, json: Json): Config {
  const family = familyOf(source, json);
  // transformers 5 gathers under "rope_parameters" what 4 had in "rope_scaling" and beside it.
  const rope = (json.rope_scaling ?? json.rope_parameters ?? {}) as Json;
  const values = { ...family.defaults, ...json, ...json.rope_parameters as Json, ...rope };
  const settings = new Settings(source, ORIGIN, values);
  assertSupported(settings, family);

  const ropeTypes = [
    "default",
    "linear",
    ...family.architecture.name === "llama" ? ["llama3"] : [],
  ];
  const ropeType = String(rope.rope_type ?? rope.type ?? "default");
  if (!ropeTypes.includes(ropeType)) throw lost(source, `the RoPE scaling "${ropeType}"`);
  return {
    family,
    hyperparameters: {
      ...sizesOf(settings, family),
      ropeBase: settings.positive("rope_theta", 10_000),
      ropeScale: ropeType === "linear" ? settings.positive("factor") : 1,
    },
    llama3Scaling: ropeType === "llama3" ? llama3ScalingOf(settings) : undefined,
    biases: Object.entries(family.biasKeys ?? {}).flatMap(([key, some]) => json[key] ? some : []),
    tied: (settings.values.tie_word_embeddings ?? undefined) as boolean | undefined,
  };
}

function familyOf(source: string, json: Json): Family {
  const [className] = [json.architectures ?? []].flat().map(String);
  const classType = className?.replace(/(ForCausalLM|LMHeadModel|Model)$/, "").toLowerCase();
  const type = String(json.model_type ?? classType ?? "unnamed");
  if ([type, classType ?? type].every((each) => Object.hasOwn(FAMILIES, each))) {
    return FAMILIES[type];
  }
  throw unsupported(
    source,
    `its architecture is ${type}${className ? ` (${className})` : ""}, and fewbits converts ` +
      `only ${Object.keys(FAMILIES).join(", ")}. Start from a GGUF of it, which ` +
      "llama.cpp's convert_hf_to_gguf.py makes",
  );
}

function assertSupported({ source, values }: Settings, family: Family): void {
  for (const [key, allowed] of Object.entries(family.supported)) {
    const value = values[key] ?? allowed[0];
    if (!allowed.includes(value)) throw lost(source, `"${key}": ${JSON.stringify(value)}`);
  }
}

function sizesOf(
  settings: Settings,
  family: Family,
): Omit<Hyperparameters, "ropeBase" | "ropeScale"> {
  const { keys, architecture } = family;
  const [layers, width, heads] = [keys.layers, keys.width, keys.heads].map((key) =>
    settings.count(key)
  );
  const contextLength = settings.count(keys.contextLength);
  const window = slidingWindowOf(settings, family, layers);
  return {
    layers,
    width,
    heads,
    contextLength,
    feedForwardWidth: settings.count(
      keys.feedForwardWidth,
      architecture.gated ? undefined : 4 * width,
    ),
    kvHeads: settings.count("num_key_value_heads", heads),
    headSize: settings.count("head_dim", Math.floor(width / heads)),
    vocabularySize: settings.count("vocab_size"),
    normEpsilon: settings.positive(keys.normEpsilon),
    ...window < contextLength && { slidingWindow: window },
  };
}

/** Mistral's window holds in every layer. Qwen's is off unless asked for, and spares early layers. */
function slidingWindowOf(settings: Settings, { defaults }: Family, layers: number): number {
  const { source, values } = settings;
  if (!values.sliding_window) return Infinity;
  if ("sliding_window" in defaults) return settings.count("sliding_window");
  const slides = Array.isArray(values.layer_types)
    ? values.layer_types.includes("sliding_attention")
    : Number(values.max_window_layers) < layers;
  if (values.use_sliding_window && slides) throw lost(source, '"use_sliding_window": true');
  return Infinity;
}

function llama3ScalingOf(settings: Settings): Llama3Scaling {
  return {
    factor: settings.positive("factor", 8),
    lowTurns: settings.positive("low_freq_factor", 1),
    highTurns: settings.positive("high_freq_factor", 4),
    originalContext: settings.count("original_max_position_embeddings", 8192),
  };
}

function lost(source: string, feature: string): Error {
  return unsupported(source, `${ORIGIN} has ${feature}, which fewbits cannot convert`);
}
