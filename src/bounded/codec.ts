// What compress and decompress ask of a back end, and the CPU's answer, which is the definition.

import type { Bytes } from "../gpu/memory.ts";
import { arrayOf } from "../tensors/dense.ts";
import { countOf } from "../tensors/shape.ts";
import { type Batch, type BatchedChunk, chunksOf, numbers, stackedBatches } from "./batches.ts";
import { Malformed } from "./bits.ts";
import { packFast, unpackFast } from "./fast/on_cpu.ts";
import { firstHole, type Grid } from "./grid.ts";
import type { Chunking, Triple } from "./chunking.ts";
import { CPU_RUN, fromLimbs, toLimbs } from "./limbs.ts";
import { countTokens, laneCapacity, SmallCoder } from "./small/on_cpu.ts";
import type { Model } from "./small/model.ts";
import type { Walk } from "./small/walk.ts";
import {
  checksum,
  corrupt,
  plainWords,
  type Stream,
  type StreamWriter,
  verifyPacket,
} from "./stream.ts";

/** How the chunks of a field are coded. */
export interface Coding {
  grid: Grid;
  chunking: Chunking;
  /**
   * Absent if the packets are bit-packed. While tokens are being counted, the roots are all zero.
   */
  small?: { walk: Walk; models: Model[] };
}

/**
 * Codes batches. The `values` of a batch may lack its padding. Results are there after `settle`.
 */
export interface Codec {
  /** The most chunks in a batch. */
  readonly mostChunks: number;
  /** The batches that cover the field. */
  batches(): Batch[];
  /**
   * For each limb, one or more tallies, end to end, of how often each token follows each context.
   */
  count(batch: Batch, values: Bytes): Promise<(Uint32Array | Float64Array)[]>;
  encode(batch: Batch, values: Bytes, writer: StreamWriter): Promise<void>;
  decode(batch: Batch, stream: Stream, values: Bytes): Promise<void>;
  /** Waits for all results, and throws if a packet was corrupt. */
  settle(): Promise<void>;
}

/** The codec in plain TypeScript. Its batches are always stacked, and on the host. */
export class CpuCodec implements Codec {
  readonly mostChunks: number;
  readonly #hole: number;
  readonly #coders?: SmallCoder[];

  constructor(private readonly coding: Coding) {
    const { grid, chunking, small } = coding;
    this.mostChunks = Math.ceil(CPU_RUN / countOf(chunking.chunk));
    this.#hole = firstHole(grid.type);
    this.#coders = small?.models.map((model) =>
      new SmallCoder(small.walk, model, this.#hole, laneCapacity(chunking.chunk, small.walk))
    );
  }

  batches(): Batch[] {
    const { chunking } = this.coding;
    return stackedBatches(chunking, numbers(0, chunking.chunks), this.mostChunks);
  }

  count(batch: Batch, values: Bytes): Promise<Float64Array[]> {
    const { walk, models } = this.coding.small!;
    const counts = models.map(({ roots }) => new Float64Array(roots.length));
    this.#forEachPacket(batch, this.#limbsOf(values), (indexes, limb, { box }) => {
      const rules = { walk, predictors: models[limb].predictors, hole: this.#hole };
      countTokens(indexes, box.extents, rules, counts[limb]);
    });
    return Promise.resolve(counts);
  }

  encode(batch: Batch, values: Bytes, writer: StreamWriter): Promise<void> {
    const packets: Uint32Array[] = [];
    this.#forEachPacket(batch, this.#limbsOf(values), (indexes, limb, { box, chunk }) => {
      const packet = this.#encodePacket(indexes, limb, box.extents);
      const number = chunk * this.coding.grid.type.limbs + limb;
      writer.lengths[number] = packet.length;
      writer.checksums[number] = checksum(packet);
      packets.push(packet);
    });
    const room = writer.reserve(packets.reduce((sum, { length }) => sum + length, 0));
    packets.reduce((at, packet) => (room.set(packet, at), at + packet.length), 0);
    return Promise.resolve();
  }

  decode(batch: Batch, stream: Stream, values: Bytes): Promise<void> {
    const { grid } = this.coding;
    const limbs = Array.from({ length: grid.type.limbs }, () => new Int32Array(batch.length));
    this.#forEachPacket(batch, limbs, (indexes, limb, { box, chunk }) => {
      const number = chunk * limbs.length + limb;
      const packet = stream.words.subarray(stream.offsets[number], stream.offsets[number + 1]);
      verifyPacket(stream, number, checksum(packet));
      try {
        this.#decodePacket(packet, limb, box.extents, indexes);
      } catch (error) {
        throw error instanceof Malformed ? corrupt("decompress", error.message) : error;
      }
    });
    fromLimbs(grid, limbs, arrayOf(grid.type.name, values as Uint8Array));
    return Promise.resolve();
  }

  settle(): Promise<void> {
    return Promise.resolve();
  }

  #limbsOf(values: Bytes): Int32Array[] {
    const { grid } = this.coding;
    return toLimbs(grid, arrayOf(grid.type.name, values as Uint8Array));
  }

  #forEachPacket(
    batch: Batch,
    limbs: Int32Array[],
    visit: (indexes: Int32Array, limb: number, chunk: BatchedChunk) => void,
  ): void {
    for (const chunk of chunksOf(this.coding.chunking, batch)) {
      const { start, length } = chunk;
      limbs.forEach((indexes, limb) => visit(indexes.subarray(start, start + length), limb, chunk));
    }
  }

  #encodePacket(indexes: Int32Array, limb: number, extents: Triple): Uint32Array {
    const coded = this.#coders
      ? this.#coders[limb].encode(indexes, extents)
      : packFast(indexes, this.#hole);
    const length = plainWords(this.coding.grid.type, indexes.length);
    if (coded && coded.length < length) return coded;
    const plain = new Uint32Array(length);
    this.#plainIndexes(plain).set(indexes);
    return plain;
  }

  #decodePacket(packet: Uint32Array, limb: number, extents: Triple, indexes: Int32Array): void {
    if (packet.length === plainWords(this.coding.grid.type, indexes.length)) {
      indexes.set(this.#plainIndexes(packet).subarray(0, indexes.length));
    } else if (this.#coders) this.#coders[limb].decode(packet, extents, indexes);
    else unpackFast(packet, this.#hole, indexes);
  }

  #plainIndexes({ buffer, byteOffset, length }: Uint32Array): Int16Array | Int32Array {
    return this.coding.grid.type.bytes === 2
      ? new Int16Array(buffer, byteOffset, 2 * length)
      : new Int32Array(buffer, byteOffset, length);
  }
}
