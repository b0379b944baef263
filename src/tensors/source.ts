// What the runner knows of an operand of any kind: where it lives, and what it borrows.

import type { Backend } from "../gpu/backend.ts";
import type { Verdict } from "../gpu/verdict.ts";

/** Something that an operation reads. */
export interface Source {
  /** Where it lives, if it is resident. */
  readonly home?: Backend;
  /** The work behind it that is not yet known to be sound. */
  readonly verdicts: readonly Verdict[];
  /** The caller's own arrays, which are read in place for as long as the call is pending. */
  readonly borrowed?: readonly (ArrayBufferView | ArrayBuffer)[];
}

/** The source for arrays on the host. */
export function borrow(action: string, ...arrays: (ArrayBufferView | ArrayBuffer)[]): Source {
  if (
    arrays.some((array) => (("buffer" in array ? array.buffer : array) as ArrayBuffer).detached)
  ) {
    throw new TypeError(`Cannot ${action}: an array's buffer is detached, as after a transfer`);
  }
  return { verdicts: [], borrowed: arrays };
}

/** Runs `work`. Whatever comes of it, the call rejects if a borrowed array was taken away. */
export function watchBorrowed<T>(
  action: string,
  sources: readonly (Source | undefined)[],
  work: () => Promise<T>,
): Promise<T> {
  const arrays = sources.flatMap((source) => source?.borrowed ?? []);
  const sizes = arrays.map(({ byteLength }) => byteLength);
  return work().finally(() => {
    if (arrays.every(({ byteLength }, i) => byteLength === sizes[i])) return;
    throw new TypeError(
      `Cannot ${action}: an array's buffer was detached or resized while the call was pending. ` +
        "Await the call first, or give it a copy",
    );
  });
}
