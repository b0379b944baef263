// Brings bytes to the host. Deno sleeps 10 ms in every wait for a mapping, but many mappings share
// one sleep, so copies are gathered in staging buffers and then mapped all at once. A long read
// goes in rounds, and the host empties one round's buffers while the GPU fills the next one's.

import { GpuFailure } from "./errors.ts";
import { type Gpu, STAGING_BYTES } from "./gpu.ts";
import { roundUp, runs } from "../base/integers.ts";
import type { Span } from "./memory.ts";
import type { PooledBuffer } from "./pool.ts";
import type { Verdict } from "./verdict.ts";

const ROUND_BYTES = STAGING_BYTES / 2;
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
  /** From when it is asked for: settles once it is mapped, with the reason if it cannot be. */
  mapped?: Promise<Error | void>;
}

/** Touches each page of a new array. The page faults take longer than filling it does. */
function prefault({ into }: Mapping): void {
  for (let at = 0; at < into.length; at += PAGE_BYTES) into[at] = 0;
}

async function map({ pooled: { buffer } }: Mapping): Promise<void> {
  await buffer.mapAsync(GPUMapMode.READ);
}

function receive({ pooled: { buffer }, into }: Mapping): void {
  for (const [start, length] of runs(into.length, RANGE_BYTES)) {
    const range = buffer.getMappedRange(start, roundUp(length, 4));
    into.set(new Uint8Array(range, 0, length), start);
    if (RANGES_ARE_COPIES) range.transfer(0); // Frees it, so that the next copy reuses its memory.
  }
}

/** The reads of one job. */
export class Readback {
  /** The round that is being gathered, and the one before it. */
  #mappings: Mapping[] = [];
  #earlier: Mapping[] = [];
  #bytes = 0;

  constructor(private readonly gpu: Gpu, private readonly verdicts: Set<Verdict>) {}

  /** Whether any read is still under way. */
  get pending(): boolean {
    return this.#mappings.length + this.#earlier.length > 0;
  }

  /** Queues a copy of `span`, as it is now. `into` is complete after the next `collect`. */
  async add(span: Span, into: Uint8Array): Promise<void> {
    for (const [start, length] of runs(into.byteLength, MAPPING_BYTES)) {
      if (this.#bytes + length > ROUND_BYTES) await this.#nextRound();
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
    await this.#nextRound();
    await this.#receive(this.#earlier.length);
  }

  /** Gives up the reads under way. */
  discard(): void {
    for (const mapping of [...this.#earlier.splice(0), ...this.#mappings.splice(0)]) {
      if (mapping.mapped) mapping.mapped.then((failure) => this.#giveBack(mapping, !failure));
      else this.#giveBack(mapping, false);
    }
    this.#bytes = 0;
  }

  /** Asks for the gathered mappings, and completes the earlier ones. */
  async #nextRound(): Promise<void> {
    const gathered = this.#mappings;
    this.gpu.queue.flush();
    gathered.slice(0, MAPPINGS_PER_WAIT).forEach(prefault); // While the GPU copies.
    await this.#receive(this.#earlier.length >> 1);
    for (const mapping of gathered) mapping.mapped = map(mapping).catch((reason) => reason);
    gathered.slice(MAPPINGS_PER_WAIT, 2 * MAPPINGS_PER_WAIT).forEach(prefault); // While Deno sleeps.
    await this.#receive(this.#earlier.length);
    [this.#earlier, this.#mappings, this.#bytes] = [gathered, [], 0];
  }

  /** Completes the first `count` of the earlier mappings. */
  async #receive(count: number): Promise<void> {
    for (const mapping of this.#earlier.slice(0, count)) {
      try {
        const failure = await mapping.mapped;
        if (failure) throw failure;
        receive(mapping);
      } catch (error) {
        throw new GpuFailure(`the GPU could not be read: ${(error as Error).message}`);
      }
      this.#giveBack(this.#earlier.shift()!, true);
    }
  }

  #giveBack({ pooled }: Mapping, mapped: boolean): void {
    if (mapped) pooled.buffer.unmap();
    this.gpu.staging.give(pooled);
  }
}
