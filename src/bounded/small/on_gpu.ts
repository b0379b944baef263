// The "small" coder on the GPU: the tables and the scratch memory of
// shaders/bounded/small/walk_chunk.wgsl.

import { bytesOf } from "../../base/arrays.ts";
import { ceilDiv, ceilPowerOfTwo } from "../../base/integers.ts";
import type { Launch } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import type { Bytes, Memory, Span } from "../../gpu/memory.ts";
import type { Batch } from "../batches.ts";
import type { Chunking, Triple } from "../chunking.ts";
import type { Gather, GpuCoder } from "../coder.ts";
import type { GpuGrid } from "../gpu/grid.ts";
import { boxWords, limbParams } from "../gpu/kernels.ts";
import type { GpuPackets } from "../gpu/packets.ts";
import { CONTEXTS, hasHoles, intervalsOf, type LimbModel, TOKENS } from "./model.ts";
import { MOST_PREDICTORS } from "./predictors.ts";
import { along, stencilOf, TAPS, tapsWhere } from "./stencil.ts";
import { type ChunkedWalk, laneCapacity, laneValues, skewOf, type Walk } from "./walk.ts";

/** No tap reaches as far as this along any axis. */
const REACH = 32;
/** Chunks are spread over this many tallies at most, so that their atomics seldom contend. */
const MOST_TALLIES = 64;

/** Counts, encodes and decodes batches. */
export class GpuSmallCoder implements GpuCoder {
  readonly scratchBytes: number;
  readonly #chunking: Chunking;
  readonly #walk: Walk;
  readonly #models: LimbModel[];
  readonly #params: Record<string, number>;
  readonly #historyBytes: number;
  readonly #codeBytes: number;

  constructor(
    { chunking, walk }: ChunkedWalk,
    models: LimbModel[],
    private readonly grid: GpuGrid,
  ) {
    const { axes: [axisZ, axisY, axisX], lanes, rank } = walk;
    this.#chunking = chunking;
    this.#walk = walk;
    this.#models = models;
    const stepSlots = ceilPowerOfTwo(lanes);
    const ringSlots = stepSlots * ceilPowerOfTwo(stepsRemembered(chunking.chunk, walk));
    const capacity = laneCapacity({ chunking, walk });
    this.#params = {
      axisZ,
      axisY,
      axisX,
      lanes,
      skew: skewOf(rank),
      stepSlots,
      ringSlots,
      capacity,
    };
    this.#historyBytes = 8 * ringSlots;
    this.#codeBytes = 4 * lanes * (capacity + 1);
    this.scratchBytes = Math.max(this.#historyBytes, this.#codeBytes);
  }

  /** Adds to each limb's `counts` how often each token follows each context. It waits once. */
  async countTokens(batch: Batch, values: Span, counts: Float64Array[]): Promise<void> {
    const { job } = this.grid;
    const length = Math.min(batch.chunks.length, MOST_TALLIES) * CONTEXTS * TOKENS;
    const all = this.#models.map(() => new Uint32Array(length));
    for (const [limb, into] of all.entries()) {
      const indexes = await this.grid.toLimb(values, limb, batch.length);
      const tallies = await job.zeros(into.byteLength);
      await this.#walkChunk("small/count", batch, limb, { indexes, tallies });
      await job.startRead(tallies, into);
      job.free(tallies);
      job.free(indexes);
    }
    await job.settle();
    counts.forEach((sums, limb) => all[limb].forEach((count, i) => sums[i % sums.length] += count));
  }

  async encode(batch: Batch, values: Span, limb: number, lengths: Memory): Promise<Gather> {
    const { job } = this.grid;
    const indexes = await this.grid.toLimb(values, limb, batch.length);
    const codes = await job.allocate(this.#codeBytes * batch.chunks.length);
    await this.#walkChunk("small/encode", batch, limb, { indexes, codes, lengths });
    return async (packets) => {
      await this.#dispatch("small/gather", batch, limb, { ...packets, indexes, codes });
      job.free(codes);
      job.free(indexes);
    };
  }

  async decode(batch: Batch, packets: GpuPackets, values: Bytes): Promise<void> {
    const { job } = this.grid;
    const limbs = [];
    for (const limb of this.#models.keys()) {
      limbs.push(await job.allocate(4 * batch.length));
      await this.#walkChunk("small/decode", batch, limb, { ...packets, indexes: limbs[limb] });
    }
    await this.grid.fromLimbs(limbs, values);
    for (const limb of limbs) job.free(limb);
  }

  async #walkChunk(
    name: string,
    batch: Batch,
    limb: number,
    buffers: Launch["buffers"],
  ): Promise<void> {
    const { job } = this.grid;
    const history = await job.allocate(this.#historyBytes * batch.chunks.length);
    const model = bytesOf(modelWords(this.#models[limb], stencilOf(this.#walk.rank)));
    await this.#dispatch(name, batch, limb, { ...buffers, history, model });
    job.free(history);
  }

  #dispatch(name: string, batch: Batch, limb: number, buffers: Launch["buffers"]): Promise<void> {
    const holes = name === "small/count" || hasHoles(this.#models[limb]);
    return this.grid.job.dispatch(
      kernel(
        `bounded/${name}`,
        name === "small/gather" ? {} : { FOLLOWS: followsOf(stencilOf(this.#walk.rank)) },
      ),
      {
        buffers: { ...buffers, boxes: bytesOf(boxWords(this.#chunking, batch)) },
        params: { ...this.#params, ...limbParams(this.grid.type, limb), holes: Number(holes) },
        workgroups: batch.chunks.length,
      },
    );
  }
}

/** An upper bound on the steps of the wavefront between a value and its furthest tap. */
function stepsRemembered(chunk: Triple, { axes, rank, lanes }: Walk): number {
  const extents = along(axes, chunk);
  const rowsBack = Math.max(...stencilOf(rank).map(([z, y]) => -z * extents[1] - y));
  const period = Math.max(extents[2], skewOf(rank) * lanes);
  return Math.min(ceilDiv(rowsBack, lanes), laneValues(extents, lanes) / extents[2]) * period +
    REACH;
}

/**
 * FOLLOWS of shaders/bounded/small/walk_chunk.wgsl: where each tap gets its next value. That is the
 * tap to its right, if the stencil has one.
 */
function followsOf(stencil: readonly Triple[]): string {
  const follows = stencil.map(([z, y, x]) => {
    const right = stencil.findIndex((step) => step[0] === z && step[1] === y && step[2] === x + 1);
    return right >= 0 ? `${right}u` : z === 0 && y === 0 ? "OWN" : "FETCHED";
  });
  return `array(${follows.join(", ")})`;
}

/** The struct `Model` of shaders/bounded/small/walk_chunk.wgsl. */
function modelWords(model: LimbModel, stencil: readonly Triple[]): Int32Array {
  const slots = Array.from({ length: MOST_PREDICTORS + 1 }, (_, i) => model.predictors.at(i));
  const within = (direction: number): number[] =>
    Array.from(
      { length: 4 * REACH },
      (_, i) => tapsWhere(stencil, (step) => direction * step[i % 4] <= i >> 2),
    );
  const intervals = intervalsOf(model);
  const starts = new Uint16Array(CONTEXTS * (8 + TOKENS)).map((_, i) => {
    const [context, at] = [Math.floor(i / (8 + TOKENS)), i % (8 + TOKENS)];
    return intervals[context * TOKENS + (at < 8 ? 8 * at : at - 8)];
  });
  return Int32Array.from([
    ...stencil.flatMap((step) => [...step, 0]),
    ...slots.flatMap((predictor) => [...predictor?.weights ?? new Int32Array(TAPS)]),
    ...slots.slice(0, -1).map((predictor) => predictor?.taps ?? -1),
    ...within(-1),
    ...within(1),
    ...new Int32Array(starts.buffer),
  ]);
}
