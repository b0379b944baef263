// The wavelet coder on the GPU: the order of the kernels in shaders/bounded/smooth/, and their
// scratch memory.

import { ceilDiv } from "../../base/integers.ts";
import type { Job, Launch } from "../../gpu/job.ts";
import { type Kernel, kernel } from "../../gpu/kernel.ts";
import type { Bytes, Memory, Span } from "../../gpu/memory.ts";
import type { Params } from "../../gpu/queue.ts";
import { countOf } from "../../tensors/shape.ts";
import type { Batch } from "../batches.ts";
import type { Gather, GpuCoder } from "../coder.ts";
import type { GpuGrid } from "../gpu/grid.ts";
import { boxWords, flatWorkgroups, limbParams } from "../gpu/kernels.ts";
import type { GpuPackets } from "../gpu/packets.ts";
import { limbCount } from "../limbs.ts";
import { CONTEXTS } from "./bit_coder.ts";
import { groupsOf } from "./lanes.ts";
import { chunkSplits, laneCapacity, type Limits, roundingOf, type Settings } from "./settings.ts";
import { halved, type Quad, quad, unfolded } from "./wavelet.ts";

/** The size of the struct `Lane` of bit_coder.wgsl. */
const LANE_BYTES = 4 * (8 + CONTEXTS);
const WORKGROUP_LANES = 8;
/** The groups that a lane passes in one dispatch. With more, lavapipe could end its loops early. */
const TURN_GROUPS = 16;

const WHOLE: Quad = [0, 0, 0, 0];
/** So many halvings leave one place of any axis. */
const ALL = 31;

/** Encodes and decodes batches. */
export class GpuSmoothCoder implements GpuCoder {
  readonly scratchBytes: number;

  constructor(
    private readonly settings: Settings,
    private readonly limits: Limits,
    private readonly grid: GpuGrid,
  ) {
    this.scratchBytes = settings.lanes * Math.max(4 * laneCapacity(settings), LANE_BYTES);
  }

  /** A packet that cannot be coded gets the plain length, and no contents. */
  async encode(batch: Batch, values: Span, limb: number, lengths: Memory): Promise<Gather> {
    const { grid, grid: { job }, settings } = this;
    const indexes = await grid.toLimb(values, limb, batch.length);
    const work = await this.#start(batch, limb);
    const codes = await job.allocate(4 * laneCapacity(settings) * work.lanes);
    if (limb === 0) {
      const [samples, numbers] = [await work.allocateArray(), await work.allocateArray()];
      await work.eachValue("arrays#load", { indexes, samples, numbers });
      await work.passLanes(0, { numbers, codes });
      await work.infill(samples);
      await work.transform(samples, numbers, false);
      await work.eachValue("arrays#quantize", { samples, numbers });
      await work.passLanes(1, { numbers, codes });
      await work.eachValue("arrays#scale", { numbers });
      await work.transform(numbers, samples, true);
      job.free(samples);
      await work.eachValue("arrays#correct", { indexes, numbers });
      await work.passLanes(2, { numbers, codes });
      job.free(numbers);
    }
    await work.eachChunk("join#measure", { codes, lengths });
    await work.eachValue("arrays#refuse", { indexes, lengths });
    job.free(indexes);
    return async (packets) => {
      await work.eachChunk("join#gather", { ...packets, codes });
      job.free(codes);
      work.end();
    };
  }

  async decode(batch: Batch, { payload, offsets }: GpuPackets, values: Bytes): Promise<void> {
    const { grid, grid: { job } } = this;
    const work = await this.#start(batch, 0);
    const arrays = [];
    for (const arrayNumber of [0, 1, 2]) {
      const numbers = await job.zeros(work.arrayBytes);
      await work.passLanes(arrayNumber, { numbers, codes: payload, offsets });
      arrays.push(numbers);
    }
    const [mask, samples, corrections] = arrays;
    await work.eachValue("arrays#unmask", { mask }, [0, 0, ALL, 0], { acrossLayers: 0 });
    await work.eachValue("arrays#unmask", { mask }, [ALL, ALL, 0, 0], { acrossLayers: 1 });
    await work.eachValue("arrays#scale", { numbers: samples });
    const indexes = await work.allocateArray();
    await work.transform(samples, indexes, true);
    await work.eachValue("arrays#store", { mask, samples, corrections, indexes });
    for (const array of arrays) job.free(array);
    work.end();
    const limbs = limbCount(grid.type) > 1
      ? [indexes, await job.zeros(4 * batch.length)]
      : [indexes];
    await grid.fromLimbs(limbs, values);
    for (const limb of limbs) job.free(limb);
  }

  async #start(batch: Batch, limb: number): Promise<BatchWork> {
    const { settings, settings: { chunking, inner, step }, limits, grid: { job, type } } = this;
    const chunks = batch.chunks.length;
    // Only the low limb has lanes.
    const lanes = limb === 0 ? settings.lanes : 0;
    const params = {
      ...limbParams(type, limb),
      ...limits,
      ...{ chunks, lanes, inner, step, rounding: roundingOf(step) },
      ...{ volume: countOf(chunking.chunk), capacity: laneCapacity(settings) },
    };
    const boxes = await job.upload(boxWords(chunking, batch));
    const states = await job.zeros(LANE_BYTES * Math.max(chunks * lanes, 1));
    return new BatchWork(job, settings, params, { boxes, states });
  }
}

/** The launches on one limb of a batch. */
class BatchWork {
  /** How many lanes all the chunks have. */
  readonly lanes: number;
  /** The size of an array of all the chunks. */
  readonly arrayBytes: number;
  readonly #extents: Quad;

  constructor(
    private readonly job: Job,
    private readonly settings: Settings,
    private readonly params: Params & { chunks: number; lanes: number },
    private readonly shared: { boxes: Memory; states: Memory },
  ) {
    this.#extents = unfolded(settings.chunking.chunk, settings.inner);
    this.lanes = params.chunks * params.lanes;
    this.arrayBytes = 4 * params.chunks * countOf(this.#extents);
  }

  allocateArray(): Promise<Memory> {
    return this.job.allocate(this.arrayBytes);
  }

  /** Launches a kernel of each_value.wgsl, on the corner that is left after `halvings`. */
  eachValue(
    name: string | Kernel,
    buffers: Launch["buffers"],
    halvings: Quad = WHOLE,
    own: Params = {},
  ): Promise<void> {
    const share = flatWorkgroups(countOf(halved(this.#extents, halvings)));
    const params = { ...own, share, halvings: packed(halvings) };
    return this.#launch(name, { buffers, params, workgroups: share * this.params.chunks });
  }

  /** Launches a kernel of join.wgsl. */
  eachChunk(name: string, buffers: Launch["buffers"]): Promise<void> {
    const params = { arrayNumber: 0, groupsPassed: 0 };
    return this.#launch(name, { buffers, params, workgroups: this.params.chunks });
  }

  /** Encodes an array, or decodes it if there are `offsets`. */
  async passLanes(
    arrayNumber: number,
    { numbers, codes, offsets }: { numbers: Memory; codes: Memory; offsets?: Memory },
  ): Promise<void> {
    const constants = { DECODES: offsets !== undefined, WORKGROUP_LANES, TURN_GROUPS };
    const roughness = await this.allocateArray();
    const groups = ceilDiv(groupsOf(this.settings.chunking.chunk), this.settings.lanes);
    for (let groupsPassed = 0; groupsPassed < groups; groupsPassed += TURN_GROUPS) {
      await this.#launch(kernel("bounded/smooth/lanes", constants), {
        buffers: { numbers, codes, offsets, roughness },
        params: { arrayNumber, groupsPassed },
        workgroups: ceilDiv(this.lanes, WORKGROUP_LANES),
      });
    }
    this.job.free(roughness);
  }

  /** Fills the holes among `samples`, which have been halved `level` times along every axis. */
  async infill(samples: Memory, level = 0): Promise<void> {
    const [own, next] = [quad(() => level), quad(() => level + 1)];
    const [volume, meansVolume] = [own, next].map((each) => countOf(halved(this.#extents, each)));
    const means = await this.job.allocate(4 * meansVolume * this.params.chunks);
    const params = { volume, meansVolume, sampleHalvings: packed(own) };
    await this.eachValue("infill#average", { samples, means }, next, params);
    if (meansVolume > 1) await this.infill(means, level + 1);
    await this.eachValue("infill#interpolate", { samples, means }, own, params);
    this.job.free(means);
  }

  /** Transforms `data` or undoes that, with the help of a `spare` array. */
  async transform(data: Memory, spare: Memory, undoes: boolean): Promise<void> {
    const lift = kernel("bounded/smooth/lift#split", { UNDOES: undoes });
    const splits = chunkSplits(this.settings);
    let [inputs, results] = [data, spare];
    for (const { axis, halvings } of undoes ? splits.reverse() : splits) {
      const pairs = quad((other) => halvings[other] + Number(other === axis));
      await this.eachValue(lift, { inputs, results }, pairs, { axis });
      if (packed(halvings) === 0) [inputs, results] = [results, inputs];
      else await this.eachValue("lift#copy", { inputs: results, results: inputs }, halvings);
    }
    if (inputs !== data) await this.job.copy(inputs, data);
  }

  /** Frees what the launches shared. */
  end(): void {
    for (const memory of Object.values(this.shared)) this.job.free(memory);
  }

  #launch(name: string | Kernel, { buffers, params, workgroups }: Launch): Promise<void> {
    return this.job.dispatch(typeof name === "string" ? kernel(`bounded/smooth/${name}`) : name, {
      buffers: { ...this.shared, ...buffers },
      params: { ...this.params, ...params },
      workgroups,
    });
  }
}

/** A byte for each axis. */
function packed(halvings: Quad): number {
  return halvings.reduce((word, count, axis) => word | count << 8 * axis, 0);
}
