// Lets a model write text of its own, many sequences at once.

import { hasErrorCode, withCode } from "../../base/errors.ts";
import { runs } from "../../base/integers.ts";
import type { Advance } from "../../base/progress.ts";
import { noiseAt, seedWord } from "../../quantize/noise.ts";
import { download } from "../../tensors/download.ts";
import { replayable } from "../../tensors/replayable.ts";
import type { Tensor } from "../../tensors/types.ts";
import { sample } from "../operations/sample.ts";
import type { Values } from "../operations/step.ts";
import { type RunOptions, startStage } from "../stages.ts";
import type { Model } from "../types.ts";
import { blankCaches, Network } from "./network.ts";
import { fullLength, type Sequences } from "./text.ts";
import { Weights } from "./weights.ts";

/** What to sample. */
export interface Request {
  /** About how many tokens, and never more. */
  readonly tokens: number;
  readonly seed: number;
  /** One seed gives each purpose a text of its own, so that no model is judged on what it saw. */
  readonly purpose: keyof typeof SALTS;
}

/** Sequences that are being written, and the random numbers that decide them. */
interface Draft extends Sequences {
  /** How many tokens of each were given. */
  readonly given: number;
  /** Uniform in (0, 1), for each place in `data`. */
  draw(at: number): number;
}

const SALTS = { calibration: 0, evaluation: 0x5bd1e995 };
/** A step costs little more for several sequences than for one, so few tokens make short ones. */
const LEAST_SEQUENCES = 8;
const LEAST_LENGTH = 16;
/** The most that the KV caches take. Each halving of it doubles the number of steps. */
const CACHE_BYTES = 4 * 2 ** 30;
/** A wait for the GPU costs as much as a few steps. */
const STEPS_PER_WAIT = 16;
/** The copies of the model to try in turn, until one fits the GPU. The first is the model itself. */
const COPIES = [undefined, "q8_0", "q4_0"] as const;

/** Samples at a temperature of 1, each sequence from a random first token. */
export async function sampleText(
  model: Model,
  request: Request,
  options: RunOptions,
): Promise<Sequences> {
  const draft = await startDraft(model, request);
  const [count, length] = draft.shape;
  const { layers, kvHeads, headSize } = model.hyperparameters;
  const fitting = Math.floor(CACHE_BYTES / (8 * layers * length * kvHeads * headSize));
  const widest = Math.ceil(count / Math.ceil(count / Math.max(fitting, 1)));
  let cause;
  for (const format of COPIES) {
    using weights = new Weights(model, options, format);
    for (let atOnce = widest; atOnce >= Math.min(widest, LEAST_SEQUENCES); atOnce >>= 1) {
      try {
        const advance = await startStage("Sampling", count * (length - 1), options);
        for (const run of runs(count, atOnce)) await write(weights, draft, ...run, advance);
        return { data: draft.data, shape: draft.shape };
      } catch (error) {
        if (!hasErrorCode(cause = error, "OUT_OF_MEMORY")) throw error;
      }
    }
  }
  const message = "Cannot sample a text: the GPU has no room for the model, even in 4 bits. " +
    "Give a text with { text }";
  throw withCode(new RangeError(message, { cause }), "OUT_OF_MEMORY");
}

async function startDraft(model: Model, { tokens, seed, purpose }: Request): Promise<Draft> {
  const { bos, isOrdinary } = await model.tokenizer();
  const ordinary = [...Array(model.hyperparameters.vocabularySize).keys()].filter(isOrdinary);
  const wanted = Math.max(Math.floor(tokens / LEAST_SEQUENCES), Math.min(tokens, LEAST_LENGTH));
  const length = Math.min(wanted, fullLength(model));
  const count = Math.floor(tokens / length);
  const word = seedWord(seed) ^ SALTS[purpose];
  const draw = (at: number): number => noiseAt(at, word);
  const prefix = bos === undefined ? [] : [bos];
  const data = new Float32Array(count * length);
  for (let at = 0; at < data.length; at += length) {
    data.set([...prefix, ordinary[Math.floor(draw(at) * ordinary.length)]], at);
  }
  return { data, shape: [count, length], given: prefix.length + 1, draw };
}

/** Completes `count` sequences of the draft, from the `first` on. */
async function write(
  weights: Weights,
  { data, shape: [, length], given, draw }: Draft,
  first: number,
  count: number,
  advance: Advance,
): Promise<void> {
  const network = new Network(weights);
  using stack = new DisposableStack();
  const caches = await blankCaches(weights, count, length, stack);
  const column = (position: number): number[] =>
    Array.from({ length: count }, (_, sequence) => (first + sequence) * length + position);
  const byColumn = (position: number, value: (at: number) => number): Tensor => (
    { data: Float32Array.from(column(position), value), shape: [count, 1] }
  );
  using step = replayable(async (tokens: Values, positions: Values, draws: Values) => {
    using stream = await network.run(tokens, { positions, caches });
    using logits = await network.logits(stream);
    return await sample(logits, draws);
  }, { device: weights.options.device });

  for (const [start, steps] of runs(length - 1, STEPS_PER_WAIT)) {
    using unread = new DisposableStack();
    const sampled = new Map<number, Values>();
    for (let position = start; position < start + steps; position++) {
      const tokens = sampled.get(position) ?? byColumn(position, (at) => data[at]);
      const positions = byColumn(position, () => position);
      const next = unread.use(await step(tokens, positions, byColumn(position + 1, draw)));
      if (position + 1 >= given) sampled.set(position + 1, next);
    }
    await Promise.all(Array.from(sampled, async ([position, resident]) => {
      const tokens = await download(resident);
      column(position).forEach((at, sequence) => data[at] = tokens.data[sequence]);
    }));
    await advance(count * steps);
  }
}
