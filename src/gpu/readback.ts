// Brings bytes to the host. Deno sleeps 10 ms in every wait for a mapping, but many mappings share
// one sleep, so copies are gathered in staging buffers and then mapped all at once.

import { GpuFailure } from "./errors.ts";
import { type Gpu, STAGING_BYTES } from "./gpu.ts";
import { roundUp, runs } from "../base/integers.ts";
import type { Span } from "./memory.ts";
import type { PooledBuffer } from "./pool.ts";
import type { Verdict } from "./verdict.ts";

const MAPPING_BYTES = 4 << 20; // Tuned: one large mapping reads five times slower.
/** Deno hands over a copy of a mapped range. A browser lends the range, and forbids detaching it. */
const RANGES_ARE_COPIES = "Deno" in globalThis;
/** A copy this small is still in the processor's cache when it is read. */
const RANGE_BYTES = 512 << 10;
/** How many mappings the host can pre-fault in the time of one wait. */
const MAPPINGS_PER_WAIT = 4;
const PAGE_BYTES = 4096;

/** A staging buffer, and the host bytes that it is to fill. */
interface Mapping {
  readonly pooled: PooledBuffer;
  readonly into: Uint8Array;
}

/** Touches each page of a new array. The page faults take longer than filling it does. */
function prefault({ into }: Mapping): void {
  for (let at = 0; at < into.length; at += PAGE_BYTES) into[at] = 0;
}

async function receive({ pooled: { buffer }, into }: Mapping): Promise<void> {
  await buffer.mapAsync(GPUMapMode.READ);
  for (const [start, length] of runs(into.length, RANGE_BYTES)) {
    const range = buffer.getMappedRange(start, roundUp(length, 4));
    into.set(new Uint8Array(range, 0, length), start);
    if (RANGES_ARE_COPIES) range.transfer(0); // Frees it, so that the next copy reuses its memory.
  }
  buffer.unmap();
}

/** The reads of one job. */
export class Readback {
  #mappings: Mapping[] = [];
  #bytes = 0;

  constructor(private readonly gpu: Gpu, private readonly verdicts: Set<Verdict>) {}

  /** Whether any read is still under way. */
  get pending(): boolean {
    return this.#mappings.length > 0;
  }

  /** Queues a copy of `span`, as it is now. `into` is complete after the next `collect`. */
  async add(span: Span, into: Uint8Array): Promise<void> {
    for (const [start, length] of runs(into.byteLength, MAPPING_BYTES)) {
      if (this.#bytes + length > STAGING_BYTES) await this.collect();
      const pooled = await this.gpu.staging.take(roundUp(length, 4));
      this.#mappings.push({ pooled, into: into.subarray(start, start + length) });
      this.#bytes += pooled.size;
      const encoder = this.gpu.queue.encoder(this.verdicts);
      let at = 0;
      for (const from of span.memory.windows(span.offset + start, length)) {
        encoder.copyBufferToBuffer(from.pooled.buffer, from.offset, pooled.buffer, at, from.size);
        at += from.size;
      }
    }
  }

  /** Waits for the GPU, and completes every read. */
  async collect(): Promise<void> {
    this.gpu.queue.flush();
    this.#mappings.slice(0, MAPPINGS_PER_WAIT).forEach(prefault); // While the GPU copies.
    const receiving = Promise.allSettled(this.#mappings.map(receive));
    this.#mappings.slice(MAPPINGS_PER_WAIT, 2 * MAPPINGS_PER_WAIT).forEach(prefault); // While Deno sleeps.
    const outcomes = await receiving;
    this.discard();
    const failure = outcomes.find((outcome) => outcome.status === "rejected");
    if (failure) throw new GpuFailure(`the GPU could not be read: ${failure.reason.message}`);
  }

  /** Gives up the reads under way. */
  discard(): void {
    for (const { pooled } of this.#mappings) this.gpu.staging.give(pooled);
    this.#mappings = [];
    this.#bytes = 0;
  }
}
