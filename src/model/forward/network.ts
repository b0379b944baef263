// The forward pass of every architecture, in steps that can be taken a sublayer at a time.

import { gemm } from "../../matmul/gemm.ts";
import type { GpuTensor } from "../../tensors/gpu_tensor.ts";
import type { Tensor } from "../../tensors/types.ts";
import { EMBEDDING } from "../architecture.ts";
import { activate } from "../operations/activate.ts";
import { add } from "../operations/add.ts";
import { attend, blankCache, type KeysAndValues } from "../operations/attend.ts";
import { lookUp } from "../operations/look_up.ts";
import { normalize } from "../operations/normalize.ts";
import { rotate } from "../operations/rotate.ts";
import { takeColumns } from "../operations/slices.ts";
import { ACTION, type Values } from "../operations/step.ts";
import type { Model } from "../types.ts";
import { OUTPUT_NORM, outputLayerOf, type Sublayer, sublayersOf } from "./sublayers.ts";
import type { Weights } from "./weights.ts";

const POSITIONS = "position_embd.weight";
/** One thread of attention loops over all the tokens, and lavapipe ends loops at 65,535 turns. */
const MOST_TOKENS = 32768;

/** The tokens that came before those at hand. */
export interface Past {
  /** The position of each token at hand, in their shape. All the sequences are equally long. */
  readonly positions: Values;
  /** One for each layer. */
  readonly caches: readonly KeysAndValues[];
}

/** What sets a network apart from its model. */
export interface Changes {
  /** Tensors to use in place of the model's own, by name. */
  readonly replacements?: ReadonlyMap<string, GpuTensor>;
  /** Is shown the input of each matrix. */
  readonly onInput?: (matrix: string, input: Values) => void | Promise<void>;
}

/**
 * A model that runs. The residual stream has the shape `[sequences, length, width]`. No step waits
 * for the GPU or disposes of its arguments.
 */
export class Network {
  readonly model: Model;
  readonly sublayers: readonly Sublayer[];

  constructor(readonly weights: Weights, private readonly changes: Changes = {}) {
    this.model = weights.model;
    this.sublayers = sublayersOf(this.model);
    const { headSize } = this.model.hyperparameters;
    if (headSize % 4 !== 0) {
      throw new RangeError(`Cannot ${ACTION}: its head size of ${headSize} is no multiple of 4`);
    }
  }

  /** The residual stream after all the sublayers, for `[sequences, length]` tokens. */
  async run(tokens: Tensor<Float32Array> | Values, past?: Past): Promise<Values> {
    let stream = await this.embed(tokens, past);
    for (const sublayer of this.sublayers) {
      using before = stream;
      stream = await this.advance(sublayer, before, past);
    }
    return stream;
  }

  /** The residual stream before the first sublayer. */
  async embed(tokens: Tensor<Float32Array> | Values, past?: Past): Promise<Values> {
    const table = await this.weight(EMBEDDING);
    if (this.model.architecture.positions !== "learned") return await lookUp(table, tokens);
    const [sequences, length] = tokens.shape;
    const positions = past?.positions ??
      { data: new Float32Array(sequences * length).map((_, i) => i % length), shape: tokens.shape };
    using words = await lookUp(table, tokens);
    using places = await lookUp(await this.weight(POSITIONS), positions);
    return await add(words, places);
  }

  /** The residual stream after `sublayer`. */
  async advance(sublayer: Sublayer, stream: Values, past?: Past): Promise<Values> {
    using hidden = await this.hidden(sublayer, stream, past);
    return await this.finish(sublayer, stream, hidden);
  }

  /** The first half of `advance`: the input of the sublayer's output matrix. */
  async hidden(sublayer: Sublayer, stream: Values, past?: Past): Promise<Values> {
    using temporaries = new DisposableStack();
    const input = temporaries.use(await this.normalize(sublayer.norm, stream));
    const products = [];
    for (const name of sublayer.inputs) {
      products.push(temporaries.use(await this.#linear(name, input)));
    }
    return sublayer.kind === "attention"
      ? await this.#attention(sublayer, products, past)
      : await activate(this.model.architecture.activation, products[0], products[1]);
  }

  /** The second half. */
  async finish(sublayer: Sublayer, stream: Values, hidden: Values): Promise<Values> {
    using output = await this.#linear(sublayer.output, hidden);
    return await add(stream, output);
  }

  /** The logits for rows of the final residual stream. */
  async logits(stream: Values): Promise<Values> {
    using input = await this.normalize(OUTPUT_NORM, stream);
    return await this.#linear(outputLayerOf(this.model), input);
  }

  /** Applies the norm of this name. */
  async normalize(name: string, values: Values): Promise<Values> {
    return await normalize(values, {
      centred: this.model.architecture.norm === "layer",
      epsilon: this.model.hyperparameters.normEpsilon,
      gain: await this.weight(name),
      bias: await this.#biasOf(name),
    });
  }

  /** The matrix or the gain of this name. */
  async weight(name: string): Promise<GpuTensor> {
    return this.changes.replacements?.get(name) ?? await this.weights.get(name);
  }

  async #biasOf(weight: string): Promise<GpuTensor | undefined> {
    const name = weight.replace(/weight$/, "bias");
    return this.model.tensors.has(name) ? await this.weight(name) : undefined;
  }

  async #linear(name: string, input: Values): Promise<Values> {
    await this.changes.onInput?.(name, input);
    const options = { bias: await this.#biasOf(name), signal: this.weights.options.signal };
    return await gemm(await this.weight(name), input, options);
  }

  async #attention({ layer }: Sublayer, products: Values[], past?: Past): Promise<Values> {
    const { architecture, hyperparameters } = this.model;
    const { heads, kvHeads, headSize, slidingWindow: window } = hyperparameters;
    const [start, cache] = [past?.positions, past?.caches[layer]];
    using temporaries = new DisposableStack();
    let [queries, keys, values] = products;
    if (architecture.fusedQkv) {
      const take = async (firstHead: number, count: number): Promise<Values> =>
        temporaries.use(await takeColumns(products[0], firstHead * headSize, count * headSize));
      queries = await take(0, heads);
      keys = await take(heads, kvHeads);
      values = await take(heads + kvHeads, kvHeads);
    }
    if (architecture.qkNorm) {
      queries = temporaries.use(await this.normalize(`blk.${layer}.attn_q_norm.weight`, queries));
      keys = temporaries.use(await this.normalize(`blk.${layer}.attn_k_norm.weight`, keys));
    }
    if (architecture.positions !== "learned") {
      const angles = await this.weights.angles((cache?.keys ?? keys).shape[1]);
      const rotation = { angles, start, neighbours: architecture.positions === "ropePairs" };
      queries = temporaries.use(await rotate(queries, rotation));
      keys = temporaries.use(await rotate(keys, rotation));
    }
    return await attend(queries, { keys, values }, { headSize, window, cache, start });
  }
}

/** KV caches for `count` sequences of `length` tokens, which `owner` disposes of. */
export async function blankCaches(
  { model, options: { device } }: Weights,
  count: number,
  length: number,
  owner: DisposableStack,
): Promise<KeysAndValues[]> {
  const { layers, kvHeads, headSize } = model.hyperparameters;
  const blank = async (): Promise<Values> =>
    owner.use(await blankCache([count, length, kvHeads * headSize], device));
  const caches = [];
  while (caches.length < layers) caches.push({ keys: await blank(), values: await blank() });
  return caches;
}

/** The most tokens that one sequence may have. */
export function longestSequence({ hyperparameters }: Model): number {
  return Math.min(hyperparameters.contextLength, MOST_TOKENS);
}
