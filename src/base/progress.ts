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

/**
 * Reports progress and throws if the call was aborted. Now and then it returns a pause to await, in
 * which timers and signal handlers run.
 */
export function checkpoint(
  { signal, onProgress }: ProgressOptions,
  done: number,
  total: number,
): Promise<void> | undefined {
  onProgress?.({ done, total });
  signal?.throwIfAborted();
  if (done >= total || performance.now() - lastPause <= LONGEST_BLOCKING_MS) return;
  return new Promise((resume) => setTimeout(resume)).then(() => {
    lastPause = performance.now();
    signal?.throwIfAborted();
  });
}

/** Reports that so many more units are done. */
export type Advance = (units: number) => Promise<void> | undefined;

/** A call under way, on either back end: where its progress goes, and what stops it. */
export class Task implements ProgressOptions {
  readonly signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  #reported = false;

  constructor({ signal, onProgress }: ProgressOptions) {
    this.signal = signal;
    this.onProgress = onProgress && ((progress) => {
      this.#reported = true;
      onProgress(progress);
    });
  }

  /** Gives work that had no steps its one report. */
  finish(): void {
    if (!this.#reported) this.onProgress?.({ done: 1, total: 1 });
  }

  /** See {@link checkpoint}. */
  checkpoint(done: number, total: number): Promise<void> | undefined {
    return checkpoint(this, done, total);
  }

  /** Counts towards `total` for work that is done in several places. */
  meter(total: number): Advance {
    let done = 0;
    return (units) => this.checkpoint(done += units, total);
  }

  /** Runs a side step whose checkpoints report nothing, so that progress never goes back. */
  async silently<T>(step: () => Promise<T>): Promise<T> {
    const { onProgress } = this;
    this.onProgress = undefined;
    try {
      return await step();
    } finally {
      this.onProgress = onProgress;
    }
  }
}
