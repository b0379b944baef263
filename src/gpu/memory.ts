// GPU memory of any size, and the runs of bytes that kernels and transfers address in it.

import { GpuFailure } from "./errors.ts";
import { roundUp } from "../base/integers.ts";
import { type Pool, type PooledBuffer, trimPools, type Window } from "./pool.ts";

/** A run of bytes in GPU memory. It starts on a multiple of 4. */
export interface Span {
  readonly memory: Memory;
  readonly offset: number;
  readonly size: number;
}

/** Bytes on either side of the bus. A kernel can be bound to both kinds. */
export type Bytes = Span | Uint8Array;

/** The length of bytes on either side of the bus. */
export function sizeOf(bytes: Bytes): number {
  return bytes instanceof Uint8Array ? bytes.byteLength : bytes.size;
}

/** The `size` bytes from `offset` on, without copying. */
export function slice<T extends Bytes>(bytes: T, offset: number, size: number): T {
  if (bytes instanceof Uint8Array) return bytes.subarray(offset, offset + size) as T;
  return { memory: bytes.memory, offset: bytes.offset + offset, size } as T;
}

/** The buffers of one `Memory`. They are held apart, so that its finalizer can give them back. */
interface Loan {
  readonly pool: Pool;
  buffers?: PooledBuffer[];
}

const abandoned = new FinalizationRegistry<Loan>(repay);
/** The loans of all memory that has outlived its job. */
const lasting = new Set<Loan>();

function repay(loan: Loan): void {
  for (const pooled of loan.buffers ?? []) loan.pool.give(pooled);
  loan.buffers = undefined;
  lasting.delete(loan);
}

/** Frees all memory that has outlived its job, and returns all idle buffers to the driver. */
export function freeLastingMemory(): void {
  lasting.forEach(repay);
  trimPools();
}

/** One array of bytes, held in as many buffers as it takes. It is also the span of all of them. */
export class Memory implements Span {
  readonly memory: Memory = this;
  readonly offset = 0;
  #freed = false;
  #holders = 1;
  readonly #shares: Memory[] = [];

  private constructor(
    private readonly loan: Loan,
    readonly size: number,
    private readonly segment: number,
    /** Where the bytes are instead, if the GPU has no room for them. */
    readonly spilled?: Uint8Array,
  ) {}

  /** Takes `size` bytes from `pool`, in buffers of `segment` bytes. */
  static async allocate(pool: Pool, size: number, segment: number): Promise<Memory> {
    const loan = { pool, buffers: [] as PooledBuffer[] };
    try {
      // Even empty memory has a buffer, so that it can be bound.
      for (let at = 0; at < size || at === 0; at += segment) {
        loan.buffers.push(await pool.take(Math.min(segment, size - at)));
      }
    } catch (error) {
      repay(loan);
      throw error;
    }
    return new Memory(loan, size, segment);
  }

  /** Zeroed memory that stays on the host, and that a job sends to the GPU a binding at a time. */
  static spill(pool: Pool, size: number): Memory {
    return new Memory({ pool }, size, size, new Uint8Array(size));
  }

  /** The buffers that hold `size` bytes from `offset` on, to the end of the last word. */
  windows(offset: number, size: number): Window[] {
    const { buffers } = this.loan;
    if (!buffers) throw new GpuFailure("a tensor was disposed before the call had resolved");
    const windows: Window[] = [];
    const end = offset + roundUp(size, 4);
    let at = offset;
    do {
      const index = Math.min(Math.floor(at / this.segment), buffers.length - 1);
      const length = Math.min(end, (index + 1) * this.segment) - at;
      if (length === 0 && at < end) throw new RangeError("Cannot address bytes past the end");
      windows.push({ pooled: buffers[index], offset: at - index * this.segment, size: length });
      at += length;
    } while (at < end);
    return windows;
  }

  /** Notes that no job will free this memory. The garbage collector will, if nobody else does. */
  outliveJob(): void {
    if (lasting.has(this.loan)) return;
    lasting.add(this.loan);
    abandoned.register(this, this.loan, this);
  }

  /** Keeps this memory for as long as `owner` lives, even once it has been freed itself. */
  shareWith(owner: Memory): void {
    this.outliveJob();
    this.#holders++;
    owner.#shares.push(this);
  }

  /** Gives the buffers back, unless they are shared. Work already queued on them is unaffected. */
  free(): void {
    if (!this.#freed) this.#release();
    this.#freed = true;
  }

  #release(): void {
    if (--this.#holders > 0) return;
    repay(this.loan);
    abandoned.unregister(this);
    for (const shared of this.#shares) shared.#release();
    this.#shares.length = 0;
  }
}
