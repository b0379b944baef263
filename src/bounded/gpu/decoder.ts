// Decodes the chunks of a stream on the GPU.

import { bytesOf } from "../../base/arrays.ts";
import type { Job } from "../../gpu/job.ts";
import type { Bytes } from "../../gpu/memory.ts";
import type { StreamDecoder } from "../backend.ts";
import type { Batch } from "../batches.ts";
import type { GpuCoder } from "../coder.ts";
import { Grid } from "../grid.ts";
import { limbCount } from "../limbs.ts";
import { packetOf, type Stream, verifyPacket } from "../stream.ts";
import { GpuGrid } from "./grid.ts";
import { mostChunksOnGpu } from "./kernels.ts";
import { allocatePackets, freePackets, startChecksums } from "./packets.ts";

/** Queues batches without waiting, so a packet is decoded before its checksum is compared. */
export class GpuDecoder implements StreamDecoder {
  readonly mostChunks: number;
  readonly overlap = 1;
  readonly #unverified: { numbers: Uint32Array; checksums: Uint32Array }[] = [];

  private constructor(
    private readonly job: Job,
    private readonly stream: Stream,
    private readonly coder: GpuCoder,
  ) {
    const { grid: { type }, coder: { chunking } } = stream.header;
    this.mostChunks = mostChunksOnGpu(job, type, chunking, coder.scratchBytes);
  }

  static async open(job: Job, stream: Stream): Promise<GpuDecoder> {
    const { grid, coder } = stream.header;
    return new GpuDecoder(job, stream, coder.onGpu(await GpuGrid.upload(job, new Grid(grid))));
  }

  /** The `values` may be on either side of the bus, and may lack the batch's padding. */
  async decode(batch: Batch, values: Bytes): Promise<void> {
    const { job, stream } = this;
    const limbs = limbCount(stream.header.grid.type);
    const numbers = new Uint32Array(batch.chunks.length * limbs)
      .map((_, i) => batch.chunks[Math.floor(i / limbs)] * limbs + i % limbs);
    const lengths = numbers.map((n) => stream.offsets[n + 1] - stream.offsets[n]);
    const packets = await allocatePackets(job, lengths);
    await job.write(packets.payload, bytesOf(joined(stream, numbers, packets.payload.size / 4)));
    const checksums = new Uint32Array(numbers.length);
    await startChecksums(job, packets, checksums);
    this.#unverified.push({ numbers, checksums });
    await this.coder.decode(batch, packets, values);
    freePackets(job, packets);
  }

  async settle(): Promise<void> {
    await this.job.settle();
    for (const { numbers, checksums } of this.#unverified.splice(0)) {
      numbers.forEach((n, i) => verifyPacket(this.stream, n, checksums[i]));
    }
  }
}

/** The `length` words of some packets, end to end. They are copied only if others lie between. */
function joined(stream: Stream, numbers: Uint32Array, length: number): Uint32Array {
  const [start, end] = [stream.offsets[numbers[0]], stream.offsets[numbers.at(-1)! + 1]];
  if (end - start === length) return stream.words.subarray(start, end);
  const words = new Uint32Array(length);
  let at = 0;
  for (const n of numbers) {
    const packet = packetOf(stream, n);
    words.set(packet, at);
    at += packet.length;
  }
  return words;
}
