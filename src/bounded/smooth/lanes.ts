// Passes an array of small integers through the lanes of a chunk. Encoding and decoding take this
// one path. shaders/bounded/smooth/lanes.wgsl is its twin.
//
// Each row is cut into groups, and a lane is a run of groups. Its first bit says whether it has any
// number but zero. The odds of a number follow the roughness before it in its row, above it, and a
// layer back, as far as those lie in its lane.

import { ceilDiv } from "../../base/integers.ts";
import type { Triple } from "../chunking.ts";
import type { BitCoder } from "./bit_coder.ts";

/** The most numbers in a group. Where all is quiet, one bit says that they are all zero. */
export const GROUP = 16;

/** Roughness is a running mean of magnitudes, in units of 2⁻¹⁰. Below this, a group is quiet. */
const QUIET = 256;
const LARGEST_MAGNITUDE = 4095;
/** How far a magnitude is counted in ones, before an Exp-Golomb code takes over. */
const UNARY = 8;
const LONGEST_ESCAPE = 28;

/** The first context of each kind. Those from 0 say whether a quiet group has any number. */
const FIRST_IN_GROUP = 9;
const COUNTING = 24;
const NEXT_BIT = 96;
const SIGN = 99;

/** How many groups a chunk has. */
export function groupsOf([depth, height, width]: Triple): number {
  return depth * height * ceilDiv(width, GROUP);
}

/** Passes `numbers` through the coder of each lane. A decoder needs them zero, and fills them in. */
export function passLanes(numbers: Int32Array, extents: Triple, coders: readonly BitCoder[]): void {
  const roughness = new Int32Array(numbers.length);
  const groups = groupsOf(extents);
  const each = ceilDiv(groups, coders.length);
  coders.forEach((coder, lane) => {
    const [first, end] = [lane * each, Math.min((lane + 1) * each, groups)];
    const own = numbers.subarray(startOf(first, extents), startOf(end, extents));
    if (!coder.rawBit(+own.some((number) => number !== 0))) return;
    coder.forget();
    passLane(numbers, roughness, extents, first, end, coder);
  });
}

/** Where a group starts in its chunk. */
function startOf(group: number, [, , width]: Triple): number {
  const rowGroups = ceilDiv(width, GROUP);
  return Math.floor(group / rowGroups) * width + group % rowGroups * GROUP;
}

function passLane(
  numbers: Int32Array,
  roughness: Int32Array,
  [, height, width]: Triple,
  firstGroup: number,
  endGroup: number,
  coder: BitCoder,
): void {
  const rowGroups = ceilDiv(width, GROUP) | 0;
  const layer = height * width;
  let x = firstGroup % rowGroups * GROUP | 0;
  let y = Math.floor(firstGroup / rowGroups) % height | 0;
  const laneStart = Math.floor(firstGroup / rowGroups) * width + x | 0;
  let left = 0, leftSign = 0;
  for (let group = firstGroup, start = laneStart; group < endGroup; group++) {
    const end = start + Math.min(GROUP, width - x);
    // Each of the two neighbours stands in for the other. With neither, their weight is zero.
    const hasUp = y > 0 && start - width >= laneStart, hasBack = start - layer >= laneStart;
    const up = hasUp ? width : hasBack ? layer : 0;
    const back = hasBack ? layer : up;
    const sideWeight = up === 0 ? 0 : up === back ? 4 : 5;
    const leftWeight = 16 - 2 * sideWeight;
    const memory = up === 0 ? 6 : 3;
    if (x === 0 && up > 0) left = roughness[start - up];

    let sum = 0, any = 0;
    for (let at = start; at < end; at++) {
      sum += roughness[at - up] + roughness[at - back];
      any |= numbers[at];
    }
    const overall = sideWeight * (sum / (end - start) | 0) + leftWeight * left >> 4;
    let awaited = overall < QUIET;
    if (awaited && !coder.bit(32 - Math.clz32(overall), +(any !== 0))) {
      left = overall >> 1, leftSign = 0;
      if (left > 0) { for (let at = start; at < end; at++) roughness[at] = left; }
    } else {
      for (let at = start; at < end; at++) {
        const sides = roughness[at - up] + roughness[at - back];
        const expected = sideWeight * sides + leftWeight * left >> 4;
        const scale = 26 - Math.clz32(expected + 32);
        const counting = COUNTING + UNARY * Math.min(scale, 8);
        const first = awaited
          ? FIRST_IN_GROUP + 5 * Math.min(scale >> 1, 2) + (at - start + 1 >> 2)
          : counting;
        const given = numbers[at];
        const magnitude = passMagnitude(coder, Math.abs(given), first, counting, scale - 5);
        if (magnitude === 0) leftSign = 0;
        else {
          const sideSigns = up && 3 * signOf(numbers[at - up]) + signOf(numbers[at - back]);
          leftSign = passSign(coder, given >>> 31, 9 * leftSign + sideSigns);
          numbers[at] = Math.imul(leftSign, magnitude);
          awaited = false;
        }
        const own = Math.min(magnitude, LARGEST_MAGNITUDE) << 10;
        roughness[at] = left = memory * expected + (8 - memory) * own >> 3;
      }
    }
    x += end - start, start = end;
    if (x === width) x = 0, y = y + 1 === height ? 0 : y + 1;
  }
}

/**
 * Counts up to a magnitude without its `lowBits`, if there are any, and then passes those. The
 * count starts in the context `first`, and goes on in those after `counting`.
 */
function passMagnitude(
  coder: BitCoder,
  given: number,
  first: number,
  counting: number,
  lowBits: number,
): number {
  const top = given >> Math.max(lowBits, 0);
  let count = 0;
  for (let context = first; coder.bit(context, count - top >>> 31); context = counting + count) {
    if (++count < UNARY) continue;
    count += passEscape(coder, top - UNARY + 1) - 1;
    break;
  }
  if (lowBits <= 0) return count;
  const next = coder.bit(NEXT_BIT + Math.min(count, 2), given >> lowBits - 1 & 1);
  return appendBits(coder, count << 1 | next, given, lowBits - 1) & 0x3fffffff;
}

/** A number from 1 up: its length in ones, and then its bits after the first. */
function passEscape(coder: BitCoder, given: number): number {
  let length = 0;
  while (length < LONGEST_ESCAPE && coder.rawBit(+(given >> length > 1))) length++;
  return appendBits(coder, 1, given, length);
}

/** Passes the low `count` bits of `given`, highest first, and appends them to `top`. */
function appendBits(coder: BitCoder, top: number, given: number, count: number): number {
  while (count-- > 0) top = top << 1 | coder.rawBit(given >> count & 1);
  return top;
}

/** Returns 1 or −1. Opposite patterns of signs `around` share a context, with the bit flipped. */
function passSign(coder: BitCoder, negative: number, around: number): number {
  const flip = around >>> 31;
  return 1 - 2 * (coder.bit(SIGN + Math.abs(around), negative ^ flip) ^ flip);
}

function signOf(number: number): number {
  return number >> 31 | -number >>> 31;
}
