// The grid as shaders/bounded/grid.wgsl sees it, and the kernels that only apply it.

import type { Job, Launch } from "../../gpu/job.ts";
import type { Kernel } from "../../gpu/kernel.ts";
import { type Bytes, type Memory, sizeOf, type Span } from "../../gpu/memory.ts";
import type { Params } from "../../gpu/commands.ts";
import { F32, type FloatType } from "../../tensors/float_types.ts";
import { bitLength, type Grid, WIDTH_BITS } from "../grid.ts";
import { flatWorkgroups, halves, kernelFor } from "./kernels.ts";

/** The length of `GridTable.segments` in the WGSL. */
const SEGMENT_SLOTS = 8;

/**
 * The limits of the short cut through f32 arithmetic, whose products must all be normal numbers.
 */
function shortCutOf({ type, spacing, step, evenEnd, spec }: Grid): Params {
  if (type !== F32 || spacing < 2 ** -90 || spacing > 2 ** 90) {
    return { quickEnd: 0, quickCells: 0, spacing: 1, inverseSpacing: 1 };
  }
  // Only the exact path clamps. And the short cut's rounding holds for cells below 2²² alone.
  const quickCells = spec.range ? 0 : Math.floor(2 ** 24 / Number(step));
  const quickEnd = Math.min(Number(evenEnd), Number(type.bitsOf((2 ** 22 - 1) * spacing)));
  return { quickEnd, quickCells, spacing, inverseSpacing: 1 / spacing };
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
    const clamped = [0, 1].map((i) => grid.clampedCells[i] ?? { index: grid.holeIndex, bits: 0n });
    const words = [
      grid.holeIndex,
      ...holes.flatMap(({ bits, vacated }) => [bits, vacated]),
      ...clamped.flatMap(({ index, bits }) => [index, bits]),
    ];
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
