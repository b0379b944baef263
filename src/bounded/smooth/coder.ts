// The wavelet coder of the "smooth" mode. Unlike the others it moves indexes, which lie on a grid
// that is finer than the bound needs, by up to that grid's tolerance.

import type { FloatType } from "../../tensors/float_types.ts";
import { countOf, show } from "../../tensors/shape.ts";
import { type BitReader, type BitWriter, Malformed } from "../bits.ts";
import { Chunking, triple } from "../chunking.ts";
import type { Coder, CpuCoder, GpuCoder } from "../coder.ts";
import type { Threads } from "../cpu/threads.ts";
import type { GpuGrid } from "../gpu/grid.ts";
import { firstHole, type Grid } from "../grid.ts";
import { CpuSmoothCoder } from "./on_cpu.ts";
import { GpuSmoothCoder } from "./on_gpu.ts";
import {
  type Limits,
  limitsOf,
  MOST_CHUNK_VALUES,
  MOST_LANES,
  MOST_ROWS,
  type Settings,
  STEPS,
} from "./settings.ts";
import { ROLES } from "./wavelet.ts";

/** The coder for one field. */
export class SmoothCoder implements Coder {
  readonly chunking: Chunking;

  constructor(readonly settings: Settings, readonly limits: Limits) {
    this.chunking = settings.chunking;
  }

  /** Reads what `write` wrote, and checks it against the field. */
  static read(reader: BitReader, grid: Grid, shape: readonly number[]): SmoothCoder {
    const limits = limitsOf(grid);
    if (!limits) throw new Malformed("its grid does not suit a wavelet");
    const count = countOf(shape);
    const view = triple(() => reader.within("a length", 1, count));
    const chunk = triple((axis) => reader.within("a chunk's length", 1, view[axis]));
    const inner = reader.within("a length", 1, chunk[0]);
    const fits = countOf(view) === count && view[0] % inner === 0 && chunk[0] % inner === 0 &&
      countOf(chunk) <= MOST_CHUNK_VALUES && Math.max(chunk[0], chunk[1]) <= MOST_ROWS;
    if (!fits) throw new Malformed(`its chunks do not fit the shape ${show(shape)}`);
    const roles = [0, 1, 2, 3].map(() => ROLES[reader.within("a role", 0, ROLES.length - 1)]);
    const step = reader.within("the step", ...STEPS);
    const lanes = reader.within("the number of lanes", 1, MOST_LANES);
    const chunking = new Chunking(view, chunk);
    return new SmoothCoder({ chunking, inner, roles, step, lanes }, limits);
  }

  write(writer: BitWriter): void {
    const { chunking: { view, chunk }, settings: { inner, roles, step, lanes } } = this;
    const numbered = roles.map((role) => ROLES.indexOf(role));
    for (const number of [...view, ...chunk, inner, ...numbered, step, lanes]) {
      writer.natural(number);
    }
  }

  onCpu(type: FloatType, threads: Threads): CpuCoder {
    return new CpuSmoothCoder(this.settings, this.limits, firstHole(type), threads);
  }

  onGpu(grid: GpuGrid): GpuCoder {
    return new GpuSmoothCoder(this.settings, this.limits, grid);
  }
}
