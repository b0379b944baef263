// Measures what quantizing one matrix, and no other, does to a model's predictions.

import type { Advance } from "../../base/progress.ts";
import type { GpuTensor } from "../../tensors/gpu_tensor.ts";
import { upload } from "../../tensors/upload.ts";
import { EMBEDDING } from "../architecture.ts";
import { estimate, noScores, scoreBatch } from "../evaluation/scores.ts";
import { Network } from "../forward/network.ts";
import { Streams } from "../forward/streams.ts";
import { sublayersOf } from "../forward/sublayers.ts";
import { type Sequences, someOf } from "../forward/text.ts";
import { Weights } from "../forward/weights.ts";
import { type RunOptions, startStage } from "../stages.ts";
import type { Model, Plan } from "../types.ts";
import { calibrate, type Rounded } from "./calibrate.ts";
import { spreadOver } from "./calibration_text.ts";

/** The share of the calibration text that the trials are rounded on. */
const ROUNDING_SHARE = 1 / 4;
/** The share that they are judged on, and its most tokens. Every trial runs all of those. */
const JUDGING_SHARE = 1 / 16;
const MOST_JUDGED_TOKENS = 4096;
/** Trials go through the model together, as long as their streams fit these bounds. */
const GROUP_BYTES = 2 ** 30;
const LARGEST_GROUP = 64;

/** For each planned matrix, the KL divergence of a model in which it alone is quantized. */
export async function measureEffects(
  model: Model,
  plan: Plan,
  text: readonly Sequences[],
  options: RunOptions,
): Promise<Map<string, number>> {
  const { judged, rest } = divide(text);
  const streamBytes = 4 * judged.data.length * model.hyperparameters.width;
  const groupSize = Math.min(GROUP_BYTES / streamBytes, LARGEST_GROUP);
  const sublayers = sublayersOf(model).length;
  const steps = [...plan.keys()].map((name) => sublayers - firstUse(model, name) + 1);
  const advance = await startStage("Measuring", steps.reduce((a, b) => a + b, 0), options);

  using weights = new Weights(model, options);
  const effects = new Map<string, number>();
  const rounding = { ...options, onProgress: undefined, alone: true };
  for await (const group of inGroups(calibrate(model, plan, rest, rounding), groupSize)) {
    const divergences = await tryEach(weights, group, judged, advance);
    group.forEach(([name], index) => effects.set(name, divergences[index]));
  }
  return effects;
}

/** Keeps the sequences that judge the trials apart from those that round them, if there are two. */
function divide(text: readonly Sequences[]): { judged: Sequences; rest: Sequences[] } {
  const [first, ...others] = text;
  const [count, length] = first.shape;
  const tokens = Math.min(JUDGING_SHARE * first.data.length * text.length, MOST_JUDGED_TOKENS);
  const taken = Math.ceil(tokens / length);
  const rest = [someOf(first, taken < count ? taken : 0, count), ...others];
  return {
    judged: someOf(first, 0, taken),
    rest: rest.map((sequences) => spreadOver(sequences, ROUNDING_SHARE * sequences.data.length)),
  };
}

/** The index of the first sublayer whose result depends on a matrix. */
function firstUse(model: Model, name: string): number {
  const sublayers = sublayersOf(model);
  const index = sublayers.findIndex(({ inputs, output }) => [...inputs, output].includes(name));
  return index >= 0 ? index : name === EMBEDDING ? 0 : sublayers.length;
}

async function* inGroups<T>(items: AsyncIterable<T>, size: number): AsyncGenerator<T[]> {
  let group: T[] = [];
  for await (const item of items) {
    if (group.push(item) < size) continue;
    yield group;
    group = [];
  }
  if (group.length > 0) yield group;
}

/** Runs the original model, and forks a stream from it for each matrix where that is first used. */
async function tryEach(
  weights: Weights,
  group: readonly Rounded[],
  tokens: Sequences,
  advance: Advance,
): Promise<number[]> {
  const { model, options: { device } } = weights;
  using stack = new DisposableStack();
  const original = { network: new Network(weights), streams: stack.use(new Streams()) };
  await original.streams.embed(original.network, [tokens]);
  const trials = [];
  for (const [name, tensor] of group) {
    const replacements = new Map<string, GpuTensor>([[
      name,
      stack.use(await upload(tensor, { device })),
    ]]);
    const network = new Network(weights, { replacements });
    const streams = stack.use(new Streams());
    if (name === EMBEDDING) await streams.embed(network, [tokens]);
    trials.push({ network, streams, start: firstUse(model, name), scores: noScores() });
  }

  for (const [index, sublayer] of original.network.sublayers.entries()) {
    weights.clear();
    const started = trials.filter(({ start }) => start <= index);
    for (const { network, streams: { batches } } of [...started, original]) {
      using before = batches[0];
      batches[0] = await network.advance(sublayer, before ?? original.streams.batches[0]);
    }
    await original.streams.settle();
    await advance(started.length);
  }

  const [stream] = original.streams.batches;
  const outcomes = trials.map((trial) => ({
    ...trial,
    stream: trial.streams.batches[0] ?? stream,
  }));
  await scoreBatch(tokens, { network: original.network, stream }, outcomes);
  await advance(trials.length);
  return trials.map(({ scores }) => estimate(scores.divergence).mean);
}
