// GPU memory of any size, and the runs of bytes that kernels and transfers address in it.

import { GpuFailure } from "./errors.ts";
import { roundUp } from "../base/integers.ts";
import { type Lender, type Pool, type PooledBuffer, trimPools, type Window } from "./pool.ts";
import { Reserve } from "./reserve.ts";

/** The most bytes that fewbits binds at once, whatever a device allows. */
export const MOST_BINDING_BYTES = 2 ** 31;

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
  readonly lender: Lender;
  buffers: PooledBuffer[] | undefined;
  reserve: Reserve | undefined;
}

// Registering a finalizer is a large part of a repeated product's time on the host.
const YOUNG_BYTES = 64 << 10;
const MOST_YOUNG = 256;

const abandoned = new FinalizationRegistry<Loan>(repayLasting);
/** The loans of all memory that has outlived its job, but for the young. */
const lasting = new Set<Loan>();
/** Small memory that has just outlived its job, and has no finalizer yet. */
const young: Memory[] = [];

function repay(loan: Loan): void {
  loan.buffers?.forEach((pooled) => loan.lender.give(pooled));
  loan.buffers = undefined;
  loan.reserve?.close();
}

function repayLasting(loan: Loan): void {
  repay(loan);
  lasting.delete(loan);
}

function registerYoung(): void {
  for (const memory of young.splice(0)) memory.outliveJob();
}

/** Frees all memory that has outlived its job, and returns all idle buffers to the driver. */
export function freeLastingMemory(): void {
  registerYoung();
  lasting.forEach(repayLasting);
  trimPools();
}

/** One array of bytes, held in as many buffers as it takes. It is also the span of all of them. */
export class Memory implements Span {
  readonly memory: Memory = this;
  readonly offset = 0;
  #freed = false;
  #holders = 1;
  #registered = false;
  #shares?: Memory[];

  private constructor(
    private readonly loan: Loan,
    readonly size: number,
    private readonly segment: number,
    /** Where the bytes are instead, if the GPU has no room for them. */
    readonly spilled?: Uint8Array,
  ) {}

  /** Takes `size` bytes from `lender`, in buffers of `segment` bytes. */
  static async allocate(lender: Lender, size: number, segment: number): Promise<Memory> {
    const loan = { lender, buffers: [] as PooledBuffer[], reserve: undefined };
    try {
      // Even empty memory has a buffer, so that it can be bound.
      for (let at = 0; at < size || at === 0; at += segment) {
        loan.buffers.push(await lender.take(Math.min(segment, size - at)));
      }
    } catch (error) {
      repay(loan);
      throw error;
    }
    return new Memory(loan, size, segment);
  }

  /** Zeroed memory that stays on the host, and that a job sends to the GPU a binding at a time. */
  static spill(pool: Pool, size: number): Memory {
    const loan = { lender: pool, buffers: undefined, reserve: undefined };
    return new Memory(loan, size, size, new Uint8Array(size));
  }

  /** Memory that owns `buffers`, which came from `lender`. Its bytes are in the first. */
  static around(lender: Lender, buffers: PooledBuffer[], size: number): Memory {
    return new Memory({ lender, buffers, reserve: undefined }, size, MOST_BINDING_BYTES);
  }

  get lender(): Lender {
    return this.loan.lender;
  }

  /** Its buffer, if it has just one. */
  get soleBuffer(): PooledBuffer | undefined {
    return this.loan.buffers?.length === 1 ? this.loan.buffers[0] : undefined;
  }

  /** Whether its buffers have been given back. */
  get gone(): boolean {
    return !this.loan.buffers;
  }

  /** Whether its owner has freed it. Others may still hold it. */
  get freed(): boolean {
    return this.#freed || this.gone;
  }

  /** The reserve for work that reads this memory again and again. It lasts as long as the memory. */
  reserveIn(pool: Pool): Reserve {
    return this.loan.reserve ??= new Reserve(pool);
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
    if (this.#registered || this.gone) return;
    this.#registered = true;
    lasting.add(this.loan);
    abandoned.register(this, this.loan, this);
  }

  /** The same for memory that is likely to be freed soon. If it is small, it is noted later. */
  outliveJobBriefly(): void {
    if (this.size > YOUNG_BYTES) this.outliveJob();
    else if (young.push(this) >= MOST_YOUNG) registerYoung();
  }

  /** Keeps this memory for as long as `owner` lives, even once it has been freed itself. */
  shareWith(owner: Memory): void {
    this.outliveJob();
    this.hold();
    (owner.#shares ??= []).push(this);
  }

  /** Gives the buffers back, unless they are shared. Work already queued on them is unaffected. */
  free(): void {
    if (!this.#freed) this.release();
    this.#freed = true;
  }

  /** Keeps the buffers until a matching `release`, even if the memory is freed meanwhile. */
  hold(): void {
    this.#holders++;
  }

  release(): void {
    if (--this.#holders > 0) return;
    repay(this.loan);
    if (this.#registered) {
      lasting.delete(this.loan);
      abandoned.unregister(this);
    }
    while (this.#shares?.length) this.#shares.pop()!.release();
  }
}
