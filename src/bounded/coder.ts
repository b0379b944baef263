// What a coder is: a way to turn the indexes of a chunk into a packet. The back ends do the rest
// for all coders alike: batches, the grid, checksums and the table of packets.

import type { Bytes, Memory, Span } from "../gpu/memory.ts";
import type { FloatType } from "../tensors/float_types.ts";
import type { Batch } from "./batches.ts";
import type { BitWriter } from "./bits.ts";
import type { Chunking, Triple } from "./chunking.ts";
import type { Threads } from "./cpu/threads.ts";
import type { GpuGrid } from "./gpu/grid.ts";
import type { GpuPackets } from "./gpu/packets.ts";

/** A coder, with the settings that it has for one field. */
export interface Coder {
  readonly chunking: Chunking;
  /** Appends its settings to a header. */
  write(writer: BitWriter): void;
  /** The definition, for a field of `type`. */
  onCpu(type: FloatType, threads: Threads): CpuCoder;
  /** The kernels, which give the same bytes. */
  onGpu(grid: GpuGrid): GpuCoder;
}

/** A result, or the promise of one where another thread may do the work. */
type Eventual<T> = T | Promise<T>;

/** Codes one limb of one chunk at a time. The back end handles plain packets. */
export interface CpuCoder {
  /** The packet for `indexes`, or nothing if they must be stored plainly. */
  encode(indexes: Int32Array, limb: number, extents: Triple): Eventual<Uint32Array | undefined>;
  /** Fills `indexes` from a packet. It may throw `Malformed`. */
  decode(packet: Uint32Array, indexes: Int32Array, limb: number, extents: Triple): Eventual<void>;
}

/** Codes a batch of chunks at a time, from values to packets and back, plain packets included. */
export interface GpuCoder {
  /** The most bytes that a chunk takes in any one scratch buffer. */
  readonly scratchBytes: number;
  /** Codes one limb into scratch memory, and writes the lengths of its packets. */
  encode(batch: Batch, values: Span, limb: number, lengths: Memory): Promise<Gather>;
  decode(batch: Batch, packets: GpuPackets, values: Bytes): Promise<void>;
}

/** Moves packets from scratch memory to their places, and frees the scratch. */
export type Gather = (to: GpuPackets) => Promise<void>;

/** A pass over all the chunks that writes no packets, to gather statistics for a coder. */
export interface Survey {
  readonly chunking: Chunking;
  /** The definition, which visits one limb of one chunk. */
  onCpu(indexes: Int32Array, limb: number, extents: Triple, threads: Threads): Eventual<void>;
  /** The kernels, which visit a batch. `scratchBytes` is as in {@link GpuCoder}. */
  onGpu(grid: GpuGrid): { scratchBytes: number; visit(batch: Batch, values: Span): Promise<void> };
}
