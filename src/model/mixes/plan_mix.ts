// Gives each matrix of a model the format that llama-quantize would.

import { describeMisfit, fitsRows, ggmlTypeNamed } from "../../io/gguf/ggml_types.ts";
import type { TensorInfo } from "../../io/types.ts";
import { countOf } from "../../tensors/shape.ts";
import { layerOf, OUTPUT } from "../architecture.ts";
import { ARCHITECTURE_KEY } from "../hyperparameter_keys.ts";
import type { Plan, StoredModel } from "../types.ts";
import { weightMatrices } from "../weight_matrices.ts";
import type { Mix, Place, Rules } from "./mixes.ts";

type Role = keyof Rules | "output" | "other";

type Weighting = Pick<Place, "hasImportance">;

/** What the rules ask about a model. */
interface Facts {
  isFalcon: boolean;
  is70B: boolean;
  layers: number;
  experts: number;
  groupSize: number;
}

const ROLES: readonly [RegExp, Role][] = [
  [/^(per_layer_)?token_embd\.weight$/, "embedding"],
  [/attn_(v|qkv|kv_b)\.weight/, "values"],
  [/attn_q\.weight/, "queries"],
  [/attn_k\.weight/, "keys"],
  [/attn_output\.weight/, "attentionOutput"],
  [/ffn_up/, "up"],
  [/ffn_gate/, "gate"],
  [/ffn_down/, "down"],
];

const FEED_FORWARD: readonly Role[] = ["up", "gate", "down"];

/**
 * For rows that a format's blocks do not divide. Every other format falls back to iq4_nl, which has
 * the size of llama-quantize's choice: q4_0 for those that are no iq.
 */
const FALLBACKS: Readonly<Record<string, string>> = { q4_k: "q5_0", q5_k: "q5_1", q6_k: "q8_0" };

/** The layers by which llama.cpp knows a 70B model, in the architectures that have one. */
const LAYERS_OF_70B: Readonly<Record<string, number>> = {
  llama: 80,
  deci: 80,
  olmo: 80,
  qwen2: 80,
  qwen2vl: 80,
  jais2: 68,
};

/** The plan of a mix. Some rules differ where columns are weighted. */
export function planMix(model: StoredModel, mix: Mix, weighting: Weighting): Plan {
  const wanted = [...wantedFormats(model, mix, weighting)];
  return new Map(wanted.map(([name, format]) => [name, fitted(format, model.tensors.get(name)!)]));
}

/** For each tensor that falls back in {@link planMix}, why it does. */
export function fallbackNotes(
  model: StoredModel,
  mix: Mix,
  weighting: Weighting,
): Map<string, string> {
  return new Map([...wantedFormats(model, mix, weighting)].flatMap(([name, format]) => {
    const [type, { shape }] = [ggmlTypeNamed(format)!, model.tensors.get(name)!];
    return fitsRows(type, shape) ? [] : [[name, describeMisfit(type, shape)]];
  }));
}

function wantedFormats(model: StoredModel, mix: Mix, { hasImportance }: Weighting): Plan {
  const matrices = weightMatrices("gguf", [...model.tensors.values()]).sort(inLlamaOrder);
  if (ggmlTypeNamed(mix.base)!.blockSize === 1) {
    return new Map(matrices.map(({ name }) => [name, mix.base]));
  }
  if (mix.keeps) return keptFormats(model.source, matrices, mix);
  const facts = factsOf(model.metadata);
  const isTied = !model.tensors.has(OUTPUT);
  const plan = new Map<string, string>();
  for (const [role, peers] of Map.groupBy(matrices, ({ name }) => roleOf(name, isTied))) {
    const byLayer = FEED_FORWARD.includes(role);
    const { layers, groupSize, experts } = facts;
    peers.forEach((matrix, ordinal) => {
      // With experts, a layer may have several matrices of one role.
      const index = byLayer && experts > 1 ? layerOf(matrix.name) ?? ordinal : ordinal;
      const count = byLayer ? layers : peers.length;
      const place = { index, count, ordinal, groupSize, experts, hasImportance };
      plan.set(matrix.name, formatOf(matrix, role, place, mix, facts));
    });
  }
  return plan;
}

/** llama.cpp applies a global scale only in the matrices of a layer. */
function keptFormats(source: string, matrices: TensorInfo[], { keeps, base }: Mix): Plan {
  const isKept = ({ name, type }: TensorInfo): boolean =>
    type.endsWith(`:${keeps}`) && layerOf(name) !== undefined;
  if (!matrices.some(isKept)) {
    throw new RangeError(
      `Cannot convert "${source}": the mix ${keeps} is for a checkpoint that is in ${keeps} already`,
    );
  }
  return new Map(matrices.map((matrix) => [matrix.name, isKept(matrix) ? keeps! : base]));
}

function formatOf({ shape }: TensorInfo, role: Role, place: Place, mix: Mix, facts: Facts): string {
  if (role === "output") {
    const isOdd = facts.isFalcon || !fitsRows(ggmlTypeNamed(mix.base)!, shape);
    return mix.base === "q8_0" || isOdd ? "q8_0" : mix.output ?? "q6_k";
  }
  if (mix.experts) return countOf(shape.slice(0, -2)) > 1 ? mix.experts : mix.base;
  if (!mix.isFrugal && facts.experts === 8 && (role === "keys" || role === "values")) return "q8_0";
  if (role === "other") return mix.base;

  const exceptions = facts.isFalcon ? mix.falcon : facts.experts === 8 ? mix.eightExperts : {};
  const rule = exceptions?.[role] ?? mix[role];
  const format = (typeof rule === "function" ? rule(place) : rule) || mix.base;
  const isRaised = role === "values" && facts.is70B && !mix.isFrugal;
  return isRaised && ["q3_k", "q4_k"].includes(format) ? "q5_k" : format;
}

function fitted(format: string, { shape }: TensorInfo): string {
  const choices = [format, FALLBACKS[format] ?? "iq4_nl"];
  return choices.find((each) => fitsRows(ggmlTypeNamed(each)!, shape)) ?? "f16";
}

function roleOf(name: string, isTied: boolean): Role {
  const role = ROLES.find(([pattern]) => pattern.test(name))?.[1] ?? "other";
  return name === OUTPUT || isTied && role === "embedding" ? "output" : role;
}

function inLlamaOrder({ name: a }: TensorInfo, { name: b }: TensorInfo): number {
  return (layerOf(a) ?? -1) - (layerOf(b) ?? -1) || (a < b ? -1 : 1);
}

function factsOf(metadata: StoredModel["metadata"]): Facts {
  const name = String(metadata[ARCHITECTURE_KEY]);
  // Where a number differs from layer to layer, llama.cpp goes by the first.
  const number = (key: string, fallback = 0): number =>
    Number([metadata[`${name}.${key}`]].flat()[0] ?? fallback);
  const [layers, heads] = [number("block_count"), number("attention.head_count")];
  const kvHeads = number("attention.head_count_kv", heads);
  const isLlama65B = name === "llama" && kvHeads === heads;
  return {
    isFalcon: name === "falcon",
    is70B: layers === LAYERS_OF_70B[name] && !isLlama65B,
    layers,
    experts: number("expert_count"),
    groupSize: kvHeads === 0 ? 0 : Math.floor(heads / kvHeads),
  };
}
