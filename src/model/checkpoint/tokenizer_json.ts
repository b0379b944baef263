// Reads tokenizer.json, the file of Hugging Face's tokenizers library, in its two kinds of BPE.

import { damaged, unsupported } from "../../io/errors.ts";
import { DIGIT_PATTERN, GPT2_PATTERN, PRE_TOKENIZERS } from "../tokenizer/pre_tokenizers.ts";
import { SPACE } from "../tokenizer/sentencepiece.ts";
import { type Pieces, TOKEN_TYPES } from "../tokenizer/vocabulary.ts";

/** A normalizer, a pre-tokenizer or a post-processor. */
interface Step {
  type: string;
  [setting: string]: unknown;
}

/** A token that is matched whole, outside the merges. */
export interface AddedToken {
  id: number;
  content: string;
  special?: boolean;
}

/** The parts of tokenizer.json that matter here. */
export interface TokenizerJson {
  model: {
    type?: string;
    vocab: Record<string, number>;
    merges: (string | string[])[];
    unk_token?: string | null;
  };
  added_tokens?: AddedToken[];
  normalizer?: Step | null;
  pre_tokenizer?: Step | null;
  post_processor?: Step | null;
}

/** The score of a token that no merge makes. */
export const LAST_SCORE = -1e9;

/** Whether the file works on bytes, as GPT-2 does, and not on characters, as SentencePiece does. */
export function isByteLevel(json: TokenizerJson): boolean {
  return stepsOf(json.pre_tokenizer).some(({ type }) => type === "ByteLevel");
}

/** The tokens and merges, without the added tokens. An id that is not used leaves a hole. */
export function piecesOf(source: string, json: TokenizerJson): Pieces {
  const { type = "BPE", vocab, merges } = json.model ?? {};
  if (type !== "BPE") throw unsupported(source, `its tokenizer is ${type}, and not BPE`);
  if (!vocab || !Array.isArray(merges)) {
    throw damaged(source, "its tokenizer.json has no vocabulary and merges");
  }
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(vocab)) tokens[id] = token;
  const pairs = merges.map((merge) => typeof merge === "string" ? merge.split(" ") : merge);
  return isByteLevel(json)
    ? byteLevelPieces(source, json, tokens, pairs)
    : sentencePieces(source, json, tokens, pairs);
}

/** The tokens that the post-processor puts before and after a text. */
export function framingOf(json: TokenizerJson): { first?: string; last?: string } {
  const template = stepsOf(json.post_processor).find(({ type }) => type === "TemplateProcessing");
  const items = (template?.single ?? []) as { SpecialToken?: { id: string } }[];
  return { first: items.at(0)?.SpecialToken?.id, last: items.at(-1)?.SpecialToken?.id };
}

function byteLevelPieces(
  source: string,
  json: TokenizerJson,
  tokens: string[],
  pairs: string[][],
): Pieces {
  // llama.cpp normalizes nothing. NFC, which Qwen asks for, leaves almost all text as it is.
  const normalizer = stepsOf(json.normalizer).find(({ type }) => type !== "NFC");
  if (normalizer) throw unknownSteps(source, [normalizer]);
  const steps = stepsOf(json.pre_tokenizer);
  const wanted = JSON.stringify(steps.flatMap(patternsOf));
  const known = PRE_TOKENIZERS.find(({ patterns }) => JSON.stringify(patterns) === wanted);
  if (!known) throw unknownSteps(source, steps);
  return {
    model: "gpt2",
    pre: known.names[0],
    tokens,
    types: tokens.map(() => TOKEN_TYPES.normal),
    merges: pairs.map((pair) => pair.join(" ")),
  };
}

/** The patterns that a step splits by, with `null` for anything else that it does. */
function patternsOf(step: Step): (string | null)[] {
  if (step.type === "ByteLevel" && !step.add_prefix_space) {
    return step.use_regex === false ? [] : [GPT2_PATTERN];
  }
  if (step.type === "Digits" && step.individual_digits) return [DIGIT_PATTERN];
  const keepsMatches = step.behavior === "Isolated" || step.behavior === "Removed" && step.invert;
  if (step.type === "Split" && keepsMatches) return [(step.pattern as { Regex: string }).Regex];
  return [null];
}

function sentencePieces(
  source: string,
  json: TokenizerJson,
  tokens: string[],
  pairs: string[][],
): Pieces {
  const steps = [...stepsOf(json.normalizer), ...stepsOf(json.pre_tokenizer)];
  const marksSpaces = (step: Step): boolean =>
    [step.content, step.replacement, step.prepend].includes(SPACE);
  if (steps.length === 0 || !steps.every(marksSpaces)) throw unknownSteps(source, steps);
  // A token's score is minus the rank of the first merge that makes it.
  const scores = new Map(pairs.map((pair, rank) => [pair.join(""), -rank] as const).reverse());
  const typeOf = (token: string): number => {
    if (token === json.model.unk_token) return TOKEN_TYPES.unknown;
    return /^<0x[\dA-F]{2}>$/.test(token) ? TOKEN_TYPES.byte : TOKEN_TYPES.normal;
  };
  return {
    model: "llama",
    tokens,
    types: tokens.map(typeOf),
    scores: tokens.map((token) => scores.get(token) ?? LAST_SCORE),
    addSpacePrefix: steps.some((step) =>
      step.type === "Prepend" ||
      step.type === "Metaspace" && step.prepend_scheme !== "never" &&
        step.add_prefix_space !== false
    ),
  };
}

function stepsOf(step: Step | null | undefined): Step[] {
  if (step?.type !== "Sequence") return step ? [step] : [];
  return ((step.normalizers ?? step.pretokenizers ?? step.processors) as Step[]).flatMap(stepsOf);
}

function unknownSteps(source: string, steps: Step[]): Error {
  return unsupported(
    source,
    "its tokenizer prepares text in a way for which fewbits knows no match in llama.cpp: " +
      JSON.stringify(steps).replace(/(?<=.{300}).+/, "…"),
  );
}
