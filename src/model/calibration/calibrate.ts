// Quantizes a model a sublayer at a time, with the original's residual stream beside the quantized
// model's. Each matrix is rounded with feedback, and makes up for the drift between the two.

import type { Advance } from "../../base/progress.ts";
import type { ResolvedFormat } from "../../formats/types.ts";
import { InputStatistics } from "../../quantize/feedback/statistics.ts";
import { quantize } from "../../quantize/quantize.ts";
import { download } from "../../tensors/download.ts";
import type { GpuTensor } from "../../tensors/gpu_tensor.ts";
import type { QuantizedTensor } from "../../tensors/types.ts";
import { EMBEDDING, OUTPUT } from "../architecture.ts";
import { Network } from "../forward/network.ts";
import { Streams } from "../forward/streams.ts";
import { OUTPUT_NORM, outputLayerOf, type Sublayer } from "../forward/sublayers.ts";
import { batchesOf, type Sequences } from "../forward/text.ts";
import { Weights } from "../forward/weights.ts";
import { type RunOptions, startStage } from "../stages.ts";
import type { Model, Plan } from "../types.ts";

/** A quantized matrix on the host, with its name. */
export type Rounded = [name: string, tensor: QuantizedTensor<ResolvedFormat>];

/** Options of {@link calibrate}. */
export interface CalibrateOptions extends RunOptions {
  /** Whether to round each matrix as if it were the only one to be quantized. Default false. */
  readonly alone?: boolean;
}

/** The time of one plain pass through a sublayer, where calibrating it takes 1. */
const PLAIN_PASS = 1 / 4;

/** Yields the planned matrices in the order of their use. */
export async function* calibrate(
  model: Model,
  plan: Plan,
  text: readonly Sequences[],
  options: CalibrateOptions,
): AsyncGenerator<Rounded> {
  using calibration = new Calibration(model, plan, text, options);
  const { sublayers } = calibration.original;
  const tied = outputLayerOf(model) === EMBEDDING;
  const total = sublayers.length * (tied ? 1 + PLAIN_PASS : 1) + 1;
  const advance = await startStage("Calibrating", total, options);

  await (tied ? calibration.roundTiedEmbedding(advance) : calibration.roundEmbedding());
  await calibration.startStreams();
  yield* await calibration.handOver();
  for (const sublayer of sublayers) {
    await calibration.roundSublayer(sublayer);
    yield* await calibration.handOver();
    await advance(1);
  }
  if (!tied) await calibration.roundAfterNorm(OUTPUT_NORM, [OUTPUT]);
  yield* await calibration.handOver();
  await advance(1);
}

/** All that is held between sublayers. */
class Calibration implements Disposable {
  readonly original: Network;
  readonly #quantized: Network;
  readonly #batches: Sequences[];
  /** The matrices that have not been handed over yet. */
  readonly #rounded = new Map<string, GpuTensor>();
  readonly #exact = new Streams();
  readonly #drifted = new Streams();

  constructor(
    model: Model,
    private readonly plan: Plan,
    text: readonly Sequences[],
    private readonly options: CalibrateOptions,
  ) {
    const weights = new Weights(model, options);
    this.original = new Network(weights);
    this.#quantized = new Network(weights, {
      replacements: options.alone ? undefined : this.#rounded,
    });
    this.#batches = text.flatMap((sequences) => batchesOf(model, sequences));
  }

  /** Rows that are only looked up have no inputs to learn from. */
  async roundEmbedding(): Promise<void> {
    await this.#round([EMBEDDING], {
      quantize: (weights, format) => quantize(weights, format, { effort: "best", resident: true }),
    });
  }

  /**
   * A tied embedding is rounded as the output layer, where its errors cost most. That comes first,
   * on the original's activations, so that the layers can make up for its errors as an embedding.
   */
  async roundTiedEmbedding(advance: Advance): Promise<void> {
    using streams = new Streams();
    using statistics = this.#statistics([EMBEDDING]);
    await streams.run(this.original, this.#batches, () => advance(PLAIN_PASS));
    for (const stream of streams.batches) {
      using inputs = await this.original.normalize(OUTPUT_NORM, stream);
      await statistics.add({ inputs });
    }
    await this.#round([EMBEDDING], statistics);
  }

  async startStreams(): Promise<void> {
    await this.#exact.embed(this.original, this.#batches);
    await this.#drifted.embed(this.#quantized, this.#batches);
  }

  /** Rounds the matrices of a sublayer, and takes both streams past it. */
  async roundSublayer(sublayer: Sublayer): Promise<void> {
    await this.roundAfterNorm(sublayer.norm, sublayer.inputs);
    using statistics = this.#statistics([sublayer.output]);
    await this.#exact.update(async (originalResidual, index) => {
      const residual = this.#drifted.batches[index];
      using originalInputs = await this.original.hidden(sublayer, originalResidual);
      using inputs = await this.#quantized.hidden(sublayer, residual);
      await statistics.add({ inputs, originalInputs, residual, originalResidual });
      return await this.original.finish(sublayer, originalResidual, originalInputs);
    });
    await this.#round([sublayer.output], statistics);
    // The hidden values are several times as large as a stream, so they are computed again.
    await this.#drifted.update((stream) => this.#quantized.advance(sublayer, stream));
  }

  /** Rounds matrices whose input is the normalized stream. */
  async roundAfterNorm(norm: string, names: readonly string[]): Promise<void> {
    using statistics = this.#statistics(names);
    for (const [index, stream] of this.#exact.batches.entries()) {
      using originalInputs = await this.original.normalize(norm, stream);
      using inputs = await this.original.normalize(norm, this.#drifted.batches[index]);
      await statistics.add({ inputs, originalInputs });
    }
    await this.#round(names, statistics);
  }

  /** Downloads what has been rounded, and frees all weights. */
  async handOver(): Promise<Rounded[]> {
    const rounded = await Promise.all(
      Array.from(this.#rounded, async ([name, tensor]) => [name, await download(tensor)]),
    );
    this.#freeWeights();
    return rounded as Rounded[];
  }

  [Symbol.dispose](): void {
    this.#freeWeights();
    this.#exact[Symbol.dispose]();
    this.#drifted[Symbol.dispose]();
  }

  #statistics(names: readonly string[]): InputStatistics {
    const { device, signal } = this.options;
    const formats = names.flatMap((name) => this.plan.get(name) ?? []);
    return new InputStatistics({ device, signal, formats });
  }

  async #round(names: readonly string[], by: Pick<InputStatistics, "quantize">): Promise<void> {
    for (const name of names) {
      const format = this.plan.get(name);
      if (format) {
        this.#rounded.set(name, await by.quantize(await this.original.weight(name), format));
      }
    }
  }

  #freeWeights(): void {
    for (const tensor of this.#rounded.values()) tensor.dispose();
    this.#rounded.clear();
    this.original.weights.clear();
  }
}
