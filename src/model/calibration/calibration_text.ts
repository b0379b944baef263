// The text that a model is calibrated on: its own, and the user's if there is one.

import { hasErrorCode } from "../../base/errors.ts";
import { sampleText } from "../forward/sampling.ts";
import { cutText, type Sequences, someOf, type TextOptions } from "../forward/text.ts";
import type { RunOptions } from "../stages.ts";
import type { Model } from "../types.ts";

// A Hessian is as well known as it has tokens for each of its rows.
const TOKENS_PER_INPUT = 64;
const MOST_DEFAULT_TOKENS = 131072;

/** Gives the sequences, which are sampled when they are first asked for. */
export type CalibrationText = () => Promise<Sequences[]>;

/** The model's own sequences, then the user's, who may have half of the tokens. */
export function calibrationText(
  model: Model,
  options: TextOptions & RunOptions,
  action: string = "calibrate",
): CalibrationText {
  let text: Promise<Sequences[]> | undefined;
  return () => text ??= gather(action, model, options);
}

async function gather(
  action: string,
  model: Model,
  options: TextOptions & RunOptions,
): Promise<Sequences[]> {
  const { text, tokens = defaultTokens(model), seed = 0 } = options;
  const request = { tokens, seed, purpose: "calibration" } as const;
  if (text === undefined) return [await sampleText(model, request, options)];

  const half = Math.floor(tokens / 2);
  const all = await cutText(action, model, text, half);
  const given = spreadOver(all, half);
  try {
    const rest = { ...request, tokens: tokens - given.data.length };
    return [await sampleText(model, rest, options), given];
  } catch (error) {
    if (!hasErrorCode(error, "OUT_OF_MEMORY")) throw error;
    console.warn("fewbits calibrates on the given text alone: the GPU has no room to sample one.");
    return [spreadOver(all, tokens)];
  }
}

function defaultTokens({ hyperparameters: { width, feedForwardWidth } }: Model): number {
  return Math.min(TOKENS_PER_INPUT * Math.max(width, feedForwardWidth), MOST_DEFAULT_TOKENS);
}

/** Sequences from all through a text, with at most so many tokens, and at least one of them. */
export function spreadOver(sequences: Sequences, tokens: number): Sequences {
  const [all, length] = sequences.shape;
  const count = Math.min(Math.max(Math.floor(tokens / length), 1), all);
  return someOf(sequences, 0, count, all / count);
}
