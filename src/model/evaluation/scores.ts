// Scores models' predictions against a reference's, from their final residual streams.

import { download } from "../../tensors/download.ts";
import type { Network } from "../forward/network.ts";
import type { Sequences } from "../forward/text.ts";
import { score, SCORES } from "../operations/score.ts";
import { takeRows } from "../operations/slices.ts";
import { ACTION, type Values } from "../operations/step.ts";

/** A network, and what its last sublayer gave for a batch. */
export interface Outcome {
  readonly network: Network;
  readonly stream: Values;
}

/** Each of the scores, for every token that was scored. */
export type Scores = Record<typeof SCORES[number], number[]>;

/** Scores of no tokens yet. */
export function noScores(): Scores {
  return { divergence: [], referenceSurprise: [], surprise: [], agreement: [] };
}

/**
 * Adds to each candidate's `scores`. Like llama-perplexity, it scores only the second half of each
 * sequence, where the model has some context.
 */
export async function scoreBatch(
  tokens: Sequences,
  reference: Outcome,
  candidates: readonly (Outcome & { readonly scores: Scores })[],
): Promise<void> {
  const [count, length] = tokens.shape;
  using unread = new DisposableStack();
  const results: Values[][] = candidates.map(() => []);
  for (let end = length; end <= count * length; end += length) {
    const first = end - Math.ceil(length / 2);
    const successors = tokens.data.subarray(first + 1, end);
    using expected = await logitsOf(reference, first, successors.length);
    for (const [index, candidate] of candidates.entries()) {
      using logits = await logitsOf(candidate, first, successors.length);
      results[index].push(unread.use(await score(expected, logits, successors)));
    }
  }
  await Promise.all(candidates.map(async ({ scores }, index) => {
    for (const { data } of await Promise.all(results[index].map((each) => download(each)))) {
      if (!data.every(Number.isFinite)) {
        throw new RangeError(`Cannot ${ACTION}: its logits hold NaN or infinity`);
      }
      data.forEach((value, at) => scores[SCORES[at % SCORES.length]].push(value));
    }
  }));
}

async function logitsOf(
  { network, stream }: Outcome,
  first: number,
  count: number,
): Promise<Values> {
  using rows = await takeRows(stream, first, count);
  return await network.logits(rows);
}

/** The mean of two or more values, and its standard error. */
export function estimate(values: readonly number[]): { mean: number; error: number } {
  const count = values.length;
  const mean = values.reduce((sum, value) => sum + value, 0) / count;
  const squares = values.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  return { mean, error: Math.sqrt(squares / (count - 1) / count) };
}
