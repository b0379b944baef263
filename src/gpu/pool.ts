// Reuses buffers, since making one costs more than dispatching a small kernel.

import { guarded, OutOfGpuMemory } from "./errors.ts";
import { ceilPowerOfTwo, roundUp } from "../base/integers.ts";

/** What a pool needs of the queue whose commands name its buffers. */
interface Commands {
  readonly device: GPUDevice;
  flush(): void;
  drain(): Promise<void>;
}

/** A buffer on loan from a pool. Its contents are whatever its last user left. */
export interface PooledBuffer {
  readonly id: number;
  readonly buffer: GPUBuffer;
  readonly size: number;
}

/** A run of bytes in one buffer. */
export interface Window {
  readonly pooled: PooledBuffer;
  readonly offset: number;
  readonly size: number;
}

/** Where memory gets its buffers. */
export interface Lender {
  /** The size of the buffer that `take` lends for `bytes`. */
  sizeFor(bytes: number): number;
  /** Lends a buffer of at least `bytes`. */
  take(bytes: number): Promise<PooledBuffer>;
  /** Takes a buffer back. Work already queued on it still runs before any later use. */
  give(pooled: PooledBuffer): void;
}

let nextId = 0;
const pools = new Set<WeakRef<Pool>>();

/** Destroys the idle buffers of every device. */
export function trimPools(): void {
  for (const each of pools) {
    const pool = each.deref();
    if (pool) pool.trim();
    else pools.delete(each);
  }
}

/** Buffers of one usage. */
export class Pool implements Lender {
  /** Bytes on loan. */
  lentBytes = 0;
  /** Bytes kept for reuse. */
  idleBytes = 0;
  /** Bytes that lie idle in `reserves`. */
  reservedBytes = 0;
  readonly reserves: Set<{ empty(): void }> = new Set();
  readonly #idle = new Map<number, PooledBuffer[]>();

  /** No buffer is larger than `capacity`, and neither are all the idle ones together. */
  constructor(
    private readonly queue: Commands,
    private readonly label: string,
    private readonly usage: number,
    private readonly capacity: number,
    private readonly budget: number = Infinity,
  ) {
    pools.add(new WeakRef(this));
  }

  sizeFor(bytes: number): number {
    // Sixteen sizes between powers of two waste at most 6%, and let similar requests share buffers.
    const step = Math.max(256, ceilPowerOfTwo(bytes) / 32);
    return Math.min(roundUp(Math.max(bytes, 1), step), this.capacity);
  }

  async take(bytes: number): Promise<PooledBuffer> {
    const size = this.sizeFor(bytes);
    let pooled = this.#idle.get(size)?.pop();
    if (pooled) this.idleBytes -= size;
    else pooled = await this.#create(size);
    this.lentBytes += size;
    return pooled;
  }

  give(pooled: PooledBuffer): void {
    this.lentBytes -= pooled.size;
    if (this.idleBytes + pooled.size > this.capacity) this.#destroyIdle();
    if (!this.#idle.has(pooled.size)) this.#idle.set(pooled.size, []);
    this.#idle.get(pooled.size)!.push(pooled);
    this.idleBytes += pooled.size;
  }

  /** Destroys the idle buffers, those of the reserves too. */
  trim(): void {
    for (const reserve of this.reserves) reserve.empty();
    this.#destroyIdle();
  }

  #destroyIdle(): void {
    this.queue.flush(); // Commands not yet submitted may name them.
    for (const buffers of this.#idle.values()) {
      for (const pooled of buffers) pooled.buffer.destroy();
    }
    this.#idle.clear();
    this.idleBytes = 0;
  }

  async #create(size: number): Promise<PooledBuffer> {
    const { device } = this.queue;
    const descriptor = { label: this.label, size, usage: this.usage };
    const spareBytes = (): number => this.idleBytes + this.reservedBytes;
    try {
      if (this.lentBytes + spareBytes() + size > this.budget) throw new OutOfGpuMemory();
      const buffer = await guarded(device, () => device.createBuffer(descriptor));
      return { id: nextId++, buffer, size };
    } catch (error) {
      if (!(error instanceof OutOfGpuMemory) || spareBytes() === 0) throw error;
      this.trim();
      await this.queue.drain();
      return this.#create(size);
    }
  }
}
