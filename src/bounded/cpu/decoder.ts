// Decodes the chunks of a stream in plain TypeScript.

import { arrayOf } from "../../tensors/dense.ts";
import type { StreamDecoder } from "../backend.ts";
import type { Batch } from "../batches.ts";
import { Grid } from "../grid.ts";
import { fromLimbs, limbCount } from "../limbs.ts";
import { checksum, packetOf, reportingDamage, type Stream, verifyPacket } from "../stream.ts";
import { chunkLimbs, mostChunksOnCpu } from "./batches.ts";
import { CpuPackets } from "./packets.ts";

/** Decodes stacked batches, each before `decode` returns. */
export class CpuDecoder implements StreamDecoder {
  readonly mostChunks: number;
  readonly #grid: Grid;
  readonly #packets: CpuPackets;

  constructor(private readonly stream: Stream) {
    const { grid, coder } = stream.header;
    this.mostChunks = mostChunksOnCpu(coder.chunking);
    this.#grid = new Grid(grid);
    this.#packets = new CpuPackets(grid.type, coder);
  }

  decode(batch: Batch, values: Uint8Array): Promise<void> {
    const { stream } = this;
    const { grid: { type }, coder: { chunking } } = stream.header;
    const limbs = Array.from({ length: limbCount(type) }, () => new Int32Array(batch.length));
    for (const { packet, indexes, limb, extents } of chunkLimbs(chunking, batch, limbs)) {
      const words = packetOf(stream, packet);
      verifyPacket(stream, packet, checksum(words));
      reportingDamage("decompress", () => this.#packets.decode(words, indexes, limb, extents));
    }
    fromLimbs(this.#grid, limbs, arrayOf(type.name, values));
    return Promise.resolve();
  }

  settle(): Promise<void> {
    return Promise.resolve();
  }
}
