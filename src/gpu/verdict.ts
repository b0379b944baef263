// Errors that come to light after the call that caused them has returned.

import type { Memory } from "./memory.ts";

/** The outcome of queued work. Resident results carry the open verdicts of all they come from. */
export interface Verdict {
  /** Known to have found nothing wrong, so that nobody need carry it further. */
  cleared: boolean;
  /** What was found wrong, once that is known. */
  error?: Error;
  /** Settles when the device has accepted or refused a submission. */
  readonly submitted?: Promise<void>;
  /** Words that a kernel sets on finding bad data, and what they mean. */
  readonly flag?: {
    readonly memory: Memory;
    explain(words: Uint32Array): Error | undefined;
  };
}

/** Records the outcome. */
export function conclude(verdict: Verdict, error?: Error): void {
  verdict.error = error;
  verdict.cleared = error === undefined;
}

/** The verdicts not yet cleared, up to the first known error. A read reports only the first. */
export function stillOpen(verdicts: Set<Verdict>): Verdict[] {
  const open: Verdict[] = [];
  for (const verdict of verdicts) {
    if (!verdict.cleared) open.push(verdict);
    if (verdict.error) break;
  }
  return open;
}

/** The verdicts whose flags have not been read. */
export function withUnreadFlags(verdicts: Set<Verdict>): Verdict[] {
  return [...verdicts].filter(({ flag, cleared, error }) => flag && !cleared && !error);
}
