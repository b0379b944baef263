// The "fast" coder on the CPU. A packet is the chunk's first index, one byte that describes each
// group, then the groups.

import { ceilDiv, runs } from "../../base/integers.ts";
import { BitReader, BitWriter } from "../bits.ts";
import { holeKind, unzigzag, zigzag } from "../limbs.ts";

/** The values in a chunk, which one workgroup packs. */
export const FAST_CHUNK = 2048;
/** The values in a group, which one thread packs at one width. */
const GROUP = 16;
/** In a group's byte: a 16-bit mask of its holes comes first, and a hole's code is its kind. */
const SOME_HOLES = 64;
/** In a group's byte: it has only holes of one kind, which the byte gives instead of a width. */
const ALL_HOLES = 128;

/** Packs one limb of a chunk. `hole` is the index of the first kind of hole. */
export function packFast(indexes: Int32Array, hole: number): Uint32Array {
  const first = indexes.find((index) => !holeKind(index, hole)) ?? 0;
  const descriptions = new Uint8Array(4 * ceilDiv(indexes.length, 4 * GROUP));
  const groups = new BitWriter();
  const codes = new Uint32Array(GROUP);
  let previous = first;
  for (const [start, length] of runs(indexes.length, GROUP)) {
    let holes = 0;
    let union = 0;
    codes.fill(0);
    for (let i = 0; i < length; i++) {
      const index = indexes[start + i];
      const kind = holeKind(index, hole);
      union |= codes[i] = kind ? kind - 1 : zigzag(index - previous);
      if (kind) holes |= 1 << i;
      else previous = index;
    }
    if (holes === 0xffff && codes.every((code) => code === union)) {
      descriptions[start / GROUP] = ALL_HOLES | union;
      continue;
    }
    const width = 32 - Math.clz32(union);
    descriptions[start / GROUP] = holes ? SOME_HOLES | width : width;
    if (holes) groups.bits(holes, GROUP);
    for (const code of codes) groups.bits(code, width);
  }
  if (descriptions.every((description) => description === 0)) return Uint32Array.of(first);
  return Uint32Array.of(first, ...new Uint32Array(descriptions.buffer), ...groups.words());
}

/** Fills `indexes` from what {@link packFast} made. */
export function unpackFast(packet: Uint32Array, hole: number, indexes: Int32Array): void {
  let previous = packet[0];
  if (packet.length === 1) return void indexes.fill(previous);
  const descriptions = new BitReader(packet.subarray(1));
  const groups = new BitReader(packet.subarray(1 + ceilDiv(indexes.length, 4 * GROUP)));
  for (const [start, length] of runs(indexes.length, GROUP)) {
    const description = descriptions.bits(8);
    if (description & ALL_HOLES) {
      indexes.fill(hole + description - ALL_HOLES, start, start + length);
      continue;
    }
    const holes = description & SOME_HOLES ? groups.bits(GROUP) : 0;
    const width = Math.min(description % SOME_HOLES, 32);
    for (let i = 0; i < length; i++) {
      const code = groups.bits(width);
      indexes[start + i] = holes >> i & 1 ? hole + code : previous = previous + unzigzag(code) | 0;
    }
  }
}
