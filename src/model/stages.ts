// Progress for work on a model, which goes through several stages.

import { type Advance, type Progress, Task } from "../base/progress.ts";
import type { Device } from "../gpu/backend.ts";

/** How far one stage has come. Each stage counts from zero, in units of its own. */
export interface StageProgress extends Progress {
  /** What is being done, as in `"Downloading"` or `"Quantizing"`. */
  stage: string;
}

/** The options of work that has stages. */
export interface StageOptions {
  /** Makes the call reject with the signal's reason at its next step. */
  signal?: AbortSignal;
  /** Called after each step. */
  onProgress?: (progress: StageProgress) => void;
}

/** The options of work that runs a model, once its device is known. */
export interface RunOptions extends StageOptions {
  readonly device: Device;
}

/** The options for one stage, whose reports then carry its name. */
export function inStage<Options extends StageOptions>(
  stage: string,
  options: Options,
): Omit<Options, "onProgress"> & { onProgress(progress: Progress): void } {
  return { ...options, onProgress: (progress) => options.onProgress?.({ ...progress, stage }) };
}

/** Starts a stage of `total` units, which should take about equally long. */
export async function startStage(
  stage: string,
  total: number,
  options: StageOptions,
): Promise<Advance> {
  const advance = new Task(inStage(stage, options)).meter(total);
  await advance(0);
  return advance;
}
