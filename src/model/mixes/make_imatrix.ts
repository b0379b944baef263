// The public `makeImatrix`.

import { withCode } from "../../base/errors.ts";
import { runs } from "../../base/integers.ts";
import { checkOptions, type OptionNames } from "../../base/options.ts";
import { defaultDevice } from "../../gpu/backend.ts";
import { pathOf } from "../../io/contents.ts";
import { HUB_OPTIONS, type HubOptions } from "../../io/hub/options.ts";
import { assertNotInput, assertWritable, type WriteOptions } from "../../io/output.ts";
import { outputKind } from "../../io/writers.ts";
import { download } from "../../tensors/download.ts";
import type { DeviceOptions } from "../../tensors/placement.ts";
import { calibrationText } from "../calibration/calibration_text.ts";
import { explainFailure } from "../calibration/explain.ts";
import type { ConvertModelOptions } from "../convert_model.ts";
import { Network } from "../forward/network.ts";
import { BATCHES_AT_ONCE, Streams } from "../forward/streams.ts";
import { batchesOf, checkTextOptions, type Sequences } from "../forward/text.ts";
import { Weights } from "../forward/weights.ts";
import { openModel } from "../open_model.ts";
import type { Values } from "../operations/step.ts";
import { sumSquares } from "../operations/sum_squares.ts";
import { inStage, type RunOptions, type StageOptions, startStage } from "../stages.ts";
import type { Model } from "../types.ts";
import { writeImatrix } from "./imatrix.ts";

/** Options of {@link makeImatrix}. The text is chosen as for calibration. */
export interface ImatrixOptions
  extends
    Omit<HubOptions, "onProgress">,
    StageOptions,
    WriteOptions,
    DeviceOptions,
    Pick<ConvertModelOptions, "text" | "tokens" | "seed"> {}

const ACTION = "make an imatrix";
const OPTIONS: OptionNames<ImatrixOptions> = {
  ...HUB_OPTIONS,
  overwrite: true,
  device: true,
  text: true,
  tokens: true,
  seed: true,
};

/**
 * Runs a model, and writes the importance matrix that llama-imatrix would: a GGUF with the squares
 * of the inputs of each layer's matrices, summed by column. `convertModel` and llama-quantize read it.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openTensors } from "@fewbits/fewbits/io";
 * import { makeImatrix } from "@fewbits/fewbits/model";
 *
 * const imatrix = `${await Deno.makeTempDir()}/imatrix.gguf`;
 * await makeImatrix("examples/data/tiny_llama.gguf", imatrix, { tokens: 128, device: "cpu" });
 * const { data } = await (await openTensors(imatrix)).read("blk.0.ffn_up.weight.counts");
 * assert.equal(data[0], 128);
 * ```
 */
export async function makeImatrix(
  source: string | URL,
  output: string | URL,
  options: ImatrixOptions = {},
): Promise<void> {
  checkOptions(ACTION, options, OPTIONS);
  checkTextOptions(ACTION, options);
  const path = pathOf(output);
  outputKind(path, ["gguf"]);
  await assertWritable(path, options);
  const model = await openModel(source, inStage("Downloading", options));
  await assertNotInput(path, model.files);
  const running = { ...options, device: options.device ?? await defaultDevice() };
  const text = await calibrationText(model, running, ACTION)();
  const sums = await sumsOver(model, text, running)
    .catch((error) => explainFailure(model, error, "measure"));
  const dataset = options.text === undefined ? "the model's own text" : "a given text";
  await writeImatrix(path, { sums, dataset, shapes: text.map(({ shape }) => shape) }, options);
}

/** The sums of squares of one batch of an input, and the matrices that take that input. */
interface Squared {
  readonly matrices: string[];
  readonly squares: Values;
}

/** For each matrix, the sum of the squares of each of its inputs. */
export async function sumsOver(
  model: Model,
  text: readonly Sequences[],
  options: RunOptions,
): Promise<Map<string, Float32Array>> {
  const sums = new Map<string, Float32Array>();
  const unread = new Map<Values, Squared>(); // By input, which several matrices may share.
  using weights = new Weights(model, options);
  using held = new DisposableStack();
  const network = new Network(weights, {
    async onInput(matrix, input) {
      if (!unread.has(input)) {
        unread.set(input, { matrices: [], squares: held.use(await sumSquares(input)) });
      }
      unread.get(input)!.matrices.push(matrix);
    },
  });

  async function addUp({ matrices, squares }: Squared): Promise<void> {
    const { data, shape: [, width] } = await download(squares);
    squares.dispose();
    if (!data.every(Number.isFinite)) {
      const message = `Cannot ${ACTION}: the inputs of "${matrices[0]}" are not finite`;
      throw withCode(new RangeError(message), "VALUE_OUT_OF_RANGE");
    }
    const total = sums.get(matrices[0]) ?? new Float32Array(width);
    data.forEach((sum, at) => total[at % width] += sum);
    for (const matrix of matrices) sums.set(matrix, total);
  }

  const batches = text.flatMap((sequences) => batchesOf(model, sequences));
  const advance = await startStage("Measuring", batches.length * network.sublayers.length, options);
  for (const [first, count] of runs(batches.length, BATCHES_AT_ONCE)) {
    using streams = new Streams();
    await streams.run(network, batches.slice(first, first + count), async () => {
      await Promise.all(unread.values().map(addUp));
      unread.clear();
      await advance(count);
    });
  }
  return sums;
}
