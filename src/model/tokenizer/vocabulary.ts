// A tokenizer as GGUF stores it. Both a checkpoint's files and a GGUF's metadata become this.

/** The numbers by which GGUF and SentencePiece tell kinds of token apart. */
export const TOKEN_TYPES = {
  normal: 1,
  unknown: 2,
  control: 3,
  /** Matched whole in any text, like a control token, but printed like a normal one. */
  userDefined: 4,
  unused: 5,
  byte: 6,
} as const;

/** Byte-level BPE. */
export interface ByteLevel {
  model: "gpt2";
  /** llama.cpp's name for the way that text is split before merging. */
  pre: string;
  /** Pairs of tokens with a space between, the first to be merged first. */
  merges: string[];
}

/** SentencePiece's BPE. */
export interface SentencePiece {
  model: "llama";
  /** For each token, how early it is merged: the higher the sooner. */
  scores: number[];
  /** Whether a space goes before the text, and after each special token. */
  addSpacePrefix: boolean;
}

/** The tokens, and the way that they are merged. */
export type Pieces = { tokens: string[]; types: number[] } & (ByteLevel | SentencePiece);

/** The roles of special tokens, as GGUF's keys spell them. A turn or a message may have its own end. */
export const ROLES = ["bos", "eos", "eot", "eom", "unknown", "padding"] as const;

/** The tokens that have a role, and whether a text gets them. */
export interface SpecialTokens {
  ids: Partial<Record<typeof ROLES[number], number>>;
  addBos: boolean;
  addEos: boolean;
}

/** All that encoding and decoding need. */
export type Vocabulary = Pieces & SpecialTokens;

/** Turns text that holds no special token into tokens, and back. */
export interface PlainTokenizer {
  encode(text: string): number[];
  decode(tokens: readonly number[]): string;
}
