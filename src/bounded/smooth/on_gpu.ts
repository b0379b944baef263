// The wavelet coder on the GPU: the order of the kernels in shaders/bounded/smooth/, and their
// scratch memory.

import { ceilDiv, runs } from "../../base/integers.ts";
import type { Job, Launch } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import type { Bytes, Memory, Span } from "../../gpu/memory.ts";
import type { Params } from "../../gpu/commands.ts";
import type { Constants } from "../../gpu/wgsl.ts";
import { countOf } from "../../tensors/shape.ts";
import type { Batch } from "../batches.ts";
import type { Gather, GpuCoder } from "../coder.ts";
import type { GpuGrid } from "../gpu/grid.ts";
import { boxWords, limbParams } from "../gpu/kernels.ts";
import type { GpuPackets } from "../gpu/packets.ts";
import { limbCount } from "../limbs.ts";
import { type Copy, routeOf } from "./route.ts";
import {
  chunkSplits,
  CONTEXTS,
  GROUP,
  groupsOf,
  laneCapacity,
  type Limits,
  roundingOf,
  type Settings,
} from "./settings.ts";
import { halved, type Quad, quad, type Split, unfolded } from "./wavelet.ts";

/** The size of the struct `Lane` of bit_coder.wgsl. */
const LANE_BYTES = 4 * 9;
/** Tuned: the lanes of a workgroup, and the places that a thread of each_value.wgsl visits. */
const [WORKGROUP_LANES, THREAD_PLACES] = [8, 8];
/** Tuned: a thread's results in a split along each axis. In a row, few let threads' writes merge. */
const RESULTS: Quad = [8, 8, 8, 2];
/** The groups that a lane passes in one dispatch. With more, lavapipe could end its loops early. */
const TURN_GROUPS = { hardware: 256, software: 16 };

const WHOLE: Quad = [0, 0, 0, 0];
/** So many halvings leave one place of any axis. */
const ALL = 31;

type Pair = [Memory, Memory];

/** Encodes and decodes batches. */
export class GpuSmoothCoder implements GpuCoder {
  readonly scratchBytes: number;

  constructor(
    private readonly settings: Settings,
    private readonly limits: Limits,
    private readonly grid: GpuGrid,
  ) {
    this.scratchBytes = settings.lanes * 4 * Math.max(laneCapacity(settings), CONTEXTS);
  }

  /** A packet that cannot be coded gets the plain length, and no contents. */
  async encode(batch: Batch, values: Span, limb: number, lengths: Memory): Promise<Gather> {
    const { grid, grid: { job }, settings } = this;
    const indexes = await grid.toLimb(values, limb, batch.length);
    const work = await this.#start(batch, limb);
    const codes = await job.allocate(4 * laneCapacity(settings) * work.lanes);
    if (limb === 0) {
      let [numbers, spare] = [await work.allocateArray(), await work.allocateArray()];
      await work.eachValue("arrays#load", { indexes, samples: numbers, changes: spare });
      await work.encodeArray(0, spare, codes);
      await work.infill(numbers);
      [numbers, spare] = await work.transform([numbers, spare], false);
      await work.eachValue("arrays#quantize", { numbers });
      await work.encodeArray(1, numbers, codes);
      await work.eachValue("arrays#scale", { numbers });
      [numbers, spare] = await work.transform([numbers, spare], true);
      job.free(spare);
      await work.eachValue("arrays#correct", { indexes, numbers });
      await work.encodeArray(2, numbers, codes);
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

  async decode(batch: Batch, packets: GpuPackets, values: Bytes): Promise<void> {
    const { grid, grid: { job } } = this;
    const work = await this.#start(batch, 0);
    const arrays = [];
    for (const arrayNumber of [0, 1, 2]) arrays.push(await work.decodeArray(arrayNumber, packets));
    const [mask, numbers, corrections] = arrays;
    await work.eachValue("arrays#unmask", { mask }, [0, 0, ALL, 0], { acrossLayers: 0 });
    await work.eachValue("arrays#unmask", { mask }, [ALL, ALL, 0, 0], { acrossLayers: 1 });
    await work.eachValue("arrays#scale", { numbers });
    const [samples, indexes] = await work.transform([numbers, await work.allocateArray()], true);
    await work.eachValue("arrays#store", { mask, samples, corrections, indexes });
    for (const array of [mask, samples, corrections]) job.free(array);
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
  readonly #arrayBytes: number;
  readonly #extents: Quad;

  constructor(
    private readonly job: Job,
    private readonly settings: Settings,
    private readonly params: Params & { chunks: number; lanes: number },
    private readonly shared: { boxes: Memory; states: Memory },
  ) {
    this.#extents = unfolded(settings.chunking.chunk, settings.inner);
    this.lanes = params.chunks * params.lanes;
    this.#arrayBytes = 4 * params.chunks * countOf(this.#extents);
  }

  allocateArray(): Promise<Memory> {
    return this.job.allocate(this.#arrayBytes);
  }

  /** Launches a kernel of each_value.wgsl, on the corner that is left after `halvings`. */
  eachValue(
    name: string,
    buffers: Launch["buffers"],
    halvings: Quad = WHOLE,
    own: Params = {},
    constants: Constants = {},
  ): Promise<void> {
    const share = ceilDiv(countOf(halved(this.#extents, halvings)), 256 * THREAD_PLACES);
    const params = { ...own, share, halvings: packed(halvings) };
    const launch = { buffers, params, workgroups: share * this.params.chunks };
    return this.#launch(name, launch, { THREAD_PLACES, GROUP, ...constants });
  }

  /** Launches a kernel of join.wgsl. */
  eachChunk(name: string, buffers: Launch["buffers"]): Promise<void> {
    const params = { arrayNumber: 0, groupsPassed: 0, turnGroups: 0 };
    return this.#launch(name, { buffers, params, workgroups: this.params.chunks });
  }

  /** Appends one of the three arrays to the `codes` of the lanes. */
  async encodeArray(arrayNumber: number, numbers: Memory, codes: Memory): Promise<void> {
    const occupied = await this.job.zeros(4 * this.lanes);
    await this.eachValue("arrays#mark", { numbers, occupied });
    await this.#passLanes(arrayNumber, false, { numbers, codes, guide: occupied });
    this.job.free(occupied);
  }

  /** The next of the three arrays. */
  async decodeArray(arrayNumber: number, { payload, offsets }: GpuPackets): Promise<Memory> {
    const numbers = await this.job.zeros(this.#arrayBytes);
    await this.#passLanes(arrayNumber, true, { numbers, codes: payload, guide: offsets });
    return numbers;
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

  /** Transforms the first of two arrays or undoes that. The result is the first that it returns. */
  async transform(arrays: Pair, undoes: boolean): Promise<Pair> {
    const { steps, end } = routeOf(chunkSplits(this.settings));
    const [first, second] = arrays;
    const swapped: Pair = end === 0 ? arrays : [second, first];
    const numbered = undoes ? swapped : arrays;
    for (const step of undoes ? steps.toReversed() : steps) {
      const from = undoes ? 1 - step.from : step.from;
      const buffers = { inputs: numbered[from], results: numbered[1 - from] };
      await ("axis" in step ? this.#split(step, undoes, buffers) : this.#copy(step, buffers));
    }
    return swapped;
  }

  /** Frees what the launches shared. */
  end(): void {
    for (const memory of Object.values(this.shared)) this.job.free(memory);
  }

  #split({ axis, halvings }: Split, undoes: boolean, buffers: Launch["buffers"]): Promise<void> {
    const count = RESULTS[axis];
    const threads = quad((other) => halvings[other] + (other === axis ? Math.log2(count) : 0));
    const constants = { UNDOES: undoes, RESULTS: count, INPUTS: count + 7, PAIRS: count / 2 + 3 };
    const params = { axis, splitHalvings: packed(halvings) };
    return this.eachValue("lift#split", buffers, threads, params, constants);
  }

  #copy({ halvings, except }: Copy, buffers: Launch["buffers"]): Promise<void> {
    const params = { excepts: Number(!!except), exceptHalvings: packed(except ?? WHOLE) };
    return this.eachValue("lift#copy", buffers, halvings, params);
  }

  async #passLanes(
    arrayNumber: number,
    decodes: boolean,
    buffers: Record<"numbers" | "codes" | "guide", Memory>,
  ): Promise<void> {
    const { job, settings: { chunking, lanes } } = this;
    const turnGroups = TURN_GROUPS[job.gpu.limits.hardware ? "hardware" : "software"];
    const constants = { DECODES: decodes, WORKGROUP_LANES, CONTEXTS, GROUP };
    const workgroups = ceilDiv(this.lanes, WORKGROUP_LANES);
    const roughness = await this.allocateArray();
    const learnt = await job.allocate(4 * CONTEXTS * WORKGROUP_LANES * workgroups);
    for (const [groupsPassed] of runs(ceilDiv(groupsOf(chunking.chunk), lanes), turnGroups)) {
      const params = { arrayNumber, groupsPassed, turnGroups };
      const launch = { buffers: { ...buffers, roughness, learnt }, params, workgroups };
      await this.#launch("lanes", launch, constants);
    }
    job.free(roughness);
    job.free(learnt);
  }

  #launch(name: string, launch: Launch, constants?: Constants): Promise<void> {
    const { buffers, params, workgroups } = launch;
    return this.job.dispatch(kernel(`bounded/smooth/${name}`, constants), {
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
