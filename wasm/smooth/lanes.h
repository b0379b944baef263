// Passes an array of small integers through the lanes of a chunk. Encoding and decoding take this
// one path. shaders/bounded/smooth/lanes.wgsl is its twin.
//
// Each row is cut into groups, and a lane is a run of groups. Its first bit says whether it has any
// number but zero. The odds of a number follow the roughness before it in its row, above it, and a
// layer back, as far as those lie in its lane.

#pragma once

#include "../bit_coder.h"
#include "box.h"

/** As in src/bounded/smooth/settings.ts. */
enum { GROUP = 16, CONTEXTS = 113 };
/** Roughness is a running mean of magnitudes, in units of 2⁻¹⁰. Below `QUIET`, a group is quiet. */
enum { QUIET = 256, LARGEST_MAGNITUDE = 4095 };
/** A magnitude is counted in ones up to `UNARY`, and then an Exp-Golomb code takes over. */
enum { UNARY = 8, LONGEST_ESCAPE = 28 };
/** The first context of each kind. Those from 0 say whether a quiet group has any number. */
enum { FIRST_IN_GROUP = 9, COUNTING = 24, NEXT_BIT = 96, SIGN = 99 };
/** The groups in one call of `passGroups`. */
enum { TURN_GROUPS = 256 };

/** A lane under way. Positions count from the start of the chunk. */
typedef struct {
  BitCoder coder;
  Context *contexts;
  i32 *numbers, *roughness;
  i32 height, width, first;
  /** Where the next group starts. */
  i32 start, x, y;
  /** The roughness and the sign before it. */
  i32 left, leftSign;
} Lane;

/** Passes the low `count` bits of `given`, highest first, and appends them to `top`. */
INLINE i32 appendBits(bool decodes, Lane *lane, i32 top, i32 given, i32 count) {
  while (count-- > 0) top = top << 1 | passRawBit(decodes, &lane->coder, given >> count & 1);
  return top;
}

/** A number from 1 up: its length in ones, and then its bits after the first. */
INLINE i32 passEscape(bool decodes, Lane *lane, i32 given) {
  i32 length = 0;
  while (length < LONGEST_ESCAPE && passRawBit(decodes, &lane->coder, given >> length > 1))
    length++;
  return appendBits(decodes, lane, 1, given, length);
}

INLINE i32 passIn(bool decodes, Lane *lane, i32 context, i32 given) {
  return passBit(decodes, &lane->coder, lane->contexts + context, given);
}

/**
 * Counts up to a magnitude without its `lowBits`, if there are any, and then passes those. The
 * count starts in the context `first`, and goes on in those after `counting`.
 */
INLINE i32
passMagnitude(bool decodes, Lane *lane, i32 given, i32 first, i32 counting, i32 lowBits) {
  i32 top = given >> MAX(lowBits, 0), count = 0;
  for (i32 context = first; passIn(decodes, lane, context, count < top);
       context = counting + count) {
    if (++count < UNARY) continue;
    count += passEscape(decodes, lane, top - UNARY + 1) - 1;
    break;
  }
  if (lowBits <= 0) return count;
  i32 next = passIn(decodes, lane, NEXT_BIT + MIN(count, 2), given >> (lowBits - 1) & 1);
  return appendBits(decodes, lane, count << 1 | next, given, lowBits - 1) & 0x3fffffff;
}

/** Returns 1 or −1. Opposite patterns of signs `around` share a context, with the bit flipped. */
INLINE i32 passSign(bool decodes, Lane *lane, bool negative, i32 around) {
  i32 flip = around < 0;
  return 1 - 2 * (passIn(decodes, lane, SIGN + ABS(around), negative ^ flip) ^ flip);
}

INLINE i32 signOf(i32 number) {
  return (number > 0) - (number < 0);
}

/**
 * Passes the next group, of `length` numbers. Where all is quiet, one bit says that they are all
 * zero.
 */
INLINE void passGroup(bool decodes, Lane *lane, i32 length) {
  i32 *numbers = lane->numbers + lane->start, *roughness = lane->roughness + lane->start;
  // Each of the two neighbours stands in for the other. With neither, their weight is zero.
  i32 behind = lane->start - lane->first, layer = lane->height * lane->width;
  i32 up = lane->y > 0 && lane->width <= behind ? lane->width : layer <= behind ? layer : 0;
  i32 back = layer <= behind ? layer : up;
  i32 sideWeight = up == 0 ? 0 : up == back ? 4 : 5, leftWeight = 16 - 2 * sideWeight;
  i32 memory = up == 0 ? 6 : 3;
  if (lane->x == 0 && up > 0) lane->left = roughness[-up];

  // Arrays have a margin, so that these loops can have the length of a whole group.
  i32 sides[GROUP], sum = 0, any = 0;
  for (i32 i = 0; i < GROUP; i++) {
    sides[i] = roughness[i - up] + roughness[i - back];
    sum += sides[i] & -(i < length);
    if (!decodes) any |= numbers[i] & -(i < length);
  }
  i32 overall =
    (sideWeight * (length == GROUP ? sum >> 4 : sum / length) + leftWeight * lane->left) >> 4;
  bool awaited = overall < QUIET;
  if (awaited && !passIn(decodes, lane, bitLength(overall), any != 0)) {
    lane->left = overall >> 1, lane->leftSign = 0;
    for (i32 i = 0; i < GROUP; i++) roughness[i] = lane->left;
    return;
  }
  for (i32 i = 0; i < length; i++) {
    i32 expected = (sideWeight * sides[i] + leftWeight * lane->left) >> 4;
    i32 scale = 26 - __builtin_clz(expected + 32), counting = COUNTING + UNARY * MIN(scale, 8);
    i32 first = awaited ? FIRST_IN_GROUP + 5 * MIN(scale >> 1, 2) + ((i + 1) >> 2) : counting;
    i32 magnitude = passMagnitude(decodes, lane, ABS(numbers[i]), first, counting, scale - 5);
    if (magnitude == 0) lane->leftSign = 0;
    else {
      i32 sideSigns = up ? 3 * signOf(numbers[i - up]) + signOf(numbers[i - back]) : 0;
      lane->leftSign = passSign(decodes, lane, numbers[i] < 0, 9 * lane->leftSign + sideSigns);
      if (decodes) numbers[i] = lane->leftSign * magnitude;
      awaited = false;
    }
    i32 own = MIN(magnitude, (i32)LARGEST_MAGNITUDE) << 10;
    roughness[i] = lane->left = (memory * expected + (8 - memory) * own) >> 3;
  }
}

INLINE void passGroups(bool decodes, Lane *kept, i32 groups) {
  Lane lane = *kept;
  while (groups-- > 0) {
    i32 length = MIN((i32)GROUP, lane.width - lane.x);
    passGroup(decodes, &lane, length);
    lane.start += length, lane.x += length;
    if (lane.x == lane.width) lane.x = 0, lane.y = lane.y + 1 == lane.height ? 0 : lane.y + 1;
  }
  *kept = lane;
}

/** `passGroups`, compiled once for each direction. */
HOT void passGroupsAs(bool decodes, Lane *lane, i32 groups) {
  if (decodes) passGroups(true, lane, groups);
  else passGroups(false, lane, groups);
}

/**
 * Passes `numbers` through the coders of so many `lanes`. A decoder needs them zero, and fills them
 * in. They and the scratch array for their `roughness` must have a margin of one group.
 */
static void passLanes(
  bool decodes, i32 *numbers, i32 *roughness, Quad extents, BitCoder *coders, i32 lanes
) {
  i32 height = extents.along[2], width = extents.along[X], rowGroups = (width + GROUP - 1) / GROUP;
  i32 groups = volumeOf(extents) / width * rowGroups, each = (groups + lanes - 1) / lanes;
  Context contexts[CONTEXTS];
  for (i32 n = 0; n < lanes; n++) {
    i32 group = MIN(n * each, groups), end = MIN(group + each, groups);
    i32 row = group / rowGroups, x = group % rowGroups * GROUP, first = row * width + x;
    i32 count = end / rowGroups * width + end % rowGroups * GROUP - first;
    if (!passRawBit(decodes, coders + n, !decodes && hasAny(numbers + first, count))) continue;
    forget(contexts, CONTEXTS);
    Lane lane = {coders[n], contexts, numbers, roughness, height,
                 width,     first,    first,   x,         row % height};
    for (; group < end; group += TURN_GROUPS) {
      passGroupsAs(decodes, &lane, MIN(end - group, (i32)TURN_GROUPS));
    }
    coders[n] = lane.coder;
  }
}
