// The "small" coder on the GPU: the tables and the scratch memory of shaders/bounded/sweep.wgsl.

import { ceilDiv, ceilPowerOfTwo } from "../../base/integers.ts";
import type { Launch } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import { bytesOf } from "../../base/arrays.ts";
import type { Bytes, Memory, Span } from "../../gpu/memory.ts";
import { type Batch, placementsOf } from "../batches.ts";
import type { Layout, Triple } from "../layout.ts";
import { laneCapacity } from "../small/coder.ts";
import { MOST_PREDICTORS } from "../small/fit.ts";
import { CONTEXTS, hasHoles, intervalsOf, type Model, TOKENS } from "../small/model.ts";
import { laneValues, skewOf, type Walk } from "../small/plan.ts";
import { along, stencilOf, TAPS, tapsWhere } from "../small/stencil.ts";
import type { GpuCoder, Parts } from "./codec.ts";
import { type GpuGrid, planeParams } from "./values.ts";

/** No tap reaches as far as this along any axis. */
const REACH = 32;
/** Enough that chunks seldom count in the same word at once. */
const MOST_TALLIES = 64;

/** Counts, encodes and decodes batches. */
export class GpuSmallCoder implements GpuCoder {
  readonly scratchBytes: number;
  readonly #walk: Walk;
  readonly #models: Model[];
  readonly #params: Record<string, number>;
  readonly #historyBytes: number;
  readonly #codeBytes: number;

  constructor(
    private readonly grid: GpuGrid,
    private readonly layout: Layout,
    small: { walk: Walk; models: Model[] },
  ) {
    const { axes: [axisZ, axisY, axisX], lanes, rank } = this.#walk = small.walk;
    this.#models = small.models;
    const stepSlots = ceilPowerOfTwo(lanes);
    const ringSlots = stepSlots * ceilPowerOfTwo(stepsRemembered(layout.chunk, small.walk));
    const capacity = laneCapacity(layout.chunk, small.walk);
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

  /** For each plane, tallies of how often each token follows each context, once the job settles. */
  async count(batch: Batch, values: Span): Promise<Uint32Array[]> {
    const { job } = this.grid;
    const length = Math.min(batch.chunks.length, MOST_TALLIES) * CONTEXTS * TOKENS;
    const all = this.#models.map(() => new Uint32Array(length));
    for (const [plane, into] of all.entries()) {
      const indexes = await this.grid.toPlane(values, plane, batch.length);
      const tallies = await job.zeros(into.byteLength);
      await this.#sweep("lane_count", batch, plane, { indexes, tallies });
      await job.startRead(tallies, into);
      job.free(tallies);
      job.free(indexes);
    }
    return all;
  }

  async encode(
    batch: Batch,
    values: Span,
    plane: number,
    lengths: Memory,
  ): Promise<(to: Parts) => Promise<void>> {
    const { job } = this.grid;
    const indexes = await this.grid.toPlane(values, plane, batch.length);
    const codes = await job.allocate(this.#codeBytes * batch.chunks.length);
    await this.#sweep("lane_encode", batch, plane, { indexes, codes, lengths });
    return async (parts) => {
      await this.#dispatch("small_gather", batch, plane, { ...parts, indexes, codes });
      job.free(codes);
      job.free(indexes);
    };
  }

  async decode(batch: Batch, parts: Parts, values: Bytes): Promise<void> {
    const { job } = this.grid;
    const planes = [];
    for (const plane of this.#models.keys()) {
      planes.push(await job.allocate(4 * batch.length));
      await this.#sweep("lane_decode", batch, plane, { ...parts, indexes: planes[plane] });
    }
    await this.grid.fromPlanes(planes, values);
    for (const plane of planes) job.free(plane);
  }

  async #sweep(
    name: string,
    batch: Batch,
    plane: number,
    buffers: Launch["buffers"],
  ): Promise<void> {
    const { job } = this.grid;
    const history = await job.allocate(this.#historyBytes * batch.chunks.length);
    const model = bytesOf(modelWords(this.#models[plane], stencilOf(this.#walk.rank)));
    await this.#dispatch(name, batch, plane, { ...buffers, history, model });
    job.free(history);
  }

  #dispatch(name: string, batch: Batch, plane: number, buffers: Launch["buffers"]): Promise<void> {
    const boxes = placementsOf(this.layout, batch)
      .flatMap(({ box, start, strides }) => [...box.extents, start, ...strides, 0]);
    const holes = name === "lane_count" || hasHoles(this.#models[plane]);
    return this.grid.job.dispatch(
      kernel(
        `bounded/${name}`,
        name === "small_gather" ? {} : { FOLLOWS: followsOf(stencilOf(this.#walk.rank)) },
      ),
      {
        buffers: { ...buffers, boxes: bytesOf(Uint32Array.from(boxes)) },
        params: { ...this.#params, ...planeParams(this.grid.type, plane), holes: Number(holes) },
        workgroups: batch.chunks.length,
      },
    );
  }
}

/** More steps of the wavefront than lie between any value and its furthest tap. */
function stepsRemembered(chunk: Triple, { axes, rank, lanes }: Walk): number {
  const extents = along(axes, chunk);
  const rowsBack = Math.max(...stencilOf(rank).map(([z, y]) => -z * extents[1] - y));
  const period = Math.max(extents[2], skewOf(rank) * lanes);
  return Math.min(ceilDiv(rowsBack, lanes), laneValues(extents, lanes) / extents[2]) * period +
    REACH;
}

/**
 * FOLLOWS of shaders/bounded/sweep.wgsl: for each tap, the one to its right, or how else to get it.
 */
function followsOf(stencil: readonly Triple[]): string {
  const follows = stencil.map(([z, y, x]) => {
    const right = stencil.findIndex((step) => step[0] === z && step[1] === y && step[2] === x + 1);
    return right >= 0 ? `${right}u` : z === 0 && y === 0 ? "OWN" : "FETCHED";
  });
  return `array(${follows.join(", ")})`;
}

/** The struct `Model` of shaders/bounded/sweep.wgsl. */
function modelWords(model: Model, stencil: readonly Triple[]): Int32Array {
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
