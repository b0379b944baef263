// Lets a tape's dispatches use other memory in place of one of its own, which saves a copy.

import type { Command, Dispatch } from "./commands.ts";
import type { Memory } from "./memory.ts";
import type { PooledBuffer } from "./pool.ts";
import type { Tape } from "./tape.ts";

/** The dispatches of a tape that name one buffer. */
export class Socket {
  private constructor(private readonly own: PooledBuffer, private readonly places: number[]) {}

  /** The socket for `memory`, if it has one buffer and no command is a copy, which could name it. */
  static of({ commands }: Tape, { soleBuffer: own }: Memory): Socket | undefined {
    if (!own || commands.some((command) => typeof command === "function")) return undefined;
    const namesOwn = (at: number): boolean =>
      (commands[at] as Dispatch).windows.some(({ pooled }) => pooled === own);
    return new Socket(own, [...commands.keys()].filter(namesOwn));
  }

  /** Changes a copy of the tape's `commands` to use `memory`. Returns false if it does not fit. */
  plug(commands: Command[], { soleBuffer: other }: Memory): boolean {
    if (other?.size !== this.own.size) return false;
    for (const at of this.places) {
      const dispatch = commands[at] as Dispatch;
      const windows = dispatch.windows
        .map((window) => window.pooled === this.own ? { ...window, pooled: other } : window);
      commands[at] = { ...dispatch, windows, bound: undefined, queuedAt: -1 };
    }
    return true;
  }
}
