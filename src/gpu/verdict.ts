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

/** Those that a read could still report, which none after the first error can be. */
export function stillOpen(verdicts: Set<Verdict>): Verdict[] {
  const open = [...verdicts].filter(({ cleared }) => !cleared);
  return open.slice(0, open.findIndex(({ error }) => error) + 1 || open.length);
}

/** Those that wait for their flag to be read. */
export function withUnreadFlags(verdicts: Set<Verdict>): Verdict[] {
  return [...verdicts].filter(({ flag, cleared, error }) => flag && !cleared && !error);
}
