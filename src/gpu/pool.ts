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
export class Pool {
  /** Bytes on loan. */
  lentBytes = 0;
  /** Bytes kept for reuse. */
  idleBytes = 0;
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

  /** Lends a buffer of at least `bytes`. */
  async take(bytes: number): Promise<PooledBuffer> {
    // Sixteen sizes between powers of two waste at most 6%, and let similar requests share buffers.
    const step = Math.max(256, ceilPowerOfTwo(bytes) / 32);
    const size = Math.min(roundUp(Math.max(bytes, 1), step), this.capacity);
    let pooled = this.#idle.get(size)?.pop();
    if (pooled) this.idleBytes -= size;
    else pooled = await this.#create(size);
    this.lentBytes += size;
    return pooled;
  }

  /** Takes a buffer back. Work already queued on it still runs before any later use. */
  give(pooled: PooledBuffer): void {
    this.lentBytes -= pooled.size;
    if (this.idleBytes + pooled.size > this.capacity) this.trim();
    if (!this.#idle.has(pooled.size)) this.#idle.set(pooled.size, []);
    this.#idle.get(pooled.size)!.push(pooled);
    this.idleBytes += pooled.size;
  }

  /** Destroys the idle buffers. */
  trim(): void {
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
    try {
      if (this.lentBytes + this.idleBytes + size > this.budget) throw new OutOfGpuMemory();
      const buffer = await guarded(device, () => device.createBuffer(descriptor));
      return { id: nextId++, buffer, size };
    } catch (error) {
      if (!(error instanceof OutOfGpuMemory) || this.idleBytes === 0) throw error;
      this.trim();
      await this.queue.drain();
      return this.#create(size);
    }
  }
}
