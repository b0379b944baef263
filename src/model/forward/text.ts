// Text as a model takes it: sequences of tokens, all of one length, in batches.

import { kindOf } from "../../base/errors.ts";
import { runs } from "../../base/integers.ts";
import type { Tensor } from "../../tensors/types.ts";
import type { Model } from "../types.ts";

/** Tokens, as `[sequences, length]`. */
export type Sequences = Tensor<Float32Array>;

/** The options that choose what a model is run on. */
export interface TextOptions {
  readonly text?: string;
  readonly tokens?: number;
  readonly seed?: number;
}

/** The fewest tokens that a model is run on. */
const LEAST_TOKENS = 16;
/** The most, whose residual stream already fills any GPU. */
const MOST_TOKENS = 2 ** 24;
/** As in llama-perplexity. */
const SEQUENCE_LENGTH = 512;
// A batch is large enough to fill a GPU, and its widest activations take about so many bytes.
const LEAST_BATCH_TOKENS = 4096;
const BATCH_BYTES = 128 << 20;

/** The length of a model's sequences, if there are tokens enough. */
export function fullLength({ hyperparameters }: Model): number {
  return Math.min(SEQUENCE_LENGTH, hyperparameters.contextLength);
}

/** Throws unless the options that choose a text are sound. */
export function checkTextOptions(
  action: string,
  { text = "", tokens = LEAST_TOKENS, seed = 0 }: TextOptions,
): void {
  if (typeof text !== "string") {
    throw new TypeError(`Cannot ${action}: text must be a string, not ${kindOf(text)}`);
  }
  if (!Number.isSafeInteger(tokens) || tokens < LEAST_TOKENS || tokens > MOST_TOKENS) {
    throw new RangeError(
      `Cannot ${action}: tokens must be a whole number from ${LEAST_TOKENS} to ${MOST_TOKENS}, ` +
        `not ${tokens}`,
    );
  }
  if (!Number.isSafeInteger(seed)) {
    throw new RangeError(`Cannot ${action}: seed must be a whole number, not ${seed}`);
  }
}

/**
 * Cuts a text into consecutive sequences of at most `longest` tokens, as llama-perplexity does. The
 * BOS token, if the model has one, takes the first place of each, and a shorter rest is dropped.
 */
export async function cutText(
  action: string,
  model: Model,
  text: string,
  longest: number,
): Promise<Sequences> {
  const { bos, encode } = await model.tokenizer();
  const tokens = bos === undefined ? encode(text) : [bos, ...encode(text)];
  if (tokens.length < LEAST_TOKENS) {
    throw new RangeError(
      `Cannot ${action}: the text is too short. It must have ${LEAST_TOKENS} tokens or more, ` +
        `and has ${tokens.length}`,
    );
  }
  const length = Math.min(fullLength(model), longest, tokens.length);
  const count = Math.floor(tokens.length / length);
  const data = new Float32Array(count * length)
    .map((_, at) => at % length === 0 ? bos ?? tokens[at] : tokens[at]);
  return { data, shape: [count, length] };
}

/** `count` of the sequences, or as many as there are: every `step`-th from `first` on. */
export function someOf(sequences: Sequences, first: number, count: number, step = 1): Sequences {
  const [all, length] = sequences.shape;
  const taken = Math.min(count, Math.ceil((all - first) / step));
  const data = new Float32Array(taken * length).map((_, at) =>
    sequences.data[Math.floor(first + Math.floor(at / length) * step) * length + at % length]
  );
  return { data, shape: [taken, length] };
}

/** Cuts sequences into the batches in which they go through the model. */
export function batchesOf({ hyperparameters }: Model, sequences: Sequences): Sequences[] {
  const [count, length] = sequences.shape;
  const tokens = Math.max(BATCH_BYTES / 4 / hyperparameters.feedForwardWidth, LEAST_BATCH_TOKENS);
  return Array.from(runs(count, Math.floor(tokens / length)), (run) => someOf(sequences, ...run));
}
