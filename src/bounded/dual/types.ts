// The result of dual quantization, on the host and on a device.

import type { Job } from "../../gpu/job.ts";
import type { Memory } from "../../gpu/memory.ts";
import { OnGpu, Resident } from "../../tensors/resident.ts";
import type { FloatArray } from "../../tensors/types.ts";
import type { FloatType } from "../floats.ts";
import { type GpuCoded, readCoded } from "./on_gpu.ts";

/** All that a dual-quantized field has besides its arrays. */
export interface DualParameters {
  /** The length of each axis. */
  shape: readonly number[];
  /** The code of a residual of zero. */
  radius: number;
  /** The side of a block. */
  blockSize: number;
  /** The bound in force: absolute, or a fraction of each value if there is a `floor`. */
  bound: number;
  /**
   * The width of the grid's cells, about twice the bound. It is 0 if they are uneven from zero on.
   */
  step: number;
  /** Under a pointwise bound, the smallest magnitude in the field other than zero. */
  floor?: number;
  /** The value that marks missing data, rounded to the field's type. */
  fillValue?: number;
}

/** A field as codes and outliers. It is plain data. */
export interface DualQuantized extends DualParameters {
  /** For each value in row-major order, `residual + radius`, or 0 for an outlier. */
  codes: Uint16Array;
  /**
   * The values with code 0: their positions, rising, and what comes back there, in the field's
   * type.
   */
  outliers: { indices: Uint32Array; values: FloatArray };
}

/** A dual-quantized field in GPU memory. */
export class DualOnGpu extends OnGpu<DualQuantized> {
  readonly memories: readonly Memory[];

  constructor(
    readonly coded: GpuCoded,
    readonly type: FloatType,
    readonly parameters: DualParameters,
  ) {
    super();
    this.memories = Object.values(coded);
  }

  async toHost(job: Job): Promise<DualQuantized> {
    return { ...await readCoded(job, this.coded, this.type), ...structuredClone(this.parameters) };
  }
}

/** The resident form of the codes that `job` wrote. */
export function residentDual(
  job: Job,
  coded: GpuCoded,
  type: FloatType,
  parameters: DualParameters,
): Resident<DualQuantized> {
  return new Resident(new DualOnGpu(coded, type, parameters).keep(job));
}
