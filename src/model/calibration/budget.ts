// Spends a budget of bytes where it lowers the KL divergence most.

import { hasErrorCode } from "../../base/errors.ts";
import { roundUp, runs } from "../../base/integers.ts";
import { cheapestChoice, type Option } from "../../base/knapsack.ts";
import { compare } from "../../metrics/compare/compare.ts";
import { quantize } from "../../quantize/quantize.ts";
import { byteLength, describeFormat } from "../../tensors/describe.ts";
import type { GpuTensor } from "../../tensors/gpu_tensor.ts";
import { countOf } from "../../tensors/shape.ts";
import { Weights } from "../forward/weights.ts";
import { mixNamed } from "../mixes/mixes.ts";
import { planMix } from "../mixes/plan_mix.ts";
import { lookUp } from "../operations/look_up.ts";
import { changedBy } from "../quantize_tensors.ts";
import type { RunOptions } from "../stages.ts";
import type { Model, Plan } from "../types.ts";
import { fileBytes } from "../write_model.ts";
import type { CalibrationText } from "./calibration_text.ts";
import { measureEffects } from "./effects.ts";
import { explainFailure } from "./explain.ts";

/** The formats that a matrix may take, smallest first, and the one that its effect is measured in. */
interface Ladder {
  readonly formats: readonly string[];
  readonly trial: string;
}

/** A matrix takes the first of these whose blocks divide its rows. */
const LADDERS: readonly Ladder[] = [
  { formats: ["q2_k", "q3_k", "iq4_xs", "q4_k", "q5_k", "q6_k", "q8_0", "f16"], trial: "q4_k" },
  { formats: ["iq4_nl", "q4_1", "q5_0", "q5_1", "q8_0", "f16"], trial: "iq4_nl" },
  { formats: ["f16"], trial: "f16" },
];
/** Formats are compared on about so many of a matrix's values. */
const SAMPLE_VALUES = 2 ** 17;
/** So many share one wait for the GPU. */
const MATRICES_AT_ONCE = 8;
/** Below this, a measured divergence is the rounding error of f32. */
const LEAST_EFFECT = 1e-8;
const GGUF_ALIGNMENT = 32;

/** The most that a file may take, header included. One of the two is given. */
export interface Budget {
  /** In bytes. */
  readonly size?: number;
  /** In bits for each of the model's values. */
  readonly bits?: number;
}

/** A plan, and what it was made from. */
export interface Spending {
  readonly plan: Plan;
  /** For each matrix that has a choice, the KL divergence if it alone has its trial format. */
  readonly effects: ReadonlyMap<string, number>;
}

/** The bytes that a budget allows, or fewer if no plan needs so many. Throws if none fits. */
export function bytesWithin(model: Model, { size, bits }: Budget): number {
  const values = model.tensors.values().reduce((sum, { shape }) => sum + countOf(shape), 0);
  const bytes = Math.floor(size ?? bits! * values / 8);
  const [least, most] = [0, -1].map((rung) => fileBytes(model, planAt(model, rung)));
  if (bytes >= least) return Math.min(bytes, most);
  const [megabytes, leastBits] = [least / 1e6, 8 * least / values]
    .map((figure) => Math.ceil(100 * figure) / 100);
  throw new RangeError(
    `Cannot fit "${model.source}" in ${
      size === undefined ? `${bits} bits per weight` : `${size} bytes`
    }: ` +
      `the least is ${least} bytes (${megabytes} MB), or ${leastBits} bits per weight`,
  );
}

/**
 * The plan with the least divergence whose file has at most `bytes`. A matrix's effect is measured
 * in one format, and is taken to follow its squared error into the others. The effects of different
 * matrices are taken to add up.
 */
export async function planWithin(
  model: Model,
  bytes: number,
  text: CalibrationText,
  options: RunOptions,
): Promise<Spending> {
  const smallest = planAt(model, 0);
  changedBy(smallest, model); // Refuses a model that is quantized already.
  const matrices = [...smallest.keys()];
  const trials = new Map(matrices.map((name) => [name, ladderOf(model, name).trial]));
  const effects = await text().then((text) => measureEffects(model, trials, text, options))
    .catch((error) => explainFailure(model, error));
  using weights = new Weights(model, options);
  const groups = [];
  for (const [first, count] of runs(matrices.length, MATRICES_AT_ONCE)) {
    const some = matrices.slice(first, first + count);
    groups.push(
      ...await Promise.all(some.map((name) => optionsFor(weights, name, effects.get(name)!))),
    );
    weights.clear();
  }
  for (const [name, trial] of trials) if (trial === "f16") effects.delete(name);
  // A file whose tensors are aligned more coarsely than usual can come out a little too large.
  for (let spare = bytes - fileBytes(model, smallest);;) {
    const chosen = cheapestChoice(groups, spare);
    const plan = new Map(matrices.map((name, index) => [name, chosen[index].format]));
    const excess = fileBytes(model, plan) - bytes;
    if (excess <= 0) return { plan, effects };
    spare = Math.max(spare - excess, 0);
  }
}

/** The plan that puts every matrix on the same rung of its ladder. */
function planAt(model: Model, rung: number): Plan {
  const matrices = planMix(model, mixNamed("q8_0"), { hasImportance: true }).keys();
  return new Map(matrices.map((name) => [name, ladderOf(model, name).formats.at(rung)!]));
}

function ladderOf(model: Model, name: string): Ladder {
  const [, cols] = model.tensors.get(name)!.shape;
  return LADDERS.find(({ trial }) => cols % Number(describeFormat(trial).blockSize) === 0)!;
}

/** The size and the expected divergence of a matrix in each of its formats. */
async function optionsFor(
  weights: Weights,
  name: string,
  effect: number,
): Promise<(Option & { format: string })[]> {
  const { formats, trial } = ladderOf(weights.model, name);
  const matrix = await weights.get(name);
  const { shape, shape: [rows, cols] } = matrix;
  const count = Math.min(Math.ceil(SAMPLE_VALUES / cols), rows);
  using sample = await lookUp(
    matrix,
    new Float32Array(count).map((_, i) => Math.floor(i * rows / count)),
  );
  const errors = await Promise.all(formats.map((format) => squaredError(sample, format)));
  const perError = Math.max(effect, LEAST_EFFECT) / (errors[formats.indexOf(trial)] || 1);
  return formats.map((format, index) => ({
    format,
    bytes: roundUp(byteLength({ format, shape }), GGUF_ALIGNMENT),
    error: perError * errors[index],
  })).filter(({ error }) => error < Infinity);
}

/** The mean squared error of `values` in a format, which is infinite if that cannot hold them. */
async function squaredError(values: GpuTensor, format: string): Promise<number> {
  try {
    using quantized = await quantize(values, format, { effort: "best" });
    return (await compare(values, quantized)).rmse ** 2;
  } catch (error) {
    if (hasErrorCode(error, "VALUE_OUT_OF_RANGE")) return Infinity;
    throw error;
  }
}
