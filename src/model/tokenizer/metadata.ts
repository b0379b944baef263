// A vocabulary as GGUF's keys, and back.

import { unsupported } from "../../io/errors.ts";
import type { TypedValue } from "../../io/gguf/values.ts";
import type { Settings } from "../../io/settings.ts";
import { preTokenizerNamed } from "./pre_tokenizers.ts";
import { type Pieces, ROLES, TOKEN_TYPES, type Vocabulary } from "./vocabulary.ts";

const PREFIX = "tokenizer.ggml.";

/** The special tokens that llama.cpp assumes where a file names none. */
const DEFAULT_IDS = { llama: { unknown: 0, bos: 1, eos: 2 }, gpt2: { bos: 11, eos: 11 } };

/** The keys of a vocabulary. */
export function vocabularyKeys(vocabulary: Vocabulary): Record<string, TypedValue> {
  const keys: Record<string, TypedValue> = {
    model: { type: "string", value: vocabulary.model },
    pre: { type: "string", value: vocabulary.model === "gpt2" ? vocabulary.pre : "default" },
    tokens: { type: "string", value: vocabulary.tokens },
    token_type: { type: "i32", value: vocabulary.types },
    ...vocabulary.model === "gpt2" ? { merges: { type: "string", value: vocabulary.merges } } : {
      scores: { type: "f32", value: vocabulary.scores },
      add_space_prefix: { type: "bool", value: vocabulary.addSpacePrefix },
    },
    add_bos_token: { type: "bool", value: vocabulary.addBos },
    add_eos_token: { type: "bool", value: vocabulary.addEos },
  };
  for (const [role, value] of Object.entries(vocabulary.ids)) {
    if (value !== undefined) keys[`${role}_token_id`] = { type: "u32", value };
  }
  return Object.fromEntries(Object.entries(keys).map(([key, value]) => [PREFIX + key, value]));
}

/** The keys of chat templates, given by name. */
export function chatTemplateKeys(
  templates: ReadonlyMap<string, string>,
): Record<string, TypedValue> {
  const keys: Record<string, TypedValue> = {};
  const names = [];
  for (const [given, value] of templates) {
    const name = given.replace(/[^a-z\d]/gi, "_");
    if (name !== "default") names.push(name);
    keys[`tokenizer.chat_template${name === "default" ? "" : `.${name}`}`] = {
      type: "string",
      value,
    };
  }
  if (names.length > 0) keys["tokenizer.chat_templates"] = { type: "string", value: names };
  return keys;
}

/** The vocabulary in a GGUF's metadata, with llama.cpp's defaults for what it leaves out. */
export function vocabularyIn(metadata: Settings): Vocabulary {
  const pieces = piecesIn(metadata);
  const value = (key: string): unknown => metadata.values[PREFIX + key];
  const stated = ROLES.filter((role) => Number(value(`${role}_token_id`)) in pieces.tokens)
    .map((role) => [role, Number(value(`${role}_token_id`))]);
  const addsBos = pieces.model === "llama" || preTokenizerNamed(pieces.pre)?.addBos;
  return {
    ...pieces,
    ids: { ...DEFAULT_IDS[pieces.model], ...Object.fromEntries(stated) },
    addBos: Boolean(value("add_bos_token") ?? addsBos),
    addEos: Boolean(value("add_eos_token")),
  };
}

function piecesIn(metadata: Settings): Pieces {
  const value = (key: string): unknown => metadata.values[PREFIX + key];
  const model = value("model");
  if (model !== "gpt2" && model !== "llama") {
    const found = model === undefined ? "it has no tokenizer" : `its tokenizer is "${model}"`;
    throw unsupported(
      metadata.source,
      `${found}, and fewbits needs byte-level BPE or SentencePiece`,
    );
  }
  const tokens = metadata.list<string>(`${PREFIX}tokens`);
  const perToken = (key: string, fallback: number): number[] =>
    value(key) === undefined ? tokens.map(() => fallback) : metadata.list(PREFIX + key);
  const types = perToken("token_type", TOKEN_TYPES.normal);
  if (model === "gpt2") {
    const merges = metadata.list<string>(`${PREFIX}merges`);
    return { model, tokens, types, merges, pre: String(value("pre") || "default") };
  }
  const addSpacePrefix = Boolean(value("add_space_prefix") ?? true);
  return { model, tokens, types, scores: perToken("scores", 0), addSpacePrefix };
}
