// The public `modelLogits`.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import { defaultDevice } from "../../gpu/backend.ts";
import { download } from "../../tensors/download.ts";
import type { GpuTensor } from "../../tensors/gpu_tensor.ts";
import type { DeviceOptions } from "../../tensors/placement.ts";
import { show } from "../../tensors/shape.ts";
import type { Tensor } from "../../tensors/types.ts";
import { ACTION } from "../operations/step.ts";
import type { Model } from "../types.ts";
import { longestSequence, Network } from "./network.ts";
import { Streams } from "./streams.ts";
import { Weights } from "./weights.ts";

/** Options of {@link modelLogits}. */
export interface LogitsOptions extends DeviceOptions {
  /** Resident tensors to use in place of the model's own, by name. Default: none. */
  weights?: Readonly<Record<string, GpuTensor>>;
  /** Is shown the input of each matrix, which lasts until what it returns has resolved. */
  onInput?: (matrix: string, input: GpuTensor<Tensor<Float32Array>>) => void | Promise<void>;
  /** Makes the call reject with the signal's reason at its next step. */
  signal?: AbortSignal;
}

const OPTIONS: OptionNames<LogitsOptions> = {
  weights: true,
  onInput: true,
  device: true,
  signal: true,
};

/**
 * Runs a model on one sequence of tokens. The result is `[tokens, vocabulary]`: for each token, the
 * scores of the one that follows. The weights are read as they are needed, a sublayer at a time.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { modelLogits, openModel } from "@fewbits/fewbits/model";
 *
 * const model = await openModel("examples/data/tiny_llama.gguf");
 * const tokens = (await model.tokenizer()).encode("Few bits");
 * const { shape } = await modelLogits(model, tokens, { device: "cpu" });
 * assert.deepEqual(shape, [tokens.length, 384]);
 * ```
 */
export async function modelLogits(
  model: Model,
  tokens: readonly number[],
  options: LogitsOptions = {},
): Promise<Tensor<Float32Array>> {
  checkOptions(ACTION, options, OPTIONS);
  const replacements = new Map(Object.entries(options.weights ?? {}));
  checkTokens(model, tokens);
  checkReplacements(model, replacements);
  const device = options.device ?? [...replacements.values()][0]?.device ?? await defaultDevice();
  using weights = new Weights(model, { device, signal: options.signal });
  const network = new Network(weights, { replacements, onInput: options.onInput });
  using streams = new Streams();
  await streams.run(network, [{ data: Float32Array.from(tokens), shape: [1, tokens.length] }]);
  using logits = await network.logits(streams.batches[0]);
  return { data: (await download(logits)).data, shape: logits.shape.slice(1) };
}

function checkTokens(model: Model, tokens: readonly number[]): void {
  const { vocabularySize } = model.hyperparameters;
  const most = longestSequence(model);
  if (!(tokens.length >= 1 && tokens.length <= most)) {
    throw new RangeError(`Cannot ${ACTION}: it takes 1 to ${most} tokens, not ${tokens.length}`);
  }
  const at = tokens.findIndex((id) => !(Number.isInteger(id) && id >= 0 && id < vocabularySize));
  if (at < 0) return;
  throw new RangeError(
    `Cannot ${ACTION}: token [${at}] is ${tokens[at]}, not a whole number below ${vocabularySize}`,
  );
}

function checkReplacements(model: Model, replacements: Map<string, GpuTensor>): void {
  for (const [name, { shape }] of replacements) {
    const own = model.tensors.get(name);
    if (own && show(own.shape) === show(shape)) continue;
    throw new RangeError(`Cannot ${ACTION}: it has no tensor "${name}" of shape ${show(shape)}`);
  }
}
