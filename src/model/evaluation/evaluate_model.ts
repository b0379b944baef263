// The public `evaluateModel`.

import { runs } from "../../base/integers.ts";
import { checkOptions, type OptionNames } from "../../base/options.ts";
import { defaultDevice } from "../../gpu/backend.ts";
import type { HubOptions } from "../../io/hub/options.ts";
import { CALL_OPTIONS, type DeviceOptions } from "../../tensors/placement.ts";
import { Network } from "../forward/network.ts";
import { sampleText } from "../forward/sampling.ts";
import { BATCHES_AT_ONCE, Streams } from "../forward/streams.ts";
import {
  batchesOf,
  checkTextOptions,
  cutText,
  fullLength,
  type Sequences,
  someOf,
} from "../forward/text.ts";
import { Weights } from "../forward/weights.ts";
import { openModel } from "../open_model.ts";
import { inStage, type RunOptions, type StageOptions, startStage } from "../stages.ts";
import type { Model } from "../types.ts";
import { estimate, noScores, scoreBatch, type Scores } from "./scores.ts";

/** Options of {@link evaluateModel}. */
export interface EvaluateOptions
  extends DeviceOptions, StageOptions, Omit<HubOptions, "onProgress" | "revision"> {
  /** The text to predict. Default: one that the reference samples. */
  text?: string;
  /** The most tokens to run. Default: all of `text`, or 8,192 sampled ones. */
  tokens?: number;
  /** Decides the sampled text. Default 0. */
  seed?: number;
}

/** How well a model predicts a text. */
export interface Evaluation {
  /** The mean KL divergence of its predictions from the reference's, in nats. */
  klDivergence: number;
  /** Its standard error. */
  klDivergenceError: number;
  /** The model's perplexity. */
  perplexity: number;
  /** Its standard error. */
  perplexityError: number;
  /** The reference's perplexity. */
  referencePerplexity: number;
  /** Its standard error. */
  referencePerplexityError: number;
  /** The share of predictions in which both favour the same token. */
  topTokenAgreement: number;
  /** Its standard error. */
  topTokenAgreementError: number;
  /** How many tokens were run. */
  tokens: number;
  /** How many of them were predicted: those in the second half of each sequence. */
  predictions: number;
}

const OPTIONS: OptionNames<EvaluateOptions> = {
  ...CALL_OPTIONS,
  cacheDir: true,
  accessToken: true,
  hubUrl: true,
  text: true,
  tokens: true,
  seed: true,
};
const SAMPLED_TOKENS = 8192;
/** Converters and fine-tunes spell padding and added tokens in their own ways. */
const RESPELT_SHARE = 1 / 4;

/**
 * Measures how far a model's predictions lie from those of a reference. Either may be a GGUF file,
 * a folder or `hf:owner/name`. The text is cut and scored as by `llama-perplexity --kl-divergence`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { convertModel, evaluateModel } from "@fewbits/fewbits/model";
 *
 * const reference = "examples/data/tiny_llama.gguf";
 * const small = `${await Deno.makeTempDir()}/q4_0.gguf`;
 * await convertModel(reference, small, { mix: "q4_0", device: "cpu" });
 *
 * const { klDivergence } = await evaluateModel(small, reference, { tokens: 64, device: "cpu" });
 * assert(klDivergence > 0 && klDivergence < 0.1);
 * ```
 */
export async function evaluateModel(
  source: string | URL,
  referenceSource: string | URL,
  options: EvaluateOptions = {},
): Promise<Evaluation> {
  checkOptions("evaluate", options, OPTIONS);
  checkTextOptions("evaluate", options);
  const { signal, onProgress } = options;
  const opening = inStage("Downloading", options);
  const model = await openModel(source, opening);
  const reference = await openModel(referenceSource, opening);
  checkComparable(model, reference);
  const running = { device: options.device ?? await defaultDevice(), signal, onProgress };
  const sequences = await textFor(reference, options, running);
  return summarize(await scoreText(model, reference, sequences, running), sequences);
}

function checkComparable(model: Model, reference: Model): void {
  const [own, wanted] = [model, reference].map((each) => each.hyperparameters);
  if (own.vocabularySize !== wanted.vocabularySize) {
    throw new RangeError(
      `Cannot evaluate "${model.source}": its vocabulary has ${own.vocabularySize} tokens, and ` +
        `that of "${reference.source}" ${wanted.vocabularySize}. Give the model that it was made from`,
    );
  }
  const [ownTokens, wantedTokens] = [model, reference].map(tokensOf);
  const shared = Math.min(ownTokens.length, wantedTokens.length);
  const differing = ownTokens.slice(0, shared).filter((token, id) => token !== wantedTokens[id]);
  if (differing.length > RESPELT_SHARE * shared) {
    throw new RangeError(
      `Cannot evaluate "${model.source}": ${differing.length} of its tokens are not those of ` +
        `"${reference.source}". Give the model that it was made from`,
    );
  }
  if (fullLength(model) < fullLength(reference)) {
    throw new RangeError(
      `Cannot evaluate "${model.source}": it sees ${own.contextLength} tokens at once, and ` +
        `"${reference.source}" ${wanted.contextLength}. Give the model that it was made from`,
    );
  }
}

function tokensOf({ metadata }: Model): unknown[] {
  return [metadata["tokenizer.ggml.tokens"] ?? []].flat();
}

async function textFor(
  reference: Model,
  { text, tokens, seed = 0 }: EvaluateOptions,
  options: RunOptions,
): Promise<Sequences> {
  if (text === undefined) {
    const request = { tokens: tokens ?? SAMPLED_TOKENS, seed, purpose: "evaluation" } as const;
    return await sampleText(reference, request, options);
  }
  const most = tokens ?? Infinity;
  const all = await cutText("evaluate", reference, text, most);
  return someOf(all, 0, Math.floor(most / all.shape[1]));
}

async function scoreText(
  model: Model,
  reference: Model,
  sequences: Sequences,
  options: RunOptions,
): Promise<Scores> {
  using ownWeights = new Weights(model, options);
  using referenceWeights = new Weights(reference, options);
  const [own, original] = [new Network(ownWeights), new Network(referenceWeights)];
  const batches = batchesOf(reference, sequences);
  const steps = own.sublayers.length + original.sublayers.length + 1;
  const advance = await startStage("Evaluating", batches.length * steps, options);
  const scores = noScores();
  for (const [first, count] of runs(batches.length, BATCHES_AT_ONCE)) {
    const some = batches.slice(first, first + count);
    using expected = new Streams();
    using actual = new Streams();
    await expected.run(original, some, () => advance(count));
    await actual.run(own, some, () => advance(count));
    for (const [index, tokens] of some.entries()) {
      const candidate = { network: own, stream: actual.batches[index], scores };
      await scoreBatch(tokens, { network: original, stream: expected.batches[index] }, [candidate]);
      await advance(1);
    }
  }
  return scores;
}

function summarize(scores: Scores, sequences: Sequences): Evaluation {
  const divergence = estimate(scores.divergence);
  const [own, reference] = [estimate(scores.surprise), estimate(scores.referenceSurprise)];
  const agreement = estimate(scores.agreement);
  return {
    klDivergence: Math.max(divergence.mean, 0),
    klDivergenceError: divergence.error,
    perplexity: Math.exp(own.mean),
    perplexityError: Math.exp(own.mean) * own.error,
    referencePerplexity: Math.exp(reference.mean),
    referencePerplexityError: Math.exp(reference.mean) * reference.error,
    topTokenAgreement: agreement.mean,
    topTokenAgreementError: agreement.error,
    tokens: sequences.data.length,
    predictions: scores.divergence.length,
  };
}
