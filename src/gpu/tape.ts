// Commands that jobs have put aside instead of queueing them, and the memory that they name.

import type { Command } from "./commands.ts";
import { GpuFailure } from "./errors.ts";
import { Memory } from "./memory.ts";
import type { Lender, PooledBuffer } from "./pool.ts";
import type { Flag } from "./verdict.ts";

/** Up to this many bytes no buffer is lent twice, so that independent dispatches need not wait. */
const UNSHARED_BYTES = 32 << 20;

/** Lends buffers from a source, and keeps those that come back until it is closed. */
class Lease implements Lender {
  /** Every buffer that it has lent, and their size in all. */
  readonly buffers: PooledBuffer[] = [];
  bytes = 0;
  #idle?: PooledBuffer[] = [];

  constructor(private readonly source: Lender) {}

  sizeFor(bytes: number): number {
    return this.source.sizeFor(bytes);
  }

  async take(bytes: number): Promise<PooledBuffer> {
    const size = this.sizeFor(bytes);
    const at = this.#idle?.findLastIndex((pooled) => pooled.size === size) ?? -1;
    if (at >= 0 && this.bytes + size > UNSHARED_BYTES) return this.#idle!.splice(at, 1)[0];
    const pooled = await this.source.take(bytes);
    this.buffers.push(pooled);
    this.bytes += size;
    return pooled;
  }

  give(pooled: PooledBuffer): void {
    if (this.#idle) this.#idle.push(pooled);
    else this.source.give(pooled);
  }

  /** The idle buffers as memory. Any other goes back to the source when it is given. */
  close(): Memory {
    const memory = Memory.around(this.source, this.#idle!, this.bytes);
    this.#idle = undefined;
    return memory;
  }
}

/** Jobs write it, and take their memory from it. `Job.play` then queues it any number of times. */
export class Tape implements Disposable {
  readonly commands: Command[] = [];
  /** The flags that the commands may set. */
  readonly flags: Flag[] = [];
  readonly lease: Lease;
  readonly #held = new Set<Memory>();
  /** From the finish on: what the tape owns, and all that must not be freed. */
  #finished?: { readonly own: Memory; readonly needs: readonly Memory[] };

  constructor(source: Lender) {
    this.lease = new Lease(source);
  }

  /** Whether memory that the commands name may be in other hands by now. */
  get spoilt(): boolean {
    for (const memory of this.#held) if (memory.gone) return true; // As after `disposeAll`.
    return this.#finished?.needs.some((memory) => memory.freed) ?? false;
  }

  /** Whether the commands name nothing but the operands and the lease, and set no flag. */
  get selfContained(): boolean {
    return this.flags.length === 0 && ![...this.#held].some((memory) => memory.freed);
  }

  /** Appends a command that names `memories`. */
  add(command: Command, memories: readonly Memory[]): void {
    if (this.#finished) throw new GpuFailure("a replayable function did not await the call");
    this.commands.push(command);
    for (const memory of memories) if (memory.lender !== this.lease) this.hold(memory);
  }

  /** Notes a flag, and returns its memory. */
  addFlag(flag: Flag): Memory {
    this.flags.push(flag);
    this.hold(flag.memory);
    return flag.memory;
  }

  /** If `memory` is freed before the finish, it becomes the tape's. If later, the tape is spoilt. */
  hold(memory: Memory): void {
    if (this.#finished || this.#held.has(memory)) return;
    this.#held.add(memory);
    memory.hold();
  }

  /** Ends the writing. */
  finish(): void {
    if (this.#finished) return;
    const own = this.lease.close();
    own.outliveJob();
    this.#finished = { own, needs: [own, ...this.#held].filter((memory) => !memory.freed) };
    for (const memory of this.#held) {
      if (memory.freed) memory.shareWith(own);
      memory.release();
    }
  }

  [Symbol.dispose](): void {
    this.finish();
    this.#finished!.own.free();
  }
}
