// The steps of GPT-2 that have no weight matrix.

import type { Tensor } from "@fewbits/fewbits";

/** One row of values for each token. */
export type Rows = Tensor<Float32Array>;

const NORM_EPSILON = 1e-5;

/** A view of one token's row. */
export function rowOf({ data, shape: [, width] }: Rows, token: number): Float32Array {
  return data.subarray(token * width, (token + 1) * width);
}

/** The sum of two tensors of one shape. */
export function add(a: Rows, b: Rows): Rows {
  return { data: a.data.map((value, i) => value + b.data[i]), shape: a.shape };
}

/** GELU, in the approximation that GPT-2 was trained with. */
export function gelu({ data, shape }: Rows): Rows {
  const slope = Math.sqrt(2 / Math.PI);
  const curve = (x: number) => x / 2 * (1 + Math.tanh(slope * (x + 0.044715 * x * x * x)));
  return { data: data.map(curve), shape };
}

/** Layer normalization. */
export function normalize(x: Rows, gain: Tensor, bias: Tensor): Rows {
  const [tokens, width] = x.shape;
  const data = new Float32Array(x.data.length);
  for (let token = 0; token < tokens; token++) {
    const row = rowOf(x, token);
    const mean = row.reduce((sum, value) => sum + value, 0) / width;
    const variance = row.reduce((sum, value) => sum + (value - mean) ** 2, 0) / width;
    const scale = 1 / Math.sqrt(variance + NORM_EPSILON);
    const normal = row.map((value, i) => (value - mean) * scale * gain.data[i] + bias.data[i]);
    data.set(normal, token * width);
  }
  return { data, shape: x.shape };
}

/** The logarithms of the probabilities that `scores` stand for. */
export function logSoftmax(scores: Float32Array | Float64Array): Float64Array {
  const values = new Float64Array(scores);
  const top = values.reduce((a, b) => Math.max(a, b));
  const logSum = top + Math.log(values.reduce((sum, value) => sum + Math.exp(value - top), 0));
  return values.map((value) => value - logSum);
}

/** Causal self-attention. Each row holds a token's queries, then its keys, then its values. */
export function attend({ data: mixed, shape: [tokens, stride] }: Rows, heads: number): Rows {
  const width = stride / 3;
  const size = width / heads;
  const data = new Float32Array(tokens * width);
  for (let token = 0; token < tokens; token++) {
    for (let head = 0; head < width; head += size) {
      const query = token * stride + head;
      const scores = new Float64Array(token + 1).map((_, earlier) => {
        const key = earlier * stride + width + head;
        let dot = 0;
        for (let i = 0; i < size; i++) dot += mixed[query + i] * mixed[key + i];
        return dot / Math.sqrt(size);
      });
      logSoftmax(scores).map(Math.exp).forEach((share, earlier) => {
        const value = earlier * stride + 2 * width + head;
        for (let i = 0; i < size; i++) data[token * width + head + i] += share * mixed[value + i];
      });
    }
  }
  return { data, shape: [tokens, width] };
}
