// A model whose matrices stay on the GPU, so that it can be run again and again with some replaced.

import { type GpuTensor, type Tensor, upload } from "@fewbits/fewbits";
import type { TensorFile } from "@fewbits/fewbits/io";
import { type LogitsOptions, modelLogits, openModel } from "@fewbits/fewbits/model";

/** One row of values for each token. */
export type Rows = Tensor<Float32Array>;

/** A loaded model. */
export interface LoadedModel {
  /** Its tensors, as a study takes them. */
  file: Pick<TensorFile, "tensors" | "read">;
  /** The matrices of the layers that run. */
  matrices: Record<string, GpuTensor>;
  /** The first `count` tokens of a text. */
  tokenize(text: string, count: number): number[];
  /** For each token, the scores of the token that follows: `[tokens, vocabulary]`. */
  logits(tokens: number[], options?: LogitsOptions): Promise<Rows>;
}

/** Loads a model from Hugging Face, or only its first `most` layers. */
export async function loadModel(name: string, most = Infinity): Promise<LoadedModel> {
  const whole = await openModel(`hf:${name}`);
  const layers = Math.min(most, whole.hyperparameters.layers);
  const model = { ...whole, hyperparameters: { ...whole.hyperparameters, layers } };
  const tokenizer = await model.tokenizer();
  const read = (name: string) => model.tensors.get(name)!.read();

  const matrices: LoadedModel["matrices"] = {};
  for (const { name, shape } of model.tensors.values()) {
    const runs = Number(/^blk\.(\d+)/.exec(name)?.[1]) < layers;
    if (runs && shape.length === 2) matrices[name] = await upload(await read(name));
  }
  const resident = {
    ...matrices,
    "token_embd.weight": await upload(await read("token_embd.weight")),
  };
  return {
    file: { tensors: [...model.tensors.values()], read },
    matrices,
    tokenize: (text, count) => tokenizer.encode(text).slice(0, count),
    logits: (tokens, options) =>
      modelLogits(model, tokens, { ...options, weights: { ...resident, ...options?.weights } }),
  };
}
