// Progress reports and cancellation, for long calls on either back end.

import type { OptionNames } from "./options.ts";

/** How far a call has come, in units of its own choosing. */
export interface Progress {
  /** The work done so far. */
  done: number;
  /** All the work. The last report has `done === total`. */
  total: number;
}

/** The options of every call that may take long. */
export interface ProgressOptions {
  /** Makes the call reject with the signal's reason at its next step. */
  signal?: AbortSignal;
  /** Called after each step. */
  onProgress?: (progress: Progress) => void;
}

/** Their names. */
export const PROGRESS_OPTIONS: OptionNames<ProgressOptions> = { signal: true, onProgress: true };

const LONGEST_BLOCKING_MS = 50;
let lastPause = 0;

/** Reports progress, lets timers and signal handlers run now and then, and throws if aborted. */
export async function checkpoint(
  { signal, onProgress }: ProgressOptions,
  done: number,
  total: number,
): Promise<void> {
  onProgress?.({ done, total });
  if (done < total && performance.now() - lastPause > LONGEST_BLOCKING_MS) {
    await new Promise((resume) => setTimeout(resume));
    lastPause = performance.now();
  }
  signal?.throwIfAborted();
}
