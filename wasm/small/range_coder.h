// What a lane does with its tokens: count them, encode them or decode them.
//
// The code is a range coder's: one long fraction, whose words stand most significant first. The
// range stays from 2²⁴ to 2³², and moves on by whole bytes. Zero words at the end are left out.

#pragma once

#include "../common.h"

/** As in src/bounded/small/model.ts. */
enum { TOKENS = 64, RESIDUAL_CONTEXTS = 94, CONTEXTS = 142, FREQUENCY_BITS = 15 };
enum { LEAST_RANGE = 1 << 24 };
/** A decoder starts its search for a token from one of this many guesses. Tuned. */
enum { GUESS_BITS = 7 };
/** Tuned: a frequency above which a token is worth betting on. */
enum { NEARLY_CERTAIN = 7 << (FREQUENCY_BITS - 3) };

/**
 * A decoder returns the symbol that it reads, and ignores the one given. The others return that.
 */
typedef enum { COUNTING, ENCODING, DECODING } Role;

typedef struct {
  u16 start, size;
} Interval;

/** What the lanes of a chunk share. Each array goes by context first. */
typedef struct {
  u32 *counts;
  const Interval *intervals;
  /** The token at the start of each equal part of the frequencies. */
  const u8 *guesses;
} Odds;

typedef struct {
  u32 range;
  /** An encoder's end of the range, and its bytes so far. Each may have a ninth bit, to carry. */
  u64 low;
  u16 *digits, *nextDigit;
  /** Whether a token had no interval, as when the values changed after they were counted. */
  bool failed;
  /** A decoder's place in the range, and its bytes. Zeros lie at `end`. */
  u32 code;
  const u8 *nextByte, *end;
} RangeCoder;

/** Keeps the part of the range from `start` on, in units of `share`. */
INLINE void narrow(Role role, RangeCoder *coder, u32 start, u32 size, u32 share) {
  coder->range = size * share;
  if (role == ENCODING) {
    for (coder->low += start * share; coder->range < LEAST_RANGE; coder->range <<= 8) {
      *coder->nextDigit++ = coder->low >> 24;
      coder->low = (u32)coder->low << 8;
    }
    return;
  }
  u32 shift = __builtin_clz(coder->range) & 24;
  u32 next = coder->nextByte[0] << 8 | coder->nextByte[1];
  coder->code = (coder->code - start * share) << shift | next >> (16 - shift);
  coder->range <<= shift;
  coder->nextByte = (u8 *)MIN((u32)coder->nextByte + shift / 8, (u32)coder->end);
}

/** A token, with the odds of `context`. */
INLINE u32 passToken(Role role, RangeCoder *coder, Odds odds, i32 context, u32 token) {
  if (role == COUNTING) {
    odds.counts[context * TOKENS + token]++;
    return token;
  }
  const Interval *intervals = odds.intervals + context * TOKENS;
  u32 share = coder->range >> FREQUENCY_BITS;
  // Where the first token is nearly certain, a branch lets the processor run ahead of the division.
  if (role == DECODING && intervals[0].size > NEARLY_CERTAIN &&
      coder->code < intervals[0].size * share) {
    narrow(role, coder, 0, intervals[0].size, share);
    return 0;
  }
  if (role == DECODING) {
    u32 slot = MIN(coder->code / share, (1u << FREQUENCY_BITS) - 1);
    token = odds.guesses[(context << GUESS_BITS) + (slot >> (FREQUENCY_BITS - GUESS_BITS))];
    while (slot - intervals[token].start >= intervals[token].size) token++;
  }
  if (role == ENCODING && intervals[token].size == 0) coder->failed = true;
  else narrow(role, coder, intervals[token].start, intervals[token].size, share);
  return token;
}

/** A number of `count` bits, at most 16, all equally likely. */
INLINE u32 passBits(Role role, RangeCoder *coder, i32 count, u32 value) {
  u32 share = coder->range >> count;
  if (role == DECODING) value = MIN(coder->code / share, (1u << count) - 1);
  if (role != COUNTING) narrow(role, coder, value, 1, share);
  return value;
}

/** An encoder with room for `symbols`, none of which takes more than two bytes. */
static RangeCoder startEncoding(i32 symbols) {
  u16 *digits = RESERVE(u16, 2 * symbols + 4);
  return (RangeCoder){.range = -1, .digits = digits, .nextDigit = digits};
}

/**
 * Ends the code with the one byte that puts it within the range, and returns how many `words` it
 * has. That is −1 if a token had no interval, or if it takes more than `capacity`.
 */
static i32 finishEncoding(RangeCoder *coder, i32 capacity, u32 *words) {
  *coder->nextDigit++ = (coder->low + LEAST_RANGE - 1) >> 24;
  i32 bytes = coder->nextDigit - coder->digits;
  if (coder->failed || bytes > 4 * capacity) return -1;
  i32 length = (bytes + 3) / 4;
  __builtin_memset(words, 0, 4 * length);
  for (i32 at = bytes - 1, sum = 0; at >= 0; at--, sum >>= 8) {
    sum += coder->digits[at];
    ((u8 *)words)[at ^ 3] = sum;
  }
  while (length > 0 && words[length - 1] == 0) length--;
  return length;
}

/** A decoder of `length` words. */
static RangeCoder startDecoding(const u32 *words, i32 length) {
  u32 *bytes = RESERVE(u32, length + 2);
  for (i32 i = 0; i < length + 2; i++) bytes[i] = i < length ? __builtin_bswap32(words[i]) : 0;
  return (RangeCoder){
    .range = -1,
    .code = __builtin_bswap32(bytes[0]),
    .nextByte = (u8 *)(bytes + 1),
    .end = (u8 *)(bytes + length + 1),
  };
}

/** The `guesses` of a decoder. */
static const u8 *guessesFor(const Interval *intervals) {
  u8 *guesses = RESERVE(u8, CONTEXTS << GUESS_BITS);
  for (i32 context = 0; context < CONTEXTS; context++, intervals += TOKENS) {
    for (u32 part = 0, token = 0; part < 1 << GUESS_BITS; part++) {
      u32 slot = part << (FREQUENCY_BITS - GUESS_BITS);
      while (slot - intervals[token].start >= intervals[token].size) token++;
      guesses[(context << GUESS_BITS) + part] = token;
    }
  }
  return guesses;
}
