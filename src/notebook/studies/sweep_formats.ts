// The study of accuracy against bits, for a tensor or a whole model.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import type { Format } from "../../formats/types.ts";
import { assertUnmasked } from "../../io/cf/conventions.ts";
import { pathOf } from "../../io/contents.ts";
import type { Field } from "../../io/types.ts";
import { gemm } from "../../matmul/gemm.ts";
import { compare } from "../../metrics/compare/compare.ts";
import {
  combineSweeps,
  sweep,
  type SweepOptions,
  type SweepRow,
} from "../../metrics/sweep/sweep.ts";
import {
  openWithImatrix,
  sweepWeighted,
  type WeightedModel,
} from "../../model/sweep_with_imatrix.ts";
import type { QuantizeOptions } from "../../quantize/recipe.ts";
import type { AnyTensor, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { CALL_OPTIONS } from "../../tensors/placement.ts";
import { countOf } from "../../tensors/shape.ts";
import { upload } from "../../tensors/upload.ts";
import { type StudyOptions, withProgress } from "../progress.ts";
import { stoppable } from "../stop.ts";
import { type Table, tableOf } from "../table.ts";
import { deviceFor } from "../tensors.ts";
import { assertList } from "./lists.ts";
import { assertCovers, type ByName, isModel, mapTensors, openChosen } from "./model.ts";
import type { Model, ModelOptions, Study } from "./model.ts";

/** Options of {@link sweepFormats}. For a model, `PerTensor` is a record by tensor name. */
export interface SweepFormatsOptions<PerTensor = AnyTensor>
  extends StudyOptions, Pick<QuantizeOptions, "effort"> {
  /** Default: every format that its name describes, except f32. */
  formats?: readonly Format[];
  /** One weight per column, as `quantize` takes it. */
  importance?: PerTensor;
  /** Inputs of the layer, `[n, cols]`. They add the column `outputSqnr`. */
  activations?: PerTensor;
}

/** Options of {@link sweepFormats} for a model. */
export interface SweepModelOptions extends SweepFormatsOptions<ByName>, ModelOptions {
  /** Gives a row per tensor and format. Default: false, which pools all values. */
  byTensor?: boolean;
  /**
   * A file that llama-imatrix made for this model. It supplies the importance, and adds the column
   * `weightedSqnr`. Tensors then have their GGUF names.
   */
  imatrix?: string | URL;
}

const TENSOR_OPTIONS: OptionNames<SweepFormatsOptions> = {
  ...CALL_OPTIONS,
  effort: true,
  formats: true,
  importance: true,
  activations: true,
};

const MODEL_OPTIONS: OptionNames<SweepModelOptions> = {
  ...TENSOR_OPTIONS,
  tensors: true,
  transpose: true,
  byTensor: true,
  imatrix: true,
};

/** The rows for one tensor. With activations, `measured` is the squared error of the output. */
interface Swept {
  rows: SweepRow[];
  /** The sum of the squares of the exact output. */
  outputEnergy?: number;
}

const ACTION = "sweep formats";

/**
 * Quantizes a tensor to each format, and measures what that costs and loses. The columns are
 * `format`, `family`, `bitsPerWeight`, `sqnr`, `maxAbs`, `outputSqnr`, `weightedSqnr` and `pareto`,
 * which is true if no other row is as small and as accurate, and better in one of the two.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { sweepFormats } from "@fewbits/fewbits/notebook";
 *
 * const data = Float32Array.from({ length: 512 }, (_, i) => Math.sin(i));
 * const table = await sweepFormats({ data, shape: [2, 256] }, { formats: ["q8_0", "q4_0"] });
 * assert.deepEqual(table.array("bitsPerWeight"), [4.5, 8.5]);
 * ```
 */
export function sweepFormats(tensor: AnyTensor, options?: SweepFormatsOptions): Promise<Table>;
/** The same for the weight matrices of a model, of which one is in memory at a time. */
export function sweepFormats(model: Model, options?: SweepModelOptions): Promise<Table>;
export async function sweepFormats(
  source: AnyTensor | Model,
  options: SweepFormatsOptions | SweepModelOptions = {},
): Promise<Table> {
  checkOptions(ACTION, options, isModel(source) ? MODEL_OPTIONS : TENSOR_OPTIONS);
  assertList(ACTION, "formats", options.formats);
  options = stoppable(options);
  if (isModel(source)) return await sweepModel(source, options as SweepModelOptions);
  const device = await deviceFor(ACTION, source, options);
  assertUnmasked(ACTION, source as Field);
  const swept = await withProgress(
    "Sweeping formats",
    (onProgress) => sweepTensor(source, { ...options as SweepFormatsOptions, device, onProgress }),
    { device, onProgress: options.onProgress },
  );
  return tableOf(recordsOf(swept));
}

async function sweepModel(model: Model, options: SweepModelOptions): Promise<Table> {
  const weighted = await withImatrix(model, options);
  const { file, chosen } = await openChosen(ACTION, weighted?.file ?? model, options);
  assertCovers(ACTION, "importance", options.importance, chosen);
  assertCovers(ACTION, "activations", options.activations, chosen);
  const study: Study<Swept> = async (tensor, { name }, onProgress) => {
    if (weighted) {
      const importance = weighted.importance.get(name);
      const { formats, effort, device, signal } = options;
      const sweeping = { formats, effort, device, signal, onProgress };
      return { rows: await sweepWeighted(tensor, importance, sweeping) };
    }
    const [importance, activations] = [options.importance?.[name], options.activations?.[name]];
    return await sweepTensor(tensor, { ...options, importance, activations, onProgress });
  };
  const sweeps = await withProgress(
    "Sweeping formats",
    (report) => mapTensors(file, chosen, report, study),
    { device: options.device, onProgress: options.onProgress },
  );
  if (!options.byTensor) return tableOf(recordsOf(pooled(sweeps)));
  return tableOf(
    sweeps.flatMap((swept, index) =>
      recordsOf(swept).map((record) => ({ tensor: chosen[index].name, ...record }))
    ),
  );
}

/** The model as its imatrix sees it, if the options name one. */
async function withImatrix(
  model: Model,
  { imatrix, importance, activations, transpose, signal }: SweepModelOptions,
): Promise<WeightedModel | undefined> {
  if (imatrix === undefined) return undefined;
  const isPath = typeof model === "string" || model instanceof URL;
  if (!isPath || importance || activations || transpose) {
    throw new TypeError(
      `Cannot ${ACTION}: with an imatrix, give the model's path, and no importance, ` +
        "activations or transpose",
    );
  }
  return await openWithImatrix(pathOf(model), pathOf(imatrix), { signal });
}

async function sweepTensor(
  tensor: AnyTensor,
  options: SweepOptions & SweepFormatsOptions,
): Promise<Swept> {
  const { activations, device, signal } = options;
  if (!activations) return { rows: await sweep(tensor, options) };

  using weights = await upload(tensor, { device, signal });
  using inputs = await upload(activations, { device, signal });
  using exact = await gemm(weights, inputs, { signal });
  const count = countOf(exact.shape);
  const squaredDistance = async (other: AnyTensor): Promise<number> =>
    count * (await compare(exact, other, { signal })).rmse ** 2;
  const measure = async (quantized: GpuTensor): Promise<number> => {
    using output = await gemm(quantized, inputs, { signal });
    return await squaredDistance(output);
  };
  return {
    outputEnergy: await squaredDistance(new Float16Array(count)),
    rows: await sweep(weights, { ...options, measure }),
  };
}

function pooled(sweeps: readonly Swept[]): Swept {
  const sum = (figure: (swept: Swept) => number | undefined): number =>
    sweeps.reduce((total, swept) => total + (figure(swept) ?? NaN), 0);
  return {
    outputEnergy: sweeps[0].outputEnergy === undefined ? undefined : sum((s) => s.outputEnergy),
    rows: combineSweeps(sweeps.map(({ rows }) => rows))
      .map((row, index) => ({ ...row, measured: sum(({ rows }) => rows[index].measured) })),
  };
}

/** The table's rows, smallest first. */
function recordsOf({ rows, outputEnergy }: Swept): object[] {
  const beats = (a: SweepRow, b: SweepRow): boolean =>
    a.bitsPerWeight <= b.bitsPerWeight && a.sqnr >= b.sqnr &&
    (a.bitsPerWeight < b.bitsPerWeight || a.sqnr > b.sqnr);
  return rows.toSorted((a, b) => a.bitsPerWeight - b.bitsPerWeight || a.sqnr - b.sqnr)
    .map((row) => ({
      format: row.label,
      family: row.family,
      bitsPerWeight: row.bitsPerWeight,
      sqnr: row.sqnr,
      maxAbs: row.maxAbs,
      ...outputEnergy !== undefined && { outputSqnr: decibels(outputEnergy, row.measured ?? NaN) },
      ...row.weightedSqnr !== undefined && { weightedSqnr: row.weightedSqnr },
      pareto: !row.refusal && !rows.some((other) => beats(other, row)),
      ...row.refusal && { refusal: row.refusal },
    }));
}

function decibels(signal: number, noise: number): number {
  return noise === 0 ? Infinity : 10 * Math.log10(signal / noise);
}
