// The passes over a field on the CPU, which define what the kernels must give.

import { overlapping } from "../../base/overlap.ts";
import type { FloatArray } from "../../tensors/types.ts";
import { hostValues } from "../../tensors/values.ts";
import type { FieldValues, PassMeter } from "../backend.ts";
import { allChunks, type Batch, stack, stackedBatches } from "../batches.ts";
import { type Range, rangeOf } from "../bound.ts";
import type { Chunking } from "../chunking.ts";
import type { Coder, Survey } from "../coder.ts";
import type { Grid } from "../grid.ts";
import type { BoundedInput } from "../input.ts";
import { limbCount, toLimbs } from "../limbs.ts";
import type { StreamWriter } from "../stream.ts";
import { type ChunkLimb, chunkLimbs, mostChunksOnCpu } from "./batches.ts";
import { CpuPackets } from "./packets.ts";
import { Threads } from "./threads.ts";

/** The values of a field on the host. */
export class CpuValues implements FieldValues {
  /** The caller's own array, unless the tensor had to be decoded. */
  readonly data: FloatArray;

  constructor(private readonly input: BoundedInput) {
    this.data = hostValues(input.operand);
  }

  onHost(): Promise<FloatArray> {
    return Promise.resolve(this.data);
  }

  open(input: BoundedInput): Promise<FieldValues> {
    return Promise.resolve(new CpuValues(input));
  }

  range(fillValue?: number): Promise<Range> {
    return Promise.resolve(rangeOf(this.data, fillValue));
  }

  pick(positions: Uint32Array): Promise<FloatArray> {
    return Promise.resolve(this.input.type.gather(this.data, positions));
  }

  async survey(grid: Grid, survey: Survey, advance: PassMeter): Promise<void> {
    using threads = new Threads(this.input.count);
    await this.#eachBatch(grid, survey.chunking, threads, advance, {
      visit: ({ indexes, limb, extents }) => survey.onCpu(indexes, limb, extents, threads),
    });
  }

  async encode(grid: Grid, coder: Coder, writer: StreamWriter, advance: PassMeter): Promise<void> {
    using threads = new Threads(this.input.count);
    const packets = new CpuPackets(grid.type, coder, threads);
    await this.#eachBatch(grid, coder.chunking, threads, advance, {
      visit: ({ indexes, limb, extents }) => packets.encode(indexes, limb, extents),
      collect: ({ chunks }, coded) => writer.append(chunks[0] * limbCount(grid.type), coded),
    });
  }

  /** Visits every limb of every chunk, some at once, and collects each batch's results in order. */
  async #eachBatch<T>(
    grid: Grid,
    chunking: Chunking,
    { overlap }: Threads,
    advance: PassMeter,
    { visit, collect }: {
      visit(limb: ChunkLimb): T | Promise<T>;
      collect?(batch: Batch, results: T[]): void;
    },
  ): Promise<void> {
    const batches = stackedBatches(chunking, allChunks(chunking), mostChunksOnCpu(chunking));
    const visitAll = async (batch: Batch): Promise<[Batch, T[]]> => {
      const limbs = toLimbs(grid, stack(chunking, batch, this.data));
      return [batch, await Promise.all(chunkLimbs(chunking, batch, limbs).map(visit))];
    };
    for await (const [batch, results] of overlapping(batches, overlap, visitAll)) {
      collect?.(batch, results);
      await advance(batch.chunks.length / chunking.chunks);
    }
  }
}
