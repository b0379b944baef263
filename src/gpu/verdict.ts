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
  readonly flag?: Flag;
}

/** Words that a kernel sets on finding bad data, and what they mean. */
export interface Flag {
  readonly memory: Memory;
  explain(words: Uint32Array): Error | undefined;
}

/** Records the outcome. */
export function conclude(verdict: Verdict, error?: Error): void {
  verdict.error = error;
  verdict.cleared = error === undefined;
}

/** Adds the open ones among `others` to `verdicts`. */
export function inherit(verdicts: Set<Verdict>, others: readonly Verdict[]): void {
  for (const verdict of others) if (!verdict.cleared) verdicts.add(verdict);
}

/**
 * The verdicts that a result must carry: those not yet cleared, up to the first known error, since
 * a read reports only the first. Their flags stay in memory for as long as `owner` does.
 */
export function passOn(verdicts: Set<Verdict>, owner: Memory): Verdict[] {
  const open: Verdict[] = [];
  for (const verdict of verdicts) {
    if (verdict.cleared) continue;
    open.push(verdict);
    verdict.flag?.memory.shareWith(owner);
    if (verdict.error) break;
  }
  return open;
}

/** The verdicts whose flags have not been read. */
export function withUnreadFlags(verdicts: Set<Verdict>): Verdict[] {
  return [...verdicts].filter(({ flag, cleared, error }) => flag && !cleared && !error);
}
