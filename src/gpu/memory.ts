// GPU memory of any size, and the runs of bytes that kernels and transfers address in it.

import { GpuFailure } from "./errors.ts";
import { roundUp, runs } from "./integers.ts";
import type { Pool, Slab } from "./pool.ts";
import type { Window } from "./queue.ts";

/** A run of bytes in GPU memory. It starts on a multiple of 4. */
export interface Span {
  readonly memory: Memory;
  readonly offset: number;
  readonly size: number;
}

/** Bytes on either side of the bus. A kernel can be bound to both kinds. */
export type Bytes = Span | Uint8Array;

/** The `size` bytes from `offset` on, without copying. */
export function slice<T extends Bytes>(bytes: T, offset: number, size: number): T {
  if (bytes instanceof Uint8Array) return bytes.subarray(offset, offset + size) as T;
  return { memory: bytes.memory, offset: bytes.offset + offset, size } as T;
}

/** The bytes under a typed array, without copying. */
export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

const abandoned = new FinalizationRegistry<{ pool: Pool; slabs: Slab[] }>(({ pool, slabs }) => {
  for (const slab of slabs) pool.give(slab);
});

/** One array of bytes, held in as many buffers as it takes. As a span, it covers itself. */
export class Memory implements Span {
  readonly memory: Memory = this;
  readonly offset = 0;
  #slabs?: Slab[];
  #freed = false;
  #holders = 1;
  readonly #shares: Memory[] = [];

  private constructor(
    private readonly pool: Pool,
    slabs: Slab[],
    readonly size: number,
    private readonly segment: number,
  ) {
    this.#slabs = slabs;
    abandoned.register(this, { pool, slabs }, this);
  }

  /** Takes `size` bytes from `pool`, in buffers of `segment` bytes. */
  static async allocate(pool: Pool, size: number, segment: number): Promise<Memory> {
    const slabs: Slab[] = [];
    try {
      // Even empty memory has a buffer, so that it can be bound.
      for (const [, bytes] of runs(Math.max(size, 1), segment)) slabs.push(await pool.take(bytes));
    } catch (error) {
      for (const slab of slabs) pool.give(slab);
      throw error;
    }
    return new Memory(pool, slabs, size, segment);
  }

  /** The buffers that hold `size` bytes from `offset` on, to the end of the last word. */
  windows(offset: number, size: number): Window[] {
    if (!this.#slabs) throw new GpuFailure("a tensor was disposed before the call had resolved");
    const windows: Window[] = [];
    const end = offset + roundUp(size, 4);
    let at = offset;
    do {
      const index = Math.min(Math.floor(at / this.segment), this.#slabs.length - 1);
      const length = Math.min(end, (index + 1) * this.segment) - at;
      if (length === 0 && at < end) throw new RangeError("Cannot address bytes past the end");
      windows.push({ slab: this.#slabs[index], offset: at - index * this.segment, size: length });
      at += length;
    } while (at < end);
    return windows;
  }

  /** Keeps this memory for as long as `owner` lives, even once it has been freed itself. */
  shareWith(owner: Memory): void {
    this.#holders++;
    owner.#shares.push(this);
  }

  /** Gives the buffers back, unless they are shared. Work already queued on them is unaffected. */
  free(): void {
    if (!this.#freed) this.#release();
    this.#freed = true;
  }

  #release(): void {
    if (--this.#holders > 0 || !this.#slabs) return;
    for (const slab of this.#slabs) this.pool.give(slab);
    this.#slabs = undefined;
    abandoned.unregister(this);
    for (const shared of this.#shares.splice(0)) shared.#release();
  }
}
