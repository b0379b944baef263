// What an opened model looks like, whether it came from a GGUF or from a checkpoint.

import type { Entry, GgufPairs } from "../io/types.ts";
import type { Architecture, Hyperparameters } from "./architecture.ts";
import type { Tokenizer } from "./tokenizer/tokenizer.ts";

/** A model of any architecture, as a GGUF holds it or would. */
export interface StoredModel {
  /** What it was opened by. */
  source: string;
  /** The files that its tensors are read from. */
  files: readonly string[];
  /** GGUF's keys. */
  metadata: Readonly<Record<string, unknown>>;
  /**
   * The same, encoded for writing.
   * @internal
   */
  pairs: GgufPairs;
  /** Under GGUF's names and in its order of rows. Each is read when asked for, as it is stored. */
  tensors: ReadonlyMap<string, Entry>;
  /** Where llama.cpp, given this as a GGUF, will not do as the original does. */
  warnings: readonly string[];
}

/** A model whose architecture fewbits knows, and whose tensors fit it. */
export interface Model extends StoredModel {
  /** How it is put together. */
  architecture: Architecture;
  /** Its sizes and constants. */
  hyperparameters: Hyperparameters;
  /** Builds its tokenizer. */
  tokenizer(): Promise<Tokenizer>;
}

/** The name of a format for each tensor that is to be quantized. The rest are copied. */
export type Plan = ReadonlyMap<string, string>;
