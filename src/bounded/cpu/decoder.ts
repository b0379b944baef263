// Decodes the chunks of a stream on the CPU.

import { arrayOf } from "../../tensors/dense.ts";
import type { StreamDecoder } from "../backend.ts";
import type { Batch } from "../batches.ts";
import { Grid } from "../grid.ts";
import { fromLimbs, limbCount } from "../limbs.ts";
import { asDamage, checksum, packetOf, type Stream, verifyPacket } from "../stream.ts";
import { type ChunkLimb, chunkLimbs, mostChunksOnCpu } from "./batches.ts";
import { CpuPackets } from "./packets.ts";
import type { Threads } from "./threads.ts";

/** Decodes stacked batches, each before the promise of `decode` settles. */
export class CpuDecoder implements StreamDecoder {
  readonly mostChunks: number;
  readonly overlap: number;
  readonly #grid: Grid;
  readonly #packets: CpuPackets;

  constructor(private readonly stream: Stream, threads: Threads) {
    const { grid, coder } = stream.header;
    this.#grid = new Grid(grid);
    this.#packets = new CpuPackets(grid.type, coder, threads);
    this.mostChunks = mostChunksOnCpu(coder.chunking);
    this.overlap = threads.overlap;
  }

  async decode(batch: Batch, values: Uint8Array): Promise<void> {
    const { grid: { type }, coder: { chunking } } = this.stream.header;
    const limbs = Array.from({ length: limbCount(type) }, () => new Int32Array(batch.length));
    await Promise.all(chunkLimbs(chunking, batch, limbs).map((limb) => this.#decodeLimb(limb)));
    fromLimbs(this.#grid, limbs, arrayOf(type.name, values));
  }

  async #decodeLimb({ packet, indexes, limb, extents }: ChunkLimb): Promise<void> {
    const words = packetOf(this.stream, packet);
    verifyPacket(this.stream, packet, checksum(words));
    try {
      await this.#packets.decode(words, indexes, limb, extents);
    } catch (error) {
      throw asDamage("decompress", error);
    }
  }

  settle(): Promise<void> {
    return Promise.resolve();
  }
}
