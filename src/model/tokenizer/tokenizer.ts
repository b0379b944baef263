// Turns text into the tokens that llama.cpp gives it, and tokens into text.

import { unsupported } from "../../io/errors.ts";
import { preTokenizerNamed } from "./pre_tokenizers.ts";
import { sentencePieceTokenizer } from "./sentencepiece.ts";
import { type PlainTokenizer, TOKEN_TYPES, type Vocabulary } from "./vocabulary.ts";

/** A model's tokenizer. */
export interface Tokenizer {
  /** The token that the model expects before a text, if it expects one. */
  bos?: number;
  /** The token that ends a text. */
  eos?: number;
  /**
   * The tokens of a text, without {@link bos}. The name of a control token, such as `<|im_end|>`,
   * is ordinary text unless `parseSpecial` is set.
   */
  encode(text: string, options?: { parseSpecial?: boolean }): number[];
  /** The text of some tokens, with control tokens by name. */
  decode(tokens: Iterable<number>): string;
  /** Whether a token stands for text, as control tokens and padding do not. */
  isOrdinary(token: number): boolean;
  /** Whether a token ends a text, a turn or a message. */
  isEnding(token: number): boolean;
}

const { normal, byte, userDefined, control, unknown } = TOKEN_TYPES;
/** Control tokens that are endings, though a chat model may give them no such role. */
const ENDING_NAMES = ["<|endoftext|>", "<|end_of_text|>", "<|im_end|>", "<|eot_id|>"];

/** The tokenizer of a vocabulary. */
export async function createTokenizer(source: string, vocabulary: Vocabulary): Promise<Tokenizer> {
  const { tokens, types, ids, addBos } = vocabulary;
  const plain = await plainTokenizer(source, vocabulary);
  const [encodeText, encodeAll] = [[userDefined], [userDefined, control, unknown]]
    .map((whole) => encoder(vocabulary, whole, plain));
  const isMerged = (id: number): boolean => types[id] === normal || types[id] === byte;
  const isOrdinary = (id: number): boolean => isMerged(id) || types[id] === userDefined;
  return {
    bos: addBos ? ids.bos : undefined,
    eos: ids.eos,
    encode: (text, { parseSpecial } = {}) => (parseSpecial ? encodeAll : encodeText)(text),
    decode(some) {
      const runs: number[][] = [];
      for (const id of some) {
        if (tokens[id] === undefined) {
          throw new RangeError(`Cannot decode token ${id}: there are ${tokens.length} tokens`);
        }
        const run = runs.at(-1);
        if (run && isMerged(run[0]) && isMerged(id)) run.push(id);
        else runs.push([id]);
      }
      return runs.map((run) => isMerged(run[0]) ? plain.decode(run) : tokens[run[0]]).join("");
    },
    isOrdinary,
    isEnding: (id) =>
      [ids.eos, ids.eot, ids.eom].includes(id) ||
      !isOrdinary(id) && ENDING_NAMES.includes(tokens[id]),
  };
}

async function plainTokenizer(source: string, vocabulary: Vocabulary): Promise<PlainTokenizer> {
  if (vocabulary.model === "llama") return sentencePieceTokenizer(vocabulary);
  const preTokenizer = preTokenizerNamed(vocabulary.pre);
  if (!preTokenizer) {
    throw unsupported(source, `fewbits does not know its pre-tokenizer, "${vocabulary.pre}"`);
  }
  return (await import("./byte_level.ts")).byteLevelTokenizer(vocabulary, preTokenizer);
}

/** Finds the tokens of the `whole` types in a text, longest first, and merges what lies between. */
function encoder(
  { tokens, types }: Vocabulary,
  whole: readonly number[],
  plain: PlainTokenizer,
): (text: string) => number[] {
  const ids = new Map(
    tokens.flatMap((token, id) => token && whole.includes(types[id]) ? [[token, id]] : []),
  );
  const names = [...ids.keys()].sort((a, b) => b.length - a.length).map(RegExp.escape);
  const pattern = new RegExp(`(${names.join("|") || "(?!)"})`);
  return (text) =>
    text.split(pattern).flatMap((piece, i) => {
      if (i % 2 === 1) return ids.get(piece)!;
      return piece === "" ? [] : plain.encode(piece);
    });
}
