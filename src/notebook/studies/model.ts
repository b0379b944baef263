// Chooses the tensors of a model that a study measures, and sweeps them one at a time.

import type { Progress } from "../../base/progress.ts";
import type { OpenOptions } from "../../io/contents.ts";
import { assertUnmasked } from "../../io/cf/conventions.ts";
import { openWeights } from "../../io/open_tensors.ts";
import { assertNotRaw } from "../../io/schemes/gather.ts";
import type { Field, TensorFile, TensorInfo } from "../../io/types.ts";
import { weightMatrices } from "../../model/weight_matrices.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { countOf } from "../../tensors/shape.ts";
import type { QuantizedTensor } from "../../tensors/types.ts";
import { type StudyOptions, withDownload } from "../progress.ts";

/** An opened file, or anything that `openTensors` opens. */
export type Model = TensorFile | string | URL;

/** One tensor for each of a model's tensors, by name. */
export type ByName = Readonly<Record<string, AnyTensor>>;

/** The options of a study of a model. */
export interface ModelOptions extends StudyOptions, Pick<OpenOptions, "transpose"> {
  /** Narrows the weight matrices to those that match, or names any tensors. Default: all matrices. */
  tensors?: RegExp | readonly string[];
}

/** Whether `source` is a model and not a tensor. */
export function isModel(source: Model | AnyTensor): source is Model {
  return typeof source === "string" || source instanceof URL || "read" in Object(source);
}

/** Opens a model, and lists the tensors that the options choose. */
export async function openChosen(
  action: string,
  model: Model,
  { tensors: wanted, transpose, signal }: ModelOptions,
): Promise<{ file: TensorFile; chosen: TensorInfo[] }> {
  if (!isModel(model)) {
    throw new TypeError(`Cannot ${action}: it takes a model's path, or the result of openTensors`);
  }
  const isPath = typeof model === "string" || model instanceof URL;
  if (transpose && !isPath) {
    throw new TypeError(
      `Cannot ${action}: the model is open already. Give transpose to openTensors`,
    );
  }
  const file = isPath
    ? await withDownload(
      model,
      (onProgress) => openWeights(model, { transpose, signal, onProgress }),
    )
    : model;
  if (!isPath) assertNotRaw(action, file.kind, file.tensors);
  const chosen = wanted === undefined || wanted instanceof RegExp
    ? weightMatrices(file.kind, file.tensors).filter(({ name }) => name.search(wanted ?? "") >= 0)
    : tensorsNamed(action, file, wanted);
  if (chosen.length === 0) {
    const matching = wanted instanceof RegExp ? ` that matches ${wanted}` : "";
    throw new RangeError(
      `Cannot ${action}: the model has no weight matrix${matching}. List the names in tensors`,
    );
  }
  return { file, chosen };
}

function tensorsNamed(action: string, file: TensorFile, names: readonly string[]): TensorInfo[] {
  const byName = new Map(file.tensors.map((info) => [info.name, info]));
  return [...new Set(names)].map((name) => {
    const info = byName.get(name);
    if (!info) throw new RangeError(`Cannot ${action}: the model has no tensor "${name}"`);
    return info;
  });
}

/** Throws unless the option `name` has an entry for each chosen tensor, if it is given at all. */
export function assertCovers(
  action: string,
  name: string,
  option: object | undefined,
  chosen: readonly TensorInfo[],
): void {
  const missing = option && chosen.find((tensor) => !Object.hasOwn(option, tensor.name));
  if (!missing) return;
  throw new RangeError(
    `Cannot ${action}: ${name} has no entry for "${missing.name}". Give one for each tensor, ` +
      "by name, or choose fewer with the tensors option",
  );
}

/** What a study does with one tensor of a model. */
export type Study<Result> = (
  tensor: Field | QuantizedTensor,
  info: TensorInfo,
  report: (step: Progress) => void,
) => Promise<Result>;

/** Reads and studies one tensor after another. Progress counts values. */
export async function mapTensors<Result>(
  file: TensorFile,
  chosen: readonly TensorInfo[],
  report: (progress: Progress) => void,
  study: Study<Result>,
): Promise<Result[]> {
  const total = chosen.reduce((sum, { shape }) => sum + countOf(shape), 0);
  const results: Result[] = [];
  let done = 0;
  for (const info of chosen) {
    const count = countOf(info.shape);
    const tensor = await file.read(info.name);
    assertUnmasked(`measure "${info.name}"`, tensor);
    const reportStep = (step: Progress): void =>
      report({ done: done + Math.floor(count * step.done / step.total), total });
    try {
      results.push(await study(tensor, info, reportStep));
    } catch (error) {
      if (error instanceof RangeError) error.message += ` (tensor "${info.name}")`;
      throw error;
    }
    done += count;
  }
  return results;
}
