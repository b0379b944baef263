// What the runner knows of an operand of any kind: where it lives, and what it borrows.

import type { Backend } from "../gpu/backend.ts";
import type { Verdict } from "../gpu/verdict.ts";
import type { Trace } from "./trace.ts";

/** Something that an operation reads. */
export interface Source {
  /** Where it lives, if it is resident. */
  readonly home?: Backend;
  /** The errors that the queued work which produces it may yet report. */
  readonly verdicts: readonly Verdict[];
  /** Set if a replayable function has computed it from its inputs. */
  readonly trace?: Trace;
  /** The caller's own arrays, which are read in place for as long as the call is pending. */
  readonly borrowed?: readonly Borrowed[];
}

/** One of the caller's arrays, and the size that it had when it was checked. */
interface Borrowed {
  readonly array: ArrayBufferView | ArrayBuffer;
  readonly size: number;
}

/** The source for arrays on the host. */
export function borrow(action: string, ...arrays: (ArrayBufferView | ArrayBuffer)[]): Source {
  const buffers = arrays.map((array) => ArrayBuffer.isView(array) ? array.buffer : array);
  if (buffers.some((buffer) => (buffer as ArrayBuffer).detached)) {
    throw new TypeError(`Cannot ${action}: an array's buffer is detached, as after a transfer`);
  }
  return { verdicts: [], borrowed: arrays.map((array) => ({ array, size: array.byteLength })) };
}

/** Runs `work`. Whatever comes of it, the call rejects if an array was detached or resized. */
export function watchBorrowed<T>(
  action: string,
  sources: readonly (Source | undefined)[],
  work: () => Promise<T>,
): Promise<T> {
  const borrowed = sources.flatMap((source) => source?.borrowed ?? []);
  return work().finally(() => {
    if (borrowed.every(({ array, size }) => array.byteLength === size)) return;
    throw new TypeError(
      `Cannot ${action}: an array's buffer was detached or resized while the call was pending. ` +
        "Await the call first, or give it a copy",
    );
  });
}
