// Gathers a checkpoint's tokenizer, special tokens and chat templates from the files that hold them.

import { damaged } from "../../io/errors.ts";
import { asSteps, preTokenizerNamed } from "../tokenizer/pre_tokenizers.ts";
import {
  type Pieces,
  type SpecialTokens,
  TOKEN_TYPES,
  type Vocabulary,
} from "../tokenizer/vocabulary.ts";
import type { CheckpointFiles } from "../../io/checkpoint_files.ts";
import {
  type AddedToken,
  framingOf,
  isByteLevel,
  LAST_SCORE,
  piecesOf,
  type TokenizerJson,
} from "./tokenizer_json.ts";
import { parseTokenizerModel } from "./tokenizer_model.ts";

type Json = Record<string, unknown>;

/** All that a GGUF keeps of a checkpoint's tokenizer. */
export interface CheckpointVocabulary {
  vocabulary: Vocabulary;
  /** By name. The one for plain chat is `"default"`. */
  chatTemplates: Map<string, string>;
  /** Where llama.cpp will not do as the original does. */
  warnings: string[];
}

/** Chat markers are control tokens, even where a tokenizer forgets to call them special. */
const MARKER = /^<[|｜].+[|｜]>$/;

/** What transformers' tokenizer classes assume where no file names a token. */
const USUAL_NAMES: Readonly<Record<Pieces["model"], Readonly<Record<string, string>>>> = {
  llama: { bos: "<s>", eos: "</s>", unk: "<unk>" },
  gpt2: { bos: "<|endoftext|>", eos: "<|endoftext|>" },
};

/** Reads the tokenizer for an embedding of `size` rows, yet to be padded. `config` is config.json. */
export async function readVocabulary(
  files: CheckpointFiles,
  config: Json,
  size: number,
): Promise<CheckpointVocabulary> {
  const settings = {
    ...await files.json("special_tokens_map.json"),
    ...await files.json("tokenizer_config.json"),
  };
  const json = await files.json<TokenizerJson>("tokenizer.json");
  const warnings: string[] = [];
  const pieces = await readPieces(files, json, config, warnings);
  if (pieces.tokens.length > size) {
    throw damaged(
      files.source,
      `its tokenizer has ${pieces.tokens.length} tokens, and its config.json room for ${size}`,
    );
  }
  for (const token of await addedTokens(files, json, settings)) {
    if (token.id < size) addToken(pieces, token);
    else warnings.push(`The token ${token.content} has no row in the embedding, and is left out`);
  }
  if (pieces.model === "llama") {
    pieces.addSpacePrefix = settings.add_prefix_space as boolean ?? pieces.addSpacePrefix;
    if (!pieces.types.includes(TOKEN_TYPES.byte)) {
      warnings.push("The tokenizer has no byte tokens, so llama.cpp fails on unknown characters");
    }
  }
  const ends = (await files.json("generation_config.json"))?.eos_token_id;
  return {
    vocabulary: { ...pieces, ...specialTokens(pieces, json, settings, config, ends) },
    chatTemplates: await chatTemplates(files, settings),
    warnings,
  };
}

async function readPieces(
  files: CheckpointFiles,
  json: TokenizerJson | undefined,
  config: Json,
  warnings: string[],
): Promise<Pieces> {
  // Beside a byte-level tokenizer.json, as in Llama 3, a tokenizer.model is not SentencePiece's.
  const model = json && isByteLevel(json) ? undefined : await files.bytes("tokenizer.model");
  if (!model) return piecesOf(files.source, json ?? await readVocabAndMerges(files, config));
  const { pieces, normalizes } = parseTokenizerModel(files.source, model);
  if (normalizes) warnings.push("The tokenizer normalizes text, and llama.cpp will not");
  return pieces;
}

/** The files that came before tokenizer.json. They leave the way to split to the model's type. */
async function readVocabAndMerges(files: CheckpointFiles, config: Json): Promise<TokenizerJson> {
  const vocab = await files.json<Record<string, number>>("vocab.json");
  const lines = (await files.text("merges.txt"))?.split("\n");
  if (!vocab || !lines) {
    throw new Deno.errors.NotFound(
      `Cannot read "${files.source}": it has no tokenizer. Put the model's tokenizer.json or ` +
        "tokenizer.model beside its weights",
    );
  }
  const merges = lines.filter((line) => line !== "" && !line.startsWith("#version"));
  const pre = String(config.model_type).startsWith("qwen") ? "qwen2" : "gpt-2";
  return { model: { vocab, merges }, pre_tokenizer: asSteps(preTokenizerNamed(pre)!) };
}

async function addedTokens(
  files: CheckpointFiles,
  json: TokenizerJson | undefined,
  settings: Json,
): Promise<Iterable<AddedToken>> {
  const oldest = Object.entries(
    await files.json<Record<string, number>>("added_tokens.json") ?? {},
  );
  const listed = Object.entries(settings.added_tokens_decoder as Record<string, AddedToken> ?? {});
  const all = [
    ...oldest.map(([content, id]) => ({ id, content })),
    ...json?.added_tokens ?? [],
    ...listed.map(([id, token]) => ({ ...token, id: Number(id) })),
  ];
  return new Map(all.map((token) => [token.id, token])).values();
}

function addToken({ tokens, types }: Pieces, { id, content, special }: AddedToken): void {
  if (types[id] === TOKEN_TYPES.unknown && tokens[id] === content) return;
  tokens[id] = content;
  types[id] = special || MARKER.test(content) ? TOKEN_TYPES.control : TOKEN_TYPES.userDefined;
}

/** llama.cpp wants a token for every row of the embedding, and no two alike. */
export function pad(pieces: Pieces, size: number): void {
  for (let id = 0; id < size; id++) {
    pieces.tokens[id] ??= `[PAD${id}]`;
    pieces.types[id] ??= TOKEN_TYPES.unused;
    if (pieces.model === "llama") pieces.scores[id] ??= LAST_SCORE;
  }
}

/** The tokenizer's own word on a token goes before config.json's. `ends` all stop generation. */
function specialTokens(
  { tokens, model }: Pieces,
  json: TokenizerJson | undefined,
  settings: Json,
  config: Json,
  ends: unknown,
): SpecialTokens {
  const { first, last } = json ? framingOf(json) : {};
  const idsIn = (value: unknown): number[] =>
    [value].flat(2).filter((id): id is number => typeof id === "number" && id in tokens);
  const idOf = (role: string, name = settings[`${role}_token`]): number | undefined => {
    const named = tokens.indexOf(((name as AddedToken)?.content ?? name) as string);
    return idsIn([named, config[`${role}_token_id`], tokens.indexOf(USUAL_NAMES[model][role])])[0];
  };
  const [bos, eos] = [idOf("bos", first), idOf("eos")];
  const [eot, eom] = new Set([config.eos_token_id, ends].flatMap(idsIn).filter((id) => id !== eos));
  const addsBos = settings.add_bos_token ?? (json ? first !== undefined : model === "llama");
  return {
    ids: { bos, eos, eot, eom, unknown: idOf("unk"), padding: idOf("pad") },
    addBos: bos !== undefined && Boolean(addsBos),
    addEos: eos !== undefined && Boolean(settings.add_eos_token ?? last),
  };
}

async function chatTemplates(files: CheckpointFiles, settings: Json): Promise<Map<string, string>> {
  const inFile = await files.text("chat_template.jinja");
  const given = settings.chat_template ?? (await files.json("chat_template.json"))?.chat_template;
  const named = typeof given === "string" ? [{ name: "default", template: given }] : given;
  const templates = new Map<string, string>(
    Array.isArray(named) ? named.map(({ name, template }) => [name, template]) : [],
  );
  // transformers saves each further template in a file of its name. llama.cpp reads only this one.
  const forTools = await files.text("additional_chat_templates/tool_use.jinja");
  if (inFile !== undefined) templates.set("default", inFile);
  if (forTools !== undefined) templates.set("tool_use", forTools);
  return templates;
}
