// Sets two files or models side by side, tensor by tensor.

import { hasErrorCode } from "../base/errors.ts";
import { checkOptions, type OptionNames } from "../base/options.ts";
import type { Progress } from "../base/progress.ts";
import { OPEN_OPTIONS, type OpenOptions, pathOf } from "../io/contents.ts";
import type { Entry, TensorInfo } from "../io/types.ts";
import { compare, type CompareOptions } from "../metrics/compare/compare.ts";
import type { Comparison } from "../metrics/compare/comparison.ts";
import type { DeviceOptions } from "../tensors/placement.ts";
import { countOf, show } from "../tensors/shape.ts";
import { type Pair, pairTensors } from "./pair_tensors.ts";

/**
 * Options of {@link compareFiles}. `transpose` applies to the reference, and a raw `shape` and
 * `type` to whichever file has no header. Progress counts values, after the bytes of any download.
 */
export interface CompareFilesOptions extends OpenOptions, DeviceOptions {
  /** The names of the tensors to compare, or a pattern for them. Default: all. */
  tensors?: RegExp | readonly string[];
  /** Marks missing values in the reference. Default: what it declares for each tensor. */
  fillValue?: number;
}

/** What {@link compareFiles} found for one tensor. */
export interface TensorComparison {
  /** Its name, which for a checkpoint against a GGUF is the GGUF's. */
  name: string;
  /** What the reference has under that name, if anything. */
  reference?: TensorInfo;
  /** The same for the approximation. */
  approximation?: TensorInfo;
  /** The figures of `compare`, unless there is a `note`. */
  comparison?: Comparison;
  /** Why there are no figures: one side lacks it, the shapes differ, or it cannot be read. */
  note?: string;
}

const OPTIONS: OptionNames<CompareFilesOptions> = {
  ...OPEN_OPTIONS,
  device: true,
  tensors: true,
  fillValue: true,
};

/**
 * Measures how far each tensor of `approximation` is from the one of that name in `reference`,
 * holding one pair at a time. Each is anything that `openTensors` opens, or a .fwb file. A Hugging
 * Face model is matched with its GGUF as conversion renames and reorders it.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compareFiles, saveTensors } from "@fewbits/fewbits/io";
 *
 * const folder = await Deno.makeTempDir();
 * await saveTensors(`${folder}/a.safetensors`, { w: Float32Array.of(1), b: Float32Array.of(0) });
 * await saveTensors(`${folder}/b.safetensors`, { w: Float32Array.of(1.5) });
 *
 * const tensors = await compareFiles(`${folder}/a.safetensors`, `${folder}/b.safetensors`);
 * assert.equal(tensors.find(({ name }) => name === "w")?.comparison?.maxAbs, 0.5);
 * assert.equal(tensors.find(({ name }) => name === "b")?.note, "only in the reference");
 * ```
 */
export async function compareFiles(
  reference: string | URL,
  approximation: string | URL,
  options: CompareFilesOptions = {},
): Promise<TensorComparison[]> {
  checkOptions("compare files", options, OPTIONS);
  const { device, signal, fillValue, onProgress } = options;
  const pairs = await pairTensors(pathOf(reference), pathOf(approximation), options);
  const countIn = ({ reference }: Pair): number => reference ? countOf(reference.shape) : 0;
  const total = pairs.reduce((sum, pair) => sum + countIn(pair), 0);
  const results: TensorComparison[] = [];
  let done = 0;
  for (const pair of pairs) {
    signal?.throwIfAborted();
    const report = (step: Progress): void =>
      onProgress?.({
        done: done + Math.floor(countIn(pair) * step.done / (step.total || 1)),
        total,
      });
    results.push({
      name: pair.name,
      ...pair.reference && { reference: infoOf(pair.reference) },
      ...pair.approximation && { approximation: infoOf(pair.approximation) },
      ...await measure(pair, { device, signal, fillValue, onProgress: report }),
    });
    onProgress?.({ done: done += countIn(pair), total });
  }
  return results;
}

async function measure(
  { reference, approximation }: Pair,
  options: CompareOptions,
): Promise<Pick<TensorComparison, "comparison" | "note">> {
  if (!approximation) return { note: "only in the reference" };
  if (!reference) return { note: "only in the approximation" };
  const [shape, otherShape] = [reference.shape, approximation.shape];
  if (show(withoutLeadingOnes(shape)) !== show(withoutLeadingOnes(otherShape))) {
    return { note: `the shapes ${show(shape)} and ${show(otherShape)} differ` };
  }
  try {
    const [exact, other] = [await reference.read(), await approximation.read()];
    return { comparison: await compare(exact, { ...other, shape }, options) };
  } catch (error) {
    if (!hasErrorCode(error, "UNSUPPORTED_FILE")) throw error;
    return { note: error.message };
  }
}

/** Leading axes of length 1, which GGUF drops, change neither the values nor their order. */
function withoutLeadingOnes(shape: readonly number[]): readonly number[] {
  const first = shape.findIndex((length) => length !== 1);
  return first < 0 ? [] : shape.slice(first);
}

function infoOf({ name, shape, type }: Entry): TensorInfo {
  return { name, shape, type };
}
