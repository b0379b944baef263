// Takes values to their indexes on a lattice and their remainders, and back. It lays out the
// arguments of wasm/lattice/. These passes need f64, so they run on the host for either back end.

import { bytesOf, lengthOf } from "../../base/arrays.ts";
import { runs } from "../../base/integers.ts";
import { F32 } from "../../tensors/float_types.ts";
import type { FloatArray } from "../../tensors/types.ts";
import type { Threads } from "../cpu/threads.ts";
import { callWasm, RUN } from "../cpu/wasm.ts";
import type { GridSpec } from "../grid.ts";
import { ARITHMETICS, type EvenLattice, type Lattice, LATTICE_KINDS } from "./lattice.ts";

/**
 * Indexes are held as a field of f32, whose bit patterns this grid turns into those integers. So
 * the modelled coder takes them as it takes any field, on either back end.
 */
export const INDEX_GRID: GridSpec = { type: F32, bound: 0 };

/** The most bytes that one value takes in each of the two parts of a packet of remainders. */
const MOST_PART_BYTES = 12;

/** The most words in the packet of remainders for `count` values. */
export function mostRemainderWords(count: number): number {
  return 2 + 2 * count * MOST_PART_BYTES / 4;
}

/** How an encoder uses a lattice. */
export interface LatticeFit {
  lattice: Lattice;
  /** A value that is common and lies apart from the others, as a fill that nobody declared does. */
  outsider?: number;
  /** Whether values become their points, under the grid's bound and within its range. */
  lossy?: boolean;
}

/** The passes for one field. Of `grid`, only the type, the fill, the bound and the range count. */
export class LatticePasses {
  readonly #table: Uint8Array;

  constructor(private readonly fit: LatticeFit, private readonly grid: GridSpec) {
    this.#table = tableOf(fit.lattice, grid);
  }

  /** The indexes of `values`. */
  indexesOf(values: FloatArray): Float32Array {
    const { fit: { lossy, outsider = NaN }, grid: { bound, fillValue = NaN } } = this;
    const demands = Float64Array.of(lossy ? bound : Infinity, fillValue, outsider);
    const indexes = new Float32Array(lengthOf(values));
    for (const [start, length] of runs(lengthOf(values), RUN)) {
      const args = [this.#table, demands, values.subarray(start, start + length), length];
      const result = callWasm({ name: "latticeIndexes", args, room: 4 * length })!;
      bytesOf(indexes.subarray(start)).set(result);
    }
    return indexes;
  }

  /** The packet of remainders for one chunk, unless it would be too long. */
  encode(
    indexes: FloatArray,
    values: FloatArray,
    threads: Threads,
  ): Promise<Uint32Array | undefined> {
    const { length } = values;
    const args = [
      this.#table,
      Number(this.fit.lossy ?? false),
      indexes,
      values,
      length,
      MOST_PART_BYTES,
    ];
    return threads.call(
      { name: "encodeRemainders", args, room: 4 * mostRemainderWords(length) },
      (packet) => packet && new Uint32Array(packet.slice().buffer),
    );
  }

  /** Fills the `values` of one chunk from its indexes and its packet of remainders. */
  decode(
    indexes: FloatArray,
    packet: Uint32Array,
    values: Uint8Array,
    threads: Threads,
  ): Promise<void> {
    const args = [this.#table, indexes, indexes.length, packet, packet.length];
    return threads.call(
      { name: "decodeRemainders", args, room: values.length },
      (result) => values.set(result!),
    );
  }
}

/** The struct `Lattice` of wasm/lattice/lattice.h. */
function tableOf(lattice: Lattice, { type, range }: GridSpec): Uint8Array {
  const { min, max } = range ?? { min: -type.largest, max: type.largest };
  const even: Partial<EvenLattice> = lattice.kind === "even" ? lattice : {};
  const { arithmetic = "f64", drifts = false, scale = 0, offset = 0, divisor = 0 } = even;
  const { keptBits = 0, knee = 0 } = lattice.kind === "floating" ? lattice : {};
  const points = lattice.kind === "listed" ? lattice.points : [];
  const integers = Int32Array.of(
    ...[LATTICE_KINDS.indexOf(lattice.kind), type.bytes, ARITHMETICS.indexOf(arithmetic)],
    ...[Number(drifts), keptBits, knee, points.length, 0],
  );
  const doubles = Float64Array.of(scale, offset, divisor, min, max, ...points);
  return Uint8Array.of(...bytesOf(integers), ...bytesOf(doubles));
}
