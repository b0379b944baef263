// The "small" coder: a predictor on 24 neighbours, and a range coder for what it misses.

import type { FloatType } from "../../tensors/float_types.ts";
import { countOf, show } from "../../tensors/shape.ts";
import { type BitReader, type BitWriter, Malformed } from "../bits.ts";
import { Chunking, triple } from "../chunking.ts";
import type { Coder, CpuCoder, GpuCoder } from "../coder.ts";
import type { Threads } from "../cpu/threads.ts";
import type { GpuGrid } from "../gpu/grid.ts";
import { firstHole } from "../grid.ts";
import { limbCount } from "../limbs.ts";
import { type LimbModel, readModel, writeModel } from "./model.ts";
import { CpuSmallCoder } from "./on_cpu.ts";
import { GpuSmallCoder } from "./on_gpu.ts";
import { along } from "./stencil.ts";
import { laneValues, MOST_LANE_VALUES, MOST_LANES, skewOf, type Walk } from "./walk.ts";

/** The coder for one field, with a model for each limb. */
export class SmallCoder implements Coder {
  constructor(readonly chunking: Chunking, readonly walk: Walk, readonly models: LimbModel[]) {}

  /** Reads what `write` wrote, and checks it against the field. */
  static read(reader: BitReader, type: FloatType, shape: readonly number[]): SmallCoder {
    const count = countOf(shape);
    const view = triple(() => reader.within("a length", 1, count));
    const chunk = triple((axis) => reader.within("a chunk's length", 1, view[axis]));
    const axes = triple(() => reader.within("an axis", 0, 2));
    const rank = reader.within("the rank", 1, 3);
    const mostLanes = Math.max(Math.min(chunk[axes[2]] / skewOf(rank), MOST_LANES), 1);
    const lanes = reader.within("the number of lanes", 1, mostLanes);
    const fits = countOf(view) >= count && countOf(view) < 2 * count && new Set(axes).size === 3 &&
      laneValues(along(axes, chunk), lanes) <= MOST_LANE_VALUES;
    if (!fits) throw new Malformed(`its chunks do not fit the shape ${show(shape)}`);
    const models = Array.from({ length: limbCount(type) }, () => readModel(reader));
    return new SmallCoder(new Chunking(view, chunk), { axes, rank, lanes }, models);
  }

  write(writer: BitWriter): void {
    const { chunking: { view, chunk }, walk: { axes, rank, lanes } } = this;
    for (const number of [...view, ...chunk, ...axes, rank, lanes]) writer.natural(number);
    for (const model of this.models) writeModel(writer, model);
  }

  onCpu(type: FloatType, threads: Threads): CpuCoder {
    return new CpuSmallCoder(this, this.models, firstHole(type), threads);
  }

  onGpu(grid: GpuGrid): GpuCoder {
    return new GpuSmallCoder(this, this.models, grid);
  }
}
