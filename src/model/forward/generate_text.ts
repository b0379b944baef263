// The public `generateText`.

import { kindOf } from "../../base/errors.ts";
import { checkOptions, type OptionNames } from "../../base/options.ts";
import { type ProgressOptions, Task } from "../../base/progress.ts";
import { defaultDevice } from "../../gpu/backend.ts";
import { download } from "../../tensors/download.ts";
import { CALL_OPTIONS, type DeviceOptions } from "../../tensors/placement.ts";
import { upload } from "../../tensors/upload.ts";
import type { KeysAndValues } from "../operations/attend.ts";
import { takeRows } from "../operations/slices.ts";
import type { Model } from "../types.ts";
import { blankCaches, longestSequence, Network } from "./network.ts";
import { Weights } from "./weights.ts";

/** Options of {@link generateText}. Progress counts tokens. */
export interface GenerateOptions extends DeviceOptions, ProgressOptions {
  /** The most tokens to add. Default 32. */
  tokens?: number;
}

const ACTION = "generate a text";
const OPTIONS: OptionNames<GenerateOptions> = { ...CALL_OPTIONS, tokens: true };

/**
 * How a model goes on from `prompt`, taking its likeliest token each time, until it ends the text.
 * No chat template is applied, but the prompt may name control tokens.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { generateText, openModel } from "@fewbits/fewbits/model";
 *
 * const model = await openModel("examples/data/tiny_llama.gguf");
 * const text = await generateText(model, "Few bits", { tokens: 4, device: "cpu" });
 * assert.notEqual(text, "");
 * ```
 */
export async function generateText(
  model: Model,
  prompt: string,
  options: GenerateOptions = {},
): Promise<string> {
  checkOptions(ACTION, options, OPTIONS);
  if (typeof model?.tokenizer !== "function") {
    throw new TypeError(
      `Cannot ${ACTION}: the model must come from openModel, not be ${kindOf(model)}`,
    );
  }
  if (typeof prompt !== "string") {
    throw new TypeError(`Cannot ${ACTION}: the prompt must be a string, not ${kindOf(prompt)}`);
  }
  const { tokens: most = 32, signal, device = await defaultDevice() } = options;
  const { bos, encode, decode, isEnding } = await model.tokenizer();
  const given = [...bos === undefined ? [] : [bos], ...encode(prompt, { parseSpecial: true })];
  checkLengths(model, given.length, most);

  using held = new DisposableStack();
  const network = new Network(held.use(new Weights(model, { device, signal })));
  const caches = await blankCaches(network.weights, 1, given.length + most, held);
  const advance = new Task(options).meter(most);
  const tokens = [...given];
  for (let seen = 0; tokens.length < given.length + most; seen = tokens.length - 1) {
    const next = await likeliestAfter(network, tokens, seen, caches);
    if (isEnding(next)) {
      await advance(given.length + most - tokens.length);
      break;
    }
    tokens.push(next);
    await advance(1);
  }
  // Decoded alone, the first new token could lose the space before it.
  return decode(tokens).slice(decode(given).length);
}

function checkLengths(model: Model, given: number, added: number): void {
  if (given === 0) throw new RangeError(`Cannot ${ACTION}: the prompt is empty`);
  if (!Number.isSafeInteger(added) || added < 1) {
    throw new RangeError(`Cannot ${ACTION}: tokens must be a whole number above 0, not ${added}`);
  }
  const longest = longestSequence(model);
  if (given + added <= longest) return;
  throw new RangeError(
    `Cannot ${ACTION}: the prompt's ${given} tokens and ${added} more are past the limit of ${longest}`,
  );
}

/** The token to follow `tokens`, of which the first `seen` are in the caches already. */
async function likeliestAfter(
  network: Network,
  tokens: readonly number[],
  seen: number,
  caches: readonly KeysAndValues[],
): Promise<number> {
  const data = Float32Array.from(tokens.slice(seen));
  const shape = [1, data.length];
  const { device } = network.weights.options;
  using positions = await upload({ data: data.map((_, i) => seen + i), shape }, { device });
  using stream = await network.run({ data, shape }, { positions, caches });
  using last = await takeRows(stream, data.length - 1, 1);
  using resident = await network.logits(last);
  const { data: logits } = await download(resident);
  if (!logits.every(Number.isFinite)) {
    throw new RangeError(
      `Cannot ${ACTION}: the logits of "${network.model.source}" are not finite`,
    );
  }
  return logits.reduce((best, logit, token) => logit > logits[best] ? token : best, 0);
}
