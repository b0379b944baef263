// Byte-level BPE, by Hugging Face's tokenizers package.

import { Tokenizer } from "npm:@huggingface/tokenizers@0.2.0";
import { asSteps, type PreTokenizer } from "./pre_tokenizers.ts";
import type { ByteLevel, Pieces, PlainTokenizer } from "./vocabulary.ts";

/** The tokenizer of these merges and this way to split. */
export function byteLevelTokenizer(
  { tokens, merges }: Pieces & ByteLevel,
  preTokenizer: PreTokenizer,
): PlainTokenizer {
  const vocab = Object.fromEntries(tokens.map((token, id) => [token, id]));
  const tokenizer = new Tokenizer({
    model: { type: "BPE", vocab, merges, ignore_merges: preTokenizer.ignoreMerges },
    pre_tokenizer: asSteps(preTokenizer),
    decoder: { type: "ByteLevel" },
    normalizer: null,
    post_processor: null,
    added_tokens: [],
  }, { clean_up_tokenization_spaces: false });
  return {
    encode: (text) => tokenizer.encode(text).ids,
    decode: (ids) => tokenizer.decode([...ids]),
  };
}
