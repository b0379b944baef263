// The "fast" coder. A packet is the chunk's first index, one byte that describes each group, then
// the groups. shaders/bounded/fast/ has its twins.

#include "common.h"

enum { GROUP = 16 };
/** In a group's byte: it has some holes, so a mask of them comes before its codes. */
enum { SOME_HOLES = 64 };
/** In a group's byte: it has only holes of one kind, which the byte gives instead of a width. */
enum { ALL_HOLES = 128 };

INLINE i32 wordsBeforeGroups(i32 count) {
  return 1 + (count + 4 * GROUP - 1) / (4 * GROUP);
}

/** A group of 16 codes takes half a word for each bit of their `width`. */
INLINE u16 *writeCodes(u16 *halves, const u32 *codes, i32 width) {
  u64 pending = 0;
  for (i32 i = 0, bits = 0; i < GROUP; i++) {
    pending |= (u64)codes[i] << bits;
    __builtin_memcpy(halves, &pending, 8);
    bits += width;
    halves += bits >> 4;
    pending >>= bits & -16;
    bits &= 15;
  }
  return halves;
}

/** Packs `count` indexes. `hole` is the index of the first kind of hole. */
EXPORT u32 packFast(const i32 *indexes, i32 count, i32 hole, u32 *packet) {
  i32 previous = 0, anyDescription = 0;
  for (i32 i = 0; i < count; i++) {
    if (isHole(indexes[i], hole)) continue;
    previous = indexes[i];
    break;
  }
  packet[wordsBeforeGroups(count) - 1] = 0;
  packet[0] = previous;
  u8 *descriptions = (u8 *)(packet + 1);
  u16 *halves = (u16 *)(packet + wordsBeforeGroups(count));
  for (i32 start = 0; start < count; start += GROUP) {
    u32 codes[GROUP] = {}, holes = 0, any = 0, all = -1;
    for (i32 i = 0; i < MIN(count - start, (i32)GROUP); i++) {
      i32 index = indexes[start + i];
      if (isHole(index, hole)) codes[i] = index - hole, holes |= 1 << i;
      else codes[i] = zigzag(index - previous), previous = index;
      any |= codes[i], all &= codes[i];
    }
    bool oneKind = holes == 0xffff && any == all;
    i32 width = bitLength(any);
    anyDescription |= *descriptions++ = oneKind ? ALL_HOLES | any
      : holes                                   ? SOME_HOLES | width
                                                : width;
    if (oneKind) continue;
    if (holes) *halves++ = holes;
    halves = writeCodes(halves, codes, width);
  }
  *halves = 0;
  return anyDescription ? ((u8 *)halves - (u8 *)packet + 3) & -4 : 4;
}

/** Unpacks a whole group without holes, whose `codes` fit 64 bits. Returns its last index. */
INLINE i32 unpackNarrow(u64 codes, i32 width, i32 previous, i32 *indexes) {
#pragma clang loop unroll(full)
  for (i32 i = 0; i < GROUP; i++, codes >>= width) {
    indexes[i] = previous += unzigzag(codes & ~(-1u << width));
  }
  return previous;
}

/** The `count` indexes in a packet of so many `words`, or −1 if it ends early. */
EXPORT i32 unpackFast(const u32 *packet, i32 words, i32 count, i32 hole, i32 *indexes) {
  i32 previous = words > 0 ? packet[0] : 0, bit = 32 * wordsBeforeGroups(count);
  if (words == 1) {
    for (i32 i = 0; i < count; i++) indexes[i] = previous;
    return 4 * count;
  }
  const u8 *bytes = (u8 *)packet;
  for (i32 start = 0; start < count && bit <= 32 * words; start += GROUP) {
    i32 description = bytes[4 + start / GROUP], length = MIN(count - start, (i32)GROUP);
    if (description & ALL_HOLES) {
      for (i32 i = 0; i < length; i++) indexes[start + i] = hole + description - ALL_HOLES;
      continue;
    }
    // A group that overruns the packet reads the result's room, and then fails.
    if (description <= 64 / GROUP && length == GROUP) {
      u64 codes;
      __builtin_memcpy(&codes, bytes + bit / 8, 8);
      previous = unpackNarrow(codes, description, previous, indexes + start);
      bit += GROUP * description;
      continue;
    }
    u32 holes = description & SOME_HOLES ? *(u16 *)(bytes + bit / 8) : 0;
    i32 width = MIN(description % SOME_HOLES, 32);
    bit += description & SOME_HOLES ? GROUP : 0;
    for (i32 i = 0; i < length; i++, bit += width) {
      u64 window;
      __builtin_memcpy(&window, bytes + (bit >> 3), 8);
      u32 code = window >> (bit & 7) & ((1ull << width) - 1);
      indexes[start + i] = holes >> i & 1 ? hole + code : (previous += unzigzag(code));
    }
  }
  return bit <= 32 * words ? 4 * count : -1;
}
