// Buffers that are set aside for one piece of work that recurs.
//
// Within a compute pass, a dispatch waits for all the earlier ones if it writes a buffer that any of
// them has used. A pool lends the buffer that was freed last, so every dispatch would wait. Work
// with a reserve writes buffers of its own, waits only for what it reads, and can keep its bind groups.

import type { Lender, Pool, PooledBuffer } from "./pool.ts";

/** The most buffers that one reserve keeps idle. */
const MOST_IDLE = 8;
/** The most bytes in all the reserves of a pool. */
const MOST_BYTES = 64 << 20;

/** Lends buffers from a pool, and keeps them when they come back. The pool may recall them. */
export class Reserve implements Lender {
  /** How many buffers are on loan. */
  lent = 0;
  readonly #idle: PooledBuffer[] = [];
  #closed = false;

  constructor(private readonly pool: Pool) {
    pool.reserves.add(this);
  }

  sizeFor(bytes: number): number {
    return this.pool.sizeFor(bytes);
  }

  async take(bytes: number): Promise<PooledBuffer> {
    const idle = this.#idle.find(({ size }) => size === this.sizeFor(bytes));
    if (idle) return this.takeIdle(idle);
    const pooled = await this.pool.take(bytes);
    this.lent++;
    return pooled;
  }

  /** Whether `pooled` is here, and nobody uses it. */
  has(pooled: PooledBuffer): boolean {
    return this.#idle.includes(pooled);
  }

  /** Lends one of the buffers that it {@link has}. */
  takeIdle(pooled: PooledBuffer): PooledBuffer {
    const idle = this.#idle;
    idle[idle.indexOf(pooled)] = idle[idle.length - 1];
    idle.pop();
    this.lent++;
    this.pool.reservedBytes -= pooled.size;
    this.pool.lentBytes += pooled.size;
    return pooled;
  }

  give(pooled: PooledBuffer): void {
    const { pool } = this;
    this.lent--;
    const fits = this.#idle.length < MOST_IDLE && pool.reservedBytes + pooled.size <= MOST_BYTES;
    if (!fits || this.#closed) return pool.give(pooled);
    this.#idle.push(pooled);
    pool.reservedBytes += pooled.size;
    pool.lentBytes -= pooled.size;
  }

  /** Returns the idle buffers to the pool. */
  empty(): void {
    while (this.#idle.length > 0) {
      this.pool.give(this.takeIdle(this.#idle[0]));
      this.lent--;
    }
  }

  /** Returns them, and from now on keeps none. */
  close(): void {
    this.#closed = true;
    this.pool.reserves.delete(this);
    this.empty();
  }
}
