// The result of dual quantization as it stays on a device.

import type { Job } from "../../gpu/job.ts";
import type { Memory } from "../../gpu/memory.ts";
import { type FloatType, typeOf } from "../../tensors/float_types.ts";
import { OnGpu, Resident } from "../../tensors/resident.ts";
import type { ResultKind } from "../../tensors/run.ts";
import { type GpuCoded, readCoded } from "./on_gpu.ts";
import type { DualParameters, DualQuantized } from "./types.ts";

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

/** The kind of result of `dualQuantize`. */
export const DUAL: ResultKind<DualQuantized, Resident<DualQuantized>> = {
  async toGpu(job, { codes, outliers, ...parameters }) {
    const coded = {
      codes: await job.upload(codes),
      indices: await job.upload(outliers.indices),
      values: await job.upload(outliers.values),
    };
    return new DualOnGpu(coded, typeOf(outliers.values), parameters);
  },
  hold: (holding) => new Resident(holding),
};
