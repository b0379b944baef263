// What compress and decompress ask of a back end, and the CPU's answer, which is the definition.

import type { Bytes } from "../gpu/memory.ts";
import { arrayOf } from "../tensors/dense.ts";
import { countOf } from "../tensors/shape.ts";
import { type Batch, numbers, type Placement, placementsOf, stackedBatches } from "./batches.ts";
import { Malformed } from "./bits.ts";
import { packFast, unpackFast } from "./fast.ts";
import { firstHole, type Grid } from "./grid.ts";
import type { Layout, Triple } from "./layout.ts";
import { CPU_RUN, fromPlanes, toPlanes } from "./planes.ts";
import { countTokens, laneCapacity, SmallCoder } from "./small/coder.ts";
import type { Model } from "./small/model.ts";
import type { Walk } from "./small/plan.ts";
import {
  checksum,
  corrupt,
  plainWords,
  type Stream,
  type StreamWriter,
  verifyPart,
} from "./stream.ts";

/** How the chunks of a field are coded. */
export interface Coding {
  grid: Grid;
  layout: Layout;
  /**
   * Absent if the parts are bit-packed. While tokens are being counted, the levels are all zero.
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
   * For each plane, one or more tallies, end to end, of how often each token follows each context.
   */
  count(batch: Batch, values: Bytes): Promise<(Uint32Array | Float64Array)[]>;
  encode(batch: Batch, values: Bytes, writer: StreamWriter): Promise<void>;
  decode(batch: Batch, stream: Stream, values: Bytes): Promise<void>;
  /** Waits for all results, and throws if a part was corrupt. */
  settle(): Promise<void>;
}

/** The codec in plain TypeScript. Its batches are always stacked, and on the host. */
export class CpuCodec implements Codec {
  readonly mostChunks: number;
  readonly #hole: number;
  readonly #coders?: SmallCoder[];

  constructor(private readonly coding: Coding) {
    const { grid, layout, small } = coding;
    this.mostChunks = Math.ceil(CPU_RUN / countOf(layout.chunk));
    this.#hole = firstHole(grid.type);
    this.#coders = small?.models.map((model) =>
      new SmallCoder(small.walk, model, this.#hole, laneCapacity(layout.chunk, small.walk))
    );
  }

  batches(): Batch[] {
    const { layout } = this.coding;
    return stackedBatches(layout, numbers(0, layout.chunks), this.mostChunks);
  }

  count(batch: Batch, values: Bytes): Promise<Float64Array[]> {
    const { walk, models } = this.coding.small!;
    const counts = models.map(({ levels }) => new Float64Array(levels.length));
    this.#forEachPart(batch, this.#planesOf(values), (indexes, plane, { box }) => {
      const rules = { walk, predictors: models[plane].predictors, hole: this.#hole };
      countTokens(indexes, box.extents, rules, counts[plane]);
    });
    return Promise.resolve(counts);
  }

  encode(batch: Batch, values: Bytes, writer: StreamWriter): Promise<void> {
    const parts: Uint32Array[] = [];
    this.#forEachPart(batch, this.#planesOf(values), (indexes, plane, { box, chunk }) => {
      const part = this.#encodePart(indexes, plane, box.extents);
      const number = chunk * this.coding.grid.type.planes + plane;
      writer.lengths[number] = part.length;
      writer.checksums[number] = checksum(part);
      parts.push(part);
    });
    const room = writer.reserve(parts.reduce((sum, { length }) => sum + length, 0));
    parts.reduce((at, part) => (room.set(part, at), at + part.length), 0);
    return Promise.resolve();
  }

  decode(batch: Batch, stream: Stream, values: Bytes): Promise<void> {
    const { grid } = this.coding;
    const planes = Array.from({ length: grid.type.planes }, () => new Int32Array(batch.length));
    this.#forEachPart(batch, planes, (indexes, plane, { box, chunk }) => {
      const number = chunk * planes.length + plane;
      const part = stream.words.subarray(stream.offsets[number], stream.offsets[number + 1]);
      verifyPart(stream, number, checksum(part));
      try {
        this.#decodePart(part, plane, box.extents, indexes);
      } catch (error) {
        throw error instanceof Malformed ? corrupt("decompress", error.message) : error;
      }
    });
    fromPlanes(grid, planes, arrayOf(grid.type.name, values as Uint8Array));
    return Promise.resolve();
  }

  settle(): Promise<void> {
    return Promise.resolve();
  }

  #planesOf(values: Bytes): Int32Array[] {
    const { grid } = this.coding;
    return toPlanes(grid, arrayOf(grid.type.name, values as Uint8Array));
  }

  #forEachPart(
    batch: Batch,
    planes: Int32Array[],
    visit: (indexes: Int32Array, plane: number, placement: Placement) => void,
  ): void {
    for (const placement of placementsOf(this.coding.layout, batch)) {
      const { start, length } = placement;
      planes.forEach((indexes, plane) =>
        visit(indexes.subarray(start, start + length), plane, placement)
      );
    }
  }

  #encodePart(indexes: Int32Array, plane: number, extents: Triple): Uint32Array {
    const coded = this.#coders
      ? this.#coders[plane].encode(indexes, extents)
      : packFast(indexes, this.#hole);
    const length = plainWords(this.coding.grid.type, indexes.length);
    if (coded && coded.length < length) return coded;
    const plain = new Uint32Array(length);
    this.#plainIndexes(plain).set(indexes);
    return plain;
  }

  #decodePart(part: Uint32Array, plane: number, extents: Triple, indexes: Int32Array): void {
    if (part.length === plainWords(this.coding.grid.type, indexes.length)) {
      indexes.set(this.#plainIndexes(part).subarray(0, indexes.length));
    } else if (this.#coders) this.#coders[plane].decode(part, extents, indexes);
    else unpackFast(part, this.#hole, indexes);
  }

  #plainIndexes({ buffer, byteOffset, length }: Uint32Array): Int16Array | Int32Array {
    return this.coding.grid.type.bytes === 2
      ? new Int16Array(buffer, byteOffset, 2 * length)
      : new Int32Array(buffer, byteOffset, length);
  }
}
