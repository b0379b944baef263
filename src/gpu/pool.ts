// Reuses buffers, since making one costs more than dispatching a small kernel.

import { guarded, OutOfGpuMemory } from "./errors.ts";
import { ceilPowerOfTwo, roundUp } from "../base/integers.ts";
import type { Queue } from "./queue.ts";

/** A buffer on loan from a pool. Its contents are whatever its last user left. */
export interface Slab {
  readonly id: number;
  readonly buffer: GPUBuffer;
  readonly size: number;
}

/** A run of bytes in one buffer. */
export interface Window {
  readonly slab: Slab;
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
  readonly #idle = new Map<number, Slab[]>();

  /** No buffer is larger than `capacity`, and neither are all the idle ones together. */
  constructor(
    private readonly queue: Queue,
    private readonly label: string,
    private readonly usage: number,
    private readonly capacity: number,
    private readonly budget: number = Infinity,
  ) {
    pools.add(new WeakRef(this));
  }

  /** Lends a buffer of at least `bytes`. */
  async take(bytes: number): Promise<Slab> {
    // Sixteen sizes to an octave waste little and still let like requests share buffers.
    const step = Math.max(256, ceilPowerOfTwo(bytes) / 32);
    const size = Math.min(roundUp(Math.max(bytes, 1), step), this.capacity);
    let slab = this.#idle.get(size)?.pop();
    if (slab) this.idleBytes -= size;
    else slab = await this.#create(size);
    this.lentBytes += size;
    return slab;
  }

  /** Takes a buffer back. Work already queued on it still runs before any later use. */
  give(slab: Slab): void {
    this.lentBytes -= slab.size;
    if (this.idleBytes + slab.size > this.capacity) this.trim();
    if (!this.#idle.has(slab.size)) this.#idle.set(slab.size, []);
    this.#idle.get(slab.size)!.push(slab);
    this.idleBytes += slab.size;
  }

  /** Destroys the idle buffers. */
  trim(): void {
    this.queue.flush(); // Commands not yet submitted may name them.
    for (const slabs of this.#idle.values()) for (const slab of slabs) slab.buffer.destroy();
    this.#idle.clear();
    this.idleBytes = 0;
  }

  async #create(size: number): Promise<Slab> {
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
