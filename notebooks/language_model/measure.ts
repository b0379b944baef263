// How far a quantized model's predictions move, and how much each weight matters to them.

import { dequantize, download, type Format, type Progress, quantize } from "@fewbits/fewbits";
import type { LoadedModel, Rows } from "./model.ts";

/** A model's predictions on a text, beside those of the original. */
export interface Score {
  perplexity: number;
  /** The mean KL divergence from the original's distribution, in nats. */
  kl: number;
  /** The share of positions at which both favour the same token. */
  agreement: number;
}

/** For each matrix, one weight per column. */
export type Importance = Record<string, Float32Array>;

/** The logarithms of the probabilities that one token's logits stand for. */
function logSoftmax({ data, shape: [, width] }: Rows, token: number): Float64Array {
  const values = new Float64Array(data.subarray(token * width, (token + 1) * width));
  const top = values.reduce((a, b) => Math.max(a, b));
  const logSum = top + Math.log(values.reduce((sum, value) => sum + Math.exp(value - top), 0));
  return values.map((value) => value - logSum);
}

/** Scores `logits` on every token that has a successor. */
export function score(tokens: number[], original: Rows, logits: Rows): Score {
  const favourite = (row: Float64Array) => row.indexOf(row.reduce((a, b) => Math.max(a, b)));
  const count = tokens.length - 1;
  let [surprise, kl, agreed] = [0, 0, 0];
  for (let position = 0; position < count; position++) {
    const p = logSoftmax(original, position);
    const q = logSoftmax(logits, position);
    surprise -= q[tokens[position + 1]];
    kl += p.reduce((sum, logP, word) => sum + Math.exp(logP) * (logP - q[word]), 0);
    if (favourite(p) === favourite(q)) agreed++;
  }
  return { perplexity: Math.exp(surprise / count), kl: kl / count, agreement: agreed / count };
}

/** The logits with the matrices that `plan` names quantized. */
export async function quantizedLogits(
  model: LoadedModel,
  tokens: number[],
  plan: Iterable<[string, Format]>,
  importance: Importance = {},
): Promise<Rows> {
  using stack = new DisposableStack();
  const weights: LoadedModel["matrices"] = {};
  for (const [name, format] of plan) {
    const options = { importance: importance[name], resident: true } as const;
    weights[name] = stack.use(await quantize(model.matrices[name], format, options));
  }
  return await model.logits(tokens, { weights });
}

/** The mean square of each input of each matrix, over a text. */
export async function meanSquareInputs(model: LoadedModel, tokens: number[]): Promise<Importance> {
  const importance: Importance = {};
  await model.logits(tokens, {
    async onInput(matrix, input) {
      const { data, shape: [, count, width] } = await download(input);
      const squares = importance[matrix] = new Float32Array(width);
      data.forEach((value, i) => squares[i % width] += value * value / count);
    },
  });
  return importance;
}

/**
 * Rescales each matrix's importance so that its weighted error predicts KL divergence, which makes
 * the errors of different matrices comparable. It quantizes one matrix at a time to `probe`.
 */
export async function scaleToDivergence(
  model: LoadedModel,
  tokens: number[],
  importance: Importance,
  probe: Format,
  onProgress?: (progress: Progress) => void,
): Promise<Importance> {
  const original = await model.logits(tokens);
  const matrices = Object.entries(model.matrices);
  const scaled: Importance = {};
  for (const [index, [name, matrix]] of matrices.entries()) {
    const weights = importance[name];
    using quantized = await quantize(matrix, probe, { importance: weights, resident: true });
    const logits = await model.logits(tokens, { weights: { [name]: quantized } });
    const exact = await dequantize(matrix, { resident: false });
    const error = (await dequantize(quantized, { resident: false })).data
      .reduce(
        (sum, value, i) => sum + weights[i % weights.length] * (value - exact.data[i]) ** 2,
        0,
      );
    const { kl } = score(tokens, original, logits);
    scaled[name] = weights.map((weight) => weight * kl / error);
    onProgress?.({ done: index + 1, total: matrices.length });
  }
  return scaled;
}
