// The wavelet coder on the CPU. It lays out the arguments of wasm/smooth/packets.c.

import { bytesOf } from "../../base/arrays.ts";
import type { Triple } from "../chunking.ts";
import type { CpuCoder } from "../coder.ts";
import type { Threads } from "../cpu/threads.ts";
import { callWasm } from "../cpu/wasm.ts";
import { chunkSplits, laneCapacity, type Limits, roundingOf, type Settings } from "./settings.ts";
import { type Quad, type Split, unfolded } from "./wavelet.ts";

/** The bins of a histogram of magnitudes: eight for each octave. */
export const MAGNITUDE_BINS = 8 * 32;

/** Encodes and decodes chunks. Only the low limb has a code: the high one must be all zero. */
export class CpuSmoothCoder implements CpuCoder {
  readonly #splits: Split[];
  /** The struct `Coding`. */
  readonly #coding: Int32Array;

  constructor(
    private readonly settings: Settings,
    private readonly limits: Limits,
    hole: number,
    private readonly threads: Threads,
  ) {
    const { step, lanes } = settings;
    this.#splits = chunkSplits(settings);
    this.#coding = Int32Array.of(hole, step, roundingOf(step), lanes, 4 * laneCapacity(settings));
  }

  /** The packet for a chunk, unless it has an unusual NaN or a lane outgrows its room. */
  async encode(
    indexes: Int32Array,
    limb: number,
    extents: Triple,
  ): Promise<Uint32Array | undefined> {
    if (limb > 0) return indexes.some((index) => index !== 0) ? undefined : new Uint32Array(0);
    const room = 4 * this.settings.lanes * (laneCapacity(this.settings) + 2);
    return await this.threads.call(
      { name: "encodeSmooth", args: [this.#plan(extents), this.#coding, indexes], room },
      (packet) => packet && new Uint32Array(packet.slice().buffer),
    );
  }

  async decode(
    packet: Uint32Array,
    indexes: Int32Array,
    limb: number,
    extents: Triple,
  ): Promise<void> {
    if (limb > 0) return void indexes.fill(0);
    // The call may be made later, and must see the words that the checksum saw.
    const args = [this.#plan(extents), this.#coding, packet.slice(), packet.byteLength];
    await this.threads.call(
      { name: "decodeSmooth", args, room: indexes.byteLength },
      (result) => bytesOf(indexes).set(result!),
    );
  }

  #plan(extents: Triple): Int32Array {
    return planOf(unfolded(extents, this.settings.inner), this.#splits, this.limits);
  }
}

/** A histogram of the magnitudes of the coefficients of a `box`. The next call overwrites it. */
export function countMagnitudes(
  indexes: Int32Array,
  box: Quad,
  splits: readonly Split[],
  limits: Limits,
): Uint32Array {
  const args = [planOf(box, splits, limits), indexes];
  const { buffer, byteOffset } = callWasm({
    name: "countMagnitudes",
    args,
    room: 4 * MAGNITUDE_BINS,
  })!;
  return new Uint32Array(buffer, byteOffset, MAGNITUDE_BINS);
}

/** The struct `Plan`. */
function planOf(box: Quad, splits: readonly Split[], limits: Limits): Int32Array {
  const { lowest, highest, centre, tolerance, zeroBelow } = limits;
  return Int32Array.of(
    ...[...box, lowest, highest, centre, tolerance, zeroBelow, splits.length],
    ...splits.flatMap(({ axis, halvings }) => [axis, ...halvings]),
  );
}
