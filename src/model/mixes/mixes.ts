// llama-quantize's mixes: a base format, and the tensors that get more bits.

/** Where a matrix stands, in what kind of model. */
export interface Place {
  /** Its number among the `count` matrices of its role. */
  index: number;
  count: number;
  /** How many matrices of its role come before it. With experts, `index` may be its layer instead. */
  ordinal: number;
  /** Query heads for each key and value head. */
  groupSize: number;
  experts: number;
  /** Whether the columns are weighted, by an imatrix or by calibration. */
  hasImportance: boolean;
}

/** A format, or a function that gives one for some places and leaves the rest to the base. */
export type Rule = string | ((place: Place) => string | false);

/** The rules for the matrices that mixes single out. */
export interface Rules {
  /** An embedding that is not the output layer too. */
  embedding?: Rule;
  /** `attn_v`, and the fused matrices that hold it. */
  values?: Rule;
  queries?: Rule;
  keys?: Rule;
  attentionOutput?: Rule;
  gate?: Rule;
  up?: Rule;
  down?: Rule;
}

/** One mix. */
export interface Mix extends Rules {
  /** GGUF's `general.file_type`. */
  fileType: number;
  /** The format of every matrix that no rule speaks of. */
  base: string;
  /** The format of the output layer. Default q6_k. */
  output?: string;
  /** Whether it goes without the finer attention that a 70B model or one of eight experts gets. */
  isFrugal?: boolean;
  /** The format of stacked experts. */
  experts?: string;
  /** The format of those layers of a quantized checkpoint that have it already. */
  keeps?: string;
  /** The rules that differ in Falcon. */
  falcon?: Rules;
  /** The rules that differ in a model of eight experts. */
  eightExperts?: Rules;
}

const inFirst = (parts: number, { index, count }: Place): boolean =>
  index < Math.floor(count / parts);

/** The first and the last eighth, and every third between: about half of all. */
const isFavoured = (place: Place): boolean =>
  inFirst(8, place) || place.index >= Math.floor(7 * place.count / 8) ||
  (place.index - Math.floor(place.count / 8)) % 3 === 2;

const favouredInQ6: Rule = (place) => isFavoured(place) && "q6_k";
const eightExperts: Rules = { attentionOutput: "q5_k" };

const NON_LINEAR = {
  values: ({ groupSize }) => groupSize >= 4 && "q5_k",
  down: (place) => !place.hasImportance && inFirst(8, place) && "q5_k",
  eightExperts,
} satisfies Partial<Mix>;

/** The mixes of under three bits. `finer` is for the matrices that they spare. */
function belowThreeBits(fileType: number, base: string, finer: string): Mix {
  return {
    fileType,
    base,
    isFrugal: true,
    output: "q5_k",
    embedding: finer,
    values: ({ groupSize, experts }) => groupSize >= 4 || experts >= 4 ? "q4_k" : finer,
    down: (place) => inFirst(8, { ...place, index: place.ordinal }) && finer,
    eightExperts: { ...eightExperts, keys: "q4_k" },
  };
}

const groupedInQ4: Rule = ({ groupSize }) => groupSize >= 4 && "q4_k";
const middleInXxs: Rule = (place) =>
  !inFirst(8, place) && place.index < Math.floor(7 * place.count / 8) && "iq3_xxs";

const MIXES = {
  iq1_s: { ...belowThreeBits(24, "iq1_s", "q2_k"), attentionOutput: "iq2_xxs" },
  iq1_m: { ...belowThreeBits(31, "iq1_m", "q2_k"), attentionOutput: "iq2_xxs" },
  iq2_xxs: belowThreeBits(19, "iq2_xxs", "q2_k"),
  iq2_xs: belowThreeBits(20, "iq2_xs", "q2_k"),
  iq2_s: { ...belowThreeBits(28, "iq2_xs", "iq3_s"), attentionOutput: "iq3_s" },
  iq2_m: { ...belowThreeBits(29, "iq2_s", "iq3_s"), attentionOutput: "iq3_s" },
  q2_k_s: {
    fileType: 21,
    base: "q2_k",
    values: groupedInQ4,
    down: (place) => inFirst(8, place) && "q4_k",
  },
  q2_k: {
    fileType: 10,
    base: "q2_k",
    values: ({ groupSize }) => groupSize >= 4 ? "q4_k" : "q3_k",
    attentionOutput: "q3_k",
    down: "q3_k",
    falcon: { attentionOutput: "q2_k" },
    eightExperts,
  },
  iq3_xxs: {
    fileType: 23,
    base: "iq3_xxs",
    output: "q5_k",
    embedding: "iq3_s",
    queries: "iq2_s",
    keys: "iq2_s",
    values: ({ groupSize, hasImportance }) => groupSize >= 4 ? "q4_k" : !hasImportance && "iq3_s",
    attentionOutput: "iq3_s",
    down: (place) => !place.hasImportance && (inFirst(8, place) ? "q4_k" : "q3_k"),
    falcon: { attentionOutput: "iq3_xxs" },
    eightExperts,
  },
  iq3_xs: {
    fileType: 22,
    base: "iq3_s",
    queries: "iq3_xxs",
    keys: "iq3_xxs",
    values: groupedInQ4,
    gate: middleInXxs,
    up: middleInXxs,
    eightExperts,
  },
  iq3_s: { fileType: 26, base: "iq3_s", values: groupedInQ4, eightExperts },
  iq3_m: {
    fileType: 27,
    base: "iq3_s",
    values: "q4_k",
    attentionOutput: "q4_k",
    down: (place) => inFirst(8, place) && "q4_k",
    falcon: { attentionOutput: "iq3_s" },
    eightExperts: { ...eightExperts, down: (place) => isFavoured(place) && "q4_k" },
  },
  q3_k_s: { fileType: 11, base: "q3_k", eightExperts },
  q3_k_m: {
    fileType: 12,
    base: "q3_k",
    values: ({ index }) => index < 2 ? "q5_k" : "q4_k",
    attentionOutput: "q4_k",
    down: (place) => inFirst(16, place) ? "q5_k" : "q4_k",
    falcon: {
      attentionOutput: "q3_k",
      down: (place) => inFirst(16, place) ? "q5_k" : isFavoured(place) && "q4_k",
    },
    eightExperts,
  },
  q3_k_l: {
    fileType: 13,
    base: "q3_k",
    values: "q5_k",
    attentionOutput: "q5_k",
    down: "q5_k",
    falcon: { attentionOutput: "q4_k", down: "q4_k" },
    eightExperts: { attentionOutput: "q3_k" },
  },
  iq4_xs: { fileType: 30, base: "iq4_xs", ...NON_LINEAR },
  iq4_nl: { fileType: 25, base: "iq4_nl", ...NON_LINEAR },
  q4_0: {
    fileType: 2,
    base: "q4_0",
    down: (place) => place.hasImportance && inFirst(8, place) && "q4_1",
  },
  q4_k_s: {
    fileType: 14,
    base: "q4_k",
    values: ({ index }) => index < 4 && "q5_k",
    down: (place) => inFirst(8, place) && "q5_k",
    falcon: { down: "q4_k" },
    eightExperts,
  },
  q4_k_m: {
    fileType: 15,
    base: "q4_k",
    values: favouredInQ6,
    down: favouredInQ6,
    falcon: { down: (place) => inFirst(16, place) ? "q6_k" : isFavoured(place) && "q5_k" },
    eightExperts,
  },
  q4_1: { fileType: 3, base: "q4_1" },
  q5_0: {
    fileType: 8,
    base: "q5_0",
    down: (place) => place.hasImportance && inFirst(8, place) && "q5_1",
  },
  q5_k_s: { fileType: 16, base: "q5_k" },
  q5_k_m: { fileType: 17, base: "q5_k", values: favouredInQ6, down: favouredInQ6 },
  q5_1: { fileType: 9, base: "q5_1" },
  q6_k: { fileType: 18, base: "q6_k" },
  q8_0: { fileType: 7, base: "q8_0" },
  f16: { fileType: 1, base: "f16" },
  bf16: { fileType: 32, base: "bf16" },
  f32: { fileType: 0, base: "f32" },
  q1_0: { fileType: 40, base: "q1_0" },
  q2_0: { fileType: 41, base: "q2_0", embedding: "q4_k" },
  tq1_0: { fileType: 36, base: "tq1_0", embedding: "q4_k" },
  tq2_0: { fileType: 37, base: "tq2_0", embedding: "q4_k" },
  mxfp4_moe: { fileType: 38, base: "q8_0", experts: "mxfp4" },
  nvfp4: { fileType: 39, base: "q8_0", keeps: "nvfp4" }, // llama-quantize has none.
} satisfies Record<string, Mix>;

/**
 * The mixes that `convertModel` makes, by llama-quantize's names. As there, `q3_k`, `q4_k` and
 * `q5_k` are short for the mixes that end in `_m`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { mixNames } from "@fewbits/fewbits/model";
 *
 * assert(mixNames.includes("q4_k_m"));
 * ```
 */
export const mixNames: readonly string[] = Object.keys(MIXES);

/** The short names. */
export const MIX_ALIASES: Readonly<Record<string, string>> = {
  q3_k: "q3_k_m",
  q4_k: "q4_k_m",
  q5_k: "q5_k_m",
};

/** The mix of this name, in any case. */
export function mixNamed(name: string): Mix {
  const full = MIX_ALIASES[String(name).toLowerCase()] ?? String(name).toLowerCase();
  if (mixNames.includes(full)) return MIXES[full as keyof typeof MIXES];
  throw new RangeError(
    `Cannot quantize: fewbits has no mix "${name}". Choose from ${mixNames.join(", ")}`,
  );
}
