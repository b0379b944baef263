// GPT-2's forward pass. Every product with a weight matrix is a `gemm`; the rest is plain TypeScript.
// scripts/notebooks/check_gpt2.py checks its logits against the transformers library's.

import { type AnyTensor, gemm, type Tensor, upload } from "@fewbits/fewbits";
import { downloadModel, openTensors, type TensorFile } from "@fewbits/fewbits/io";
import { Tokenizer } from "@huggingface/tokenizers";
import { add, attend, gelu, normalize, type Rows } from "./layers.ts";

/** Tensors by their names in the model's file. */
export type Weights = Record<string, AnyTensor>;

/** Options of {@link Gpt2.logits}. */
export interface PassOptions {
  /** Tensors to use in place of the model's own. */
  weights?: Weights;
  /** Sees the input of each linear layer. */
  onInput?: (matrix: string, input: Rows) => void;
}

/** A loaded model. */
export interface Gpt2 {
  /** The file, with each matrix as `[outputs, inputs]`. */
  file: TensorFile;
  /** The matrices of the blocks that run, on the GPU. */
  matrices: Weights;
  /** The first `count` tokens of a text. */
  tokenize(text: string, count: number): number[];
  /** For each token, the scores of the token that follows: `[tokens, vocabulary]`. */
  logits(tokens: number[], options?: PassOptions): Promise<Rows>;
}

/** GPT-2 stores these as `[inputs, outputs]`. */
const LINEAR = /c_(attn|proj|fc)\.weight$/;

/** Loads a model of the GPT-2 family from Hugging Face, or only its first `layers` blocks. */
export async function loadGpt2(model: string, layers = Infinity): Promise<Gpt2> {
  const readJson = async (file: string) =>
    JSON.parse(await Deno.readTextFile(await downloadModel(model, { file })));
  const config = await readJson("config.json");
  if (config.model_type !== "gpt2") {
    throw new TypeError(`Cannot load ${model}: it is a ${config.model_type} model, not GPT-2`);
  }
  const tokenizer = new Tokenizer(await readJson("tokenizer.json"), {});
  const file = await openTensors(`hf:${model}`, { transpose: LINEAR });
  const root = file.tensors.some(({ name }) => name.startsWith("transformer."))
    ? "transformer."
    : "";
  const blocks = Array.from(
    { length: Math.min(layers, config.n_layer) },
    (_, i) => `${root}h.${i}`,
  );

  const read = async (name: string) => await file.read(name) as Tensor;
  const words = await read(`${root}wte.weight`);
  const positions = await read(`${root}wpe.weight`);
  const head = await upload(words);
  const matrices: Weights = {};
  for (const { name } of file.tensors) {
    const runs = LINEAR.test(name) && blocks.some((block) => name.startsWith(`${block}.`));
    if (runs) matrices[name] = await upload(await read(name));
  }

  function embed(tokens: number[]): Rows {
    const width = config.n_embd;
    const data = new Float32Array(tokens.length * width).map((_, i) =>
      words.data[tokens[Math.floor(i / width)] * width + i % width] + positions.data[i]
    );
    return { data, shape: [tokens.length, width] };
  }

  async function logits(tokens: number[], { weights, onInput }: PassOptions = {}): Promise<Rows> {
    const norm = async (layer: string, x: Rows) =>
      normalize(x, await read(`${layer}.weight`), await read(`${layer}.bias`));
    const linear = async (layer: string, x: Rows) => {
      const matrix = `${layer}.weight`;
      onInput?.(matrix, x);
      const bias = await read(`${layer}.bias`);
      return await gemm(weights?.[matrix] ?? matrices[matrix], x, { bias });
    };
    let x = embed(tokens);
    for (const block of blocks) {
      const mixed = await linear(`${block}.attn.c_attn`, await norm(`${block}.ln_1`, x));
      x = add(x, await linear(`${block}.attn.c_proj`, attend(mixed, config.n_head)));
      const hidden = await linear(`${block}.mlp.c_fc`, await norm(`${block}.ln_2`, x));
      x = add(x, await linear(`${block}.mlp.c_proj`, gelu(hidden)));
    }
    return await gemm(head, await norm(`${root}ln_f`, x));
  }

  function tokenize(text: string, count: number): number[] {
    if (count > config.n_positions) {
      throw new RangeError(`Cannot take ${count} tokens: ${model} sees ${config.n_positions}`);
    }
    return tokenizer.encode(text).ids.slice(0, count);
  }

  return { file, matrices, tokenize, logits };
}
