// The passes over a field in plain TypeScript, which define what the kernels must give.

import type { FloatArray } from "../../tensors/types.ts";
import { hostValues } from "../../tensors/values.ts";
import type { FieldValues, PassMeter } from "../backend.ts";
import { allChunks, stack, stackedBatches } from "../batches.ts";
import { type Range, rangeOf } from "../bound.ts";
import type { Chunking } from "../chunking.ts";
import type { Coder, Survey } from "../coder.ts";
import type { Grid } from "../grid.ts";
import type { BoundedInput } from "../input.ts";
import { toLimbs } from "../limbs.ts";
import { checksum, type StreamWriter } from "../stream.ts";
import { type ChunkLimb, chunkLimbs, mostChunksOnCpu } from "./batches.ts";
import { CpuPackets } from "./packets.ts";

/** The values of a field on the host. */
export class CpuValues implements FieldValues {
  /** The caller's own array, unless the tensor had to be decoded. */
  readonly data: FloatArray;

  constructor(private readonly input: BoundedInput) {
    this.data = hostValues(input.operand);
  }

  range(fillValue?: number): Promise<Range> {
    return Promise.resolve(rangeOf(this.data, fillValue));
  }

  pick(positions: Uint32Array): Promise<FloatArray> {
    return Promise.resolve(this.input.type.gather(this.data, positions));
  }

  survey(grid: Grid, survey: Survey, advance: PassMeter): Promise<void> {
    return this.#eachBatch(grid, survey.chunking, advance, (limbs) => {
      for (const { indexes, limb, extents } of limbs) survey.onCpu(indexes, limb, extents);
    });
  }

  encode(grid: Grid, coder: Coder, writer: StreamWriter, advance: PassMeter): Promise<void> {
    const packets = new CpuPackets(grid.type, coder);
    return this.#eachBatch(grid, coder.chunking, advance, (limbs) => {
      const coded = limbs.map(({ packet, indexes, limb, extents }) => {
        const words = packets.encode(indexes, limb, extents);
        writer.lengths[packet] = words.length;
        writer.checksums[packet] = checksum(words);
        return words;
      });
      const room = writer.reserve(coded.reduce((sum, { length }) => sum + length, 0));
      let at = 0;
      for (const words of coded) {
        room.set(words, at);
        at += words.length;
      }
    });
  }

  async #eachBatch(
    grid: Grid,
    chunking: Chunking,
    advance: PassMeter,
    visit: (limbs: ChunkLimb[]) => void,
  ): Promise<void> {
    for (const batch of stackedBatches(chunking, allChunks(chunking), mostChunksOnCpu(chunking))) {
      visit(chunkLimbs(chunking, batch, toLimbs(grid, stack(chunking, batch, this.data))));
      await advance(batch.chunks.length / chunking.chunks);
    }
  }
}
