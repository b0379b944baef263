// The kernels that treat values one by one, and the grid as they see it.

import { ceilDiv, runs } from "../../base/integers.ts";
import type { Job, Launch } from "../../gpu/job.ts";
import { type Kernel, kernel } from "../../gpu/kernel.ts";
import { bytesOf } from "../../base/arrays.ts";
import { type Bytes, type Memory, sizeOf, slice, type Span } from "../../gpu/memory.ts";
import type { Params } from "../../gpu/queue.ts";
import type { Constants } from "../../gpu/wgsl.ts";
import { type Range, rangeOf } from "../bound.ts";
import { bitLength, F32, type FloatType } from "../floats.ts";
import { firstHole, type Grid, WIDTH_BITS } from "../grid.ts";

/** The values that one workgroup of shaders/bounded/flat.wgsl visits. */
const FLAT_VALUES = 1024;
/** The values that one workgroup scans for their range. */
const RANGE_VALUES = 2 ** 15;
const SEGMENT_SLOTS = 8;

/** Values on either side of the bus. */
export interface Values {
  readonly type: FloatType;
  readonly count: number;
  readonly bytes: Bytes;
}

/** The largest buffer that these operations ask for. They hold up to four of them at once. */
export function largestBuffer({ gpu }: Job): number {
  return Math.min(gpu.limits.bindingBytes, 2 ** 30);
}

/** The kernel made of the files in shaders/bounded/ that `names` lists, for fields of `type`. */
export function kernelFor(names: string, type: FloatType, constants: Constants = {}): Kernel {
  const files = [`word${32 * type.limbs}`, ...names.split(" ")];
  return kernel(files.map((name) => `bounded/${name}`), {
    VALUE_BITS: 8 * type.bytes,
    MANTISSA_BITS: type.mantissaBits,
    ...constants,
  });
}

/**
 * The struct `Limb` of shaders/bounded/packets.wgsl. With it, one coder's pipeline serves all types.
 */
export function limbParams(type: FloatType, limb: number): Params {
  return {
    limb,
    limbs: type.limbs,
    firstHole: firstHole(type),
    paired: Number(type.bytes === 2),
  };
}

/** How many workgroups a kernel with the flat entry point needs for `count` positions. */
export function flatWorkgroups(count: number): number {
  return ceilDiv(count, FLAT_VALUES);
}

/** Cuts `count` values of `type` into windows that each fit a buffer. */
export function* windowsOf(job: Job, type: FloatType, count: number): Generator<Window> {
  for (const [start, length] of runs(count, largestBuffer(job) / type.bytes)) {
    yield { start, length, of: (bytes) => slice(bytes, start * type.bytes, length * type.bytes) };
  }
}

/** A run of values. */
export interface Window {
  start: number;
  length: number;
  /** Its bytes, among those of all the values. */
  of(bytes: Bytes): Bytes;
}

function halves(value: bigint): [low: number, high: number] {
  return [Number(BigInt.asUintN(32, value)), Number(BigInt.asUintN(32, value >> 32n))];
}

/** Where f32 arithmetic may stand in for the exact: no product overflows, none is subnormal. */
function shortCutOf({ type, spacing, step, evenEnd }: Grid): Params {
  if (type !== F32 || spacing < 2 ** -90 || spacing > 2 ** 90) {
    return { quickEnd: 0, quickCells: 0, spacing: 1, inverseSpacing: 1 };
  }
  const quickCells = Math.floor(2 ** 24 / Number(step));
  return { quickEnd: Number(evenEnd), quickCells, spacing, inverseSpacing: 1 / spacing };
}

/** A grid that a job has uploaded. */
export class GpuGrid {
  private constructor(
    readonly job: Job,
    readonly type: FloatType,
    private readonly table: Memory,
    private readonly params: Params,
  ) {}

  static async upload(job: Job, grid: Grid): Promise<GpuGrid> {
    const { type, segments, holes } = grid;
    const slots = Array.from({ length: SEGMENT_SLOTS }, (_, slot) => {
      const { start, index, width } = segments[slot] ?? segments.at(-1);
      const last = (segments[slot + 1]?.start ?? type.sign) - 1n;
      const shift = Math.max(bitLength(width) - WIDTH_BITS, 0);
      return [...[start, last, index].flatMap(halves), Number(width >> BigInt(shift)), shift];
    });
    const words = [grid.holeIndex, ...holes.flatMap(({ bits, vacated }) => [bits, vacated])];
    const table = await job.upload(Uint32Array.from([...words.flatMap(halves), ...slots.flat()]));
    const [evenCellsLow, evenCellsHigh] = halves(segments[0].index);
    const [fillLow, fillHigh] = halves(holes[0].bits);
    const [fillMaskLow, fillMaskHigh] = halves(grid.fillMask);
    return new GpuGrid(job, type, table, {
      step: Number(grid.step),
      unitShift: Number(grid.unitShift),
      evenExponents: Number(grid.evenEnd / type.smallestNormal),
      ...{ evenCellsLow, evenCellsHigh, fillLow, fillHigh, fillMaskLow, fillMaskHigh },
      ...shortCutOf(grid),
    });
  }

  /** Launches a kernel that includes shaders/bounded/grid.wgsl. */
  dispatch(kernel: Kernel, { buffers, params, workgroups }: Launch): Promise<void> {
    return this.job.dispatch(kernel, {
      buffers: { ...buffers, gridTable: this.table },
      params: { ...params, ...this.params },
      workgroups,
    });
  }

  /** Writes `count` values as they come back from the grid. */
  snap(values: Bytes, results: Bytes, count: number): Promise<void> {
    const launch = { buffers: { values, results }, params: { count } };
    return this.dispatch(kernelFor("snap", this.type), {
      ...launch,
      workgroups: flatWorkgroups(count),
    });
  }

  /** One limb of the indexes of `values`, padded to `count`. */
  async toLimb(values: Span, limb: number, count: number): Promise<Memory> {
    const indexes = await this.job.allocate(4 * count);
    await this.dispatch(kernelFor("to_limb", this.type), {
      buffers: { values, indexes },
      params: { count, valid: values.size / this.type.bytes, limb },
      workgroups: flatWorkgroups(count),
    });
    return indexes;
  }

  /** Fills `results` from the limbs of their indexes. */
  fromLimbs([low, high = low]: Memory[], results: Bytes): Promise<void> {
    const count = sizeOf(results) / this.type.bytes;
    const launch = { buffers: { low, high, results }, params: { count } };
    return this.dispatch(kernelFor("from_limbs", this.type), {
      ...launch,
      workgroups: flatWorkgroups(count),
    });
  }
}

/** The range of a field. The GPU leaves the host three values for each workgroup. */
export async function rangeOnGpu(
  job: Job,
  { type, count, bytes }: Values,
  fillValue?: number,
): Promise<Range> {
  const [fillLow, fillHigh] = halves(type.bitsOf(fillValue ?? Infinity));
  const found = [];
  for (const window of windowsOf(job, type, count)) {
    const workgroups = ceilDiv(window.length, RANGE_VALUES);
    found.push(new type.array(3 * workgroups));
    await job.dispatch(kernelFor("range", type, { RANGE_VALUES }), {
      buffers: { values: window.of(bytes), results: bytesOf(found.at(-1)!) },
      params: { count: window.length, fillLow, fillHigh, fillIsZero: Number(fillValue === 0) },
      workgroups,
    });
  }
  await job.settle();
  const all = Float64Array.from(found.flatMap((each) => [...each]));
  const { min, max } = rangeOf(all.filter((_, i) => i % 3 < 2));
  return { min, max, floor: rangeOf(all.filter((_, i) => i % 3 === 2)).floor };
}

/** The values of a field at `positions`, and zeros where those lie past its end. */
export async function pickOnGpu(
  job: Job,
  { type, count, bytes }: Values,
  positions: Span,
): Promise<Memory> {
  const results = await job.zeros(positions.size / 4 * type.bytes);
  for (const [first, picked] of runs(positions.size / 4, largestBuffer(job) / 8)) {
    const buffers = {
      positions: slice(positions, 4 * first, 4 * picked),
      results: slice<Span>(results, first * type.bytes, picked * type.bytes),
    };
    for (const { start, length, of } of windowsOf(job, type, count)) {
      await job.dispatch(kernelFor("pick", type), {
        buffers: { ...buffers, values: of(bytes) },
        params: { count: picked, windowStart: start, windowLength: length },
        workgroups: flatWorkgroups(picked),
      });
    }
  }
  return results;
}

/** Where each of some runs starts if they lie end to end, and where the last one ends. */
export function startsOf(lengths: Uint32Array): Uint32Array {
  const starts = new Uint32Array(lengths.length + 1);
  for (let i = 0; i < lengths.length; i++) starts[i + 1] = starts[i] + lengths[i];
  return starts;
}
