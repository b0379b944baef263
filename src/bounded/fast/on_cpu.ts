// The "fast" coder on the CPU. A packet is the chunk's first index, one byte that describes each
// group, then the groups.

import { bytesOf } from "../../base/arrays.ts";
import { ceilDiv } from "../../base/integers.ts";
import { Malformed } from "../bits.ts";
import { holeKind, unzigzag, zigzag } from "../limbs.ts";

/** The values in a chunk, which one workgroup packs. */
export const FAST_CHUNK = 2048;
/** The values in a group, which one thread packs at one width. */
const GROUP = 16;
/** In a group's byte: a 16-bit mask of its holes comes first, and a hole's code is its kind. */
const SOME_HOLES = 64;
/** In a group's byte: it has only holes of one kind, which the byte gives instead of a width. */
const ALL_HOLES = 128;

/** Room for the longest packet, in halves of words: a group of 16 codes has one for each bit. */
const scratch = new Uint16Array(2 + FAST_CHUNK / GROUP * (2 + 32));
const codes = new Int32Array(GROUP);

/** Packs one limb of a chunk. `hole` is the index of the first kind of hole. */
export function packFast(indexes: Int32Array, hole: number): Uint32Array {
  const first = indexes.find((index) => !holeKind(index, hole)) ?? 0;
  const descriptions = new Uint8Array(4 * ceilDiv(indexes.length, 4 * GROUP));
  let at = 2 + descriptions.length / 2;
  let previous = first;
  for (let start = 0; start < indexes.length; start += GROUP) {
    const length = Math.min(indexes.length - start, GROUP);
    let holes = 0;
    let union = 0;
    if (length < GROUP) codes.fill(0);
    for (let i = 0; i < length; i++) {
      const index = indexes[start + i];
      const kind = holeKind(index, hole);
      union |= codes[i] = kind ? kind - 1 : zigzag(index - previous | 0);
      if (kind) holes |= 1 << i;
      else previous = index;
    }
    if (holes === 0xffff && allCodesAre(union)) {
      descriptions[start / GROUP] = ALL_HOLES | union;
      continue;
    }
    const width = 32 - Math.clz32(union);
    descriptions[start / GROUP] = holes ? SOME_HOLES | width : width;
    if (holes) scratch[at++] = holes;
    writeCodes(at, width);
    at += width;
  }
  if (descriptions.every((description) => description === 0)) return Uint32Array.of(first);
  scratch[at] = 0;
  const packet = new Uint32Array(scratch.buffer.slice(0, 4 * ceilDiv(at, 2)));
  packet[0] = first;
  bytesOf(packet).set(descriptions, 4);
  return packet;
}

function allCodesAre(code: number): boolean {
  for (let i = 0; i < GROUP; i++) if (codes[i] !== code) return false;
  return true;
}

/** Writes `codes` to `scratch`, from `at` on, at `width` bits each. */
function writeCodes(at: number, width: number): void {
  for (let i = 0, pending = 0, count = 0; i < GROUP; i++) {
    let code = codes[i];
    for (let left = width; left > 0; left -= 16, code >>>= 16) {
      scratch[at] = pending |= (code & 0xffff) << count;
      count += Math.min(left, 16);
      at += count >> 4;
      pending >>>= count & 16;
      count &= 15;
    }
  }
}

/** Fills `indexes` from what {@link packFast} made. */
export function unpackFast(packet: Uint32Array, hole: number, indexes: Int32Array): void {
  let previous = packet[0] | 0;
  if (packet.length === 1) return void indexes.fill(previous);
  let bit = 32 + 32 * ceilDiv(indexes.length, 4 * GROUP);
  for (let start = 0; start < indexes.length; start += GROUP) {
    const end = Math.min(start + GROUP, indexes.length);
    const description = bitsAt(packet, 32 + 8 * start / GROUP, 8);
    if (description & ALL_HOLES) {
      indexes.fill(hole + description - ALL_HOLES, start, end);
      continue;
    }
    const maskBits = description & SOME_HOLES ? GROUP : 0;
    const holes = bitsAt(packet, bit, maskBits);
    const width = Math.min(description % SOME_HOLES, 32);
    bit += maskBits;
    for (let at = start; at < end; at++, bit += width) {
      const code = bitsAt(packet, bit, width);
      if (holes >> at - start & 1) indexes[at] = hole + code;
      else indexes[at] = previous = previous + unzigzag(code) | 0;
    }
  }
  if (bit > 32 * packet.length) throw new Malformed("a bit string ends early");
}

/** The `count` bits from `bit` on, as a signed word. Past the end of `words` they are anything. */
function bitsAt(words: Uint32Array, bit: number, count: number): number {
  const last = words.length - 1;
  const shift = bit & 31;
  const low = words[Math.min(bit >> 5, last)] >>> shift;
  const high = words[Math.min((bit >> 5) + 1, last)] << 1 << 31 - shift;
  return (low | high) & (count < 32 ? (1 << count) - 1 : -1);
}
