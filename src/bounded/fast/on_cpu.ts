// The "fast" coder on the CPU. It lays out the arguments of wasm/fast.c.

import { bytesOf } from "../../base/arrays.ts";
import { Malformed } from "../bits.ts";
import { callWasm } from "../cpu/wasm.ts";

/** The values in a chunk, which one workgroup packs. */
export const FAST_CHUNK = 2048;
/** More than the longest packet, or the indexes of a chunk. */
const ROOM = 5 * FAST_CHUNK;

/** Packs one limb of a chunk. `hole` is the index of the first kind of hole. */
export function packFast(indexes: Int32Array, hole: number): Uint32Array {
  const args = [indexes, indexes.length, hole];
  return new Uint32Array(callWasm({ name: "packFast", args, room: ROOM })!.slice().buffer);
}

/** Fills `indexes` from what {@link packFast} made. */
export function unpackFast(packet: Uint32Array, hole: number, indexes: Int32Array): void {
  const args = [packet, packet.length, indexes.length, hole];
  const result = callWasm({ name: "unpackFast", args, room: ROOM });
  if (!result) throw new Malformed("a bit string ends early");
  bytesOf(indexes).set(result);
}
