// An adaptive binary arithmetic coder. shaders/bounded/smooth/bit_coder.wgsl is its twin.
//
// It keeps an interval of 30-bit numbers, and moves on by a byte whenever both ends start with the
// same one, so it never carries. Zero bytes at the end of a code are left out.

#pragma once

#include "common.h"

/**
 * What a context has learnt: its odds of a zero in units of 2⁻¹⁶, and how many bits it has seen.
 */
typedef struct {
  u16 odds, seen;
} Context;

/** A context counts its bits up to this many, and learns more slowly as it does. Tuned. */
enum { MOST_SEEN = 31 };
enum { EVEN_ODDS = 0x8000, ALL_ONES = (1 << 30) - 1 };

/** An encoder writes to `code`. A decoder reads from it, and ignores the bits that it is given. */
typedef struct {
  u8 *code;
  i32 room, bytesPassed;
  i32 low, high;
  /** For a decoder, the 30 bits of the code that lie within the interval. */
  i32 window;
} BitCoder;

INLINE void forget(Context *contexts, i32 count) {
  for (i32 i = 0; i < count; i++) contexts[i] = (Context){EVEN_ODDS, 0};
}

INLINE i32 windowOf(const BitCoder *coder) {
  u32 word;
  __builtin_memcpy(&word, coder->code + MIN(coder->bytesPassed, coder->room), 4);
  return __builtin_bswap32(word) >> 2;
}

/** An encoder whose code may have up to `room` bytes. */
INLINE BitCoder bitEncoder(i32 room) {
  return (BitCoder){.code = RESERVE(u8, room + 1), .room = room, .high = ALL_ONES};
}

/** A decoder of `length` bytes, which zeros follow. */
INLINE BitCoder bitDecoder(const u8 *code, i32 length) {
  BitCoder coder = {.code = RESERVE(u8, length + 4), .room = length, .high = ALL_ONES};
  __builtin_memcpy(coder.code, code, length);
  __builtin_memset(coder.code + length, 0, 4);
  coder.window = windowOf(&coder);
  return coder;
}

/** A zero keeps the first `share` + 1 numbers of the interval, and a one the rest. */
INLINE i32 narrowTo(bool decodes, BitCoder *coder, i32 share, i32 given) {
  i32 last = coder->low + share;
  i32 bit = decodes ? coder->window > last : given;
  coder->low = bit ? last + 1 : coder->low;
  coder->high = bit ? coder->high : last;
  while (__builtin_expect((coder->low ^ coder->high) >> 22 == 0, false)) {
    if (!decodes) coder->code[MIN(coder->bytesPassed, coder->room)] = coder->low >> 22;
    coder->bytesPassed++;
    coder->low = coder->low << 8 & ALL_ONES;
    coder->high = (coder->high << 8 & ALL_ONES) | 0xff;
    if (decodes) coder->window = windowOf(coder);
  }
  return bit;
}

/** Passes a bit with the odds of `context`, and returns it. */
INLINE i32 passBit(bool decodes, BitCoder *coder, Context *context, i32 given) {
  i32 odds = context->odds, seen = context->seen;
  i32 bit = narrowTo(decodes, coder, (u64)(u32)(coder->high - coder->low) * (u32)odds >> 16, given);
  i32 rate = 32 - __builtin_clz(seen + 1);
  context->odds = bit ? odds - (odds >> rate) : odds + ((0xffff - odds) >> rate);
  context->seen = seen + (seen < MOST_SEEN);
  return bit;
}

/** Passes a bit with even odds, and returns it. */
INLINE i32 passRawBit(bool decodes, BitCoder *coder, i32 given) {
  return narrowTo(decodes, coder, (coder->high - coder->low) >> 1, given);
}

/** Ends an encoder's code, and returns its length. That is −1 if it outgrew its room. */
INLINE i32 finishCode(BitCoder *coder) {
  if (coder->bytesPassed >= coder->room) return -1;
  coder->code[coder->bytesPassed] = (coder->low + 0x3fffff) >> 22;
  i32 length = coder->bytesPassed + 1;
  while (length > 0 && coder->code[length - 1] == 0) length--;
  return length;
}
