// The "fast" coder: differences between neighbours in memory, bit-packed in groups of 16.

import type { FloatType } from "../../tensors/float_types.ts";
import { Chunking } from "../chunking.ts";
import type { Coder, CpuCoder, GpuCoder } from "../coder.ts";
import type { GpuGrid } from "../gpu/grid.ts";
import { firstHole } from "../grid.ts";
import { FAST_CHUNK, packFast, unpackFast } from "./on_cpu.ts";
import { GpuFastCoder } from "./on_gpu.ts";

/** The coder for a field of `count` values, whatever its shape. */
export class FastCoder implements Coder {
  readonly chunking: Chunking;

  constructor(count: number) {
    this.chunking = new Chunking([1, 1, count], [1, 1, FAST_CHUNK]);
  }

  write(): void {
    // It has no settings.
  }

  onCpu(type: FloatType): CpuCoder {
    const hole = firstHole(type);
    return {
      encode: (indexes) => packFast(indexes, hole),
      decode: (packet, indexes) => unpackFast(packet, hole, indexes),
    };
  }

  onGpu(grid: GpuGrid): GpuCoder {
    return new GpuFastCoder(grid);
  }
}
