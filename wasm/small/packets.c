// The "small" coder's three passes over one limb of a chunk. A packet is the length of each lane's
// code in 16 bits, then the codes.

#include "walk_chunk.h"

/** Whether zeros alone have an empty code, as the high limb of most f64 fields does. */
static bool zerosAreFree(const Interval *intervals) {
  for (i32 context = 0; context < CONTEXTS; context++) {
    if (intervals[context * TOKENS].size == 0) return false;
  }
  return true;
}

/** How often each token follows each context. */
EXPORT u32 countSmall(const Rules *rules, const Box *box, i32 *indexes, u32 *counts) {
  Chunk chunk = chunkOf(rules, box);
  copyIndexes(&chunk, indexes, true);
  __builtin_memset(counts, 0, 4 * CONTEXTS * TOKENS);
  walkChunk(COUNTING, &chunk, (Odds){.counts = counts}, RESERVE(Lane, rules->lanes));
  return 4 * CONTEXTS * TOKENS;
}

/** The packet, which is empty if all the lanes' codes are. There is none, −1, if a lane fails. */
EXPORT i32 encodeSmall(
  const Rules *rules, const Box *box, const Interval *intervals, i32 *indexes, i32 laneCapacity,
  u32 *packet
) {
  if (zerosAreFree(intervals) && !hasAny(indexes, volumeOf(box))) return 0;
  Chunk chunk = chunkOf(rules, box);
  copyIndexes(&chunk, indexes, true);
  Lane *lanes = RESERVE(Lane, rules->lanes);
  i32 laneValues = (box->extents[Z] * box->extents[Y] / rules->lanes + 1) * box->extents[X];
  // A value has at most two tokens and two runs of bits.
  for (i32 i = 0; i < rules->lanes; i++) lanes[i].coder = startEncoding(4 * laneValues);
  walkChunk(ENCODING, &chunk, (Odds){.intervals = intervals}, lanes);

  i32 first = (rules->lanes + 1) / 2, at = first;
  packet[first - 1] = 0;
  for (i32 i = 0; i < rules->lanes; i++) {
    i32 length = finishEncoding(&lanes[i].coder, laneCapacity, packet + at);
    if (length < 0) return -1;
    ((u16 *)packet)[i] = length;
    at += length;
  }
  return at == first ? 0 : 4 * at;
}

/** The indexes in a packet of so many `words`. Whatever it lacks counts as zeros. */
EXPORT u32 decodeSmall(
  const Rules *rules, const Box *box, const Interval *intervals, const u32 *packet, i32 words,
  i32 *indexes
) {
  if (words == 0 && zerosAreFree(intervals)) {
    __builtin_memset(indexes, 0, 4 * volumeOf(box));
    return 4 * volumeOf(box);
  }
  Chunk chunk = chunkOf(rules, box);
  Lane *lanes = RESERVE(Lane, rules->lanes);
  for (i32 i = 0, at = (rules->lanes + 1) / 2; i < rules->lanes; i++) {
    i32 length = at < words ? MIN((i32)((u16 *)packet)[i], words - at) : 0;
    lanes[i].coder = startDecoding(packet + at, length);
    at += length;
  }
  Odds odds = {.intervals = intervals, .guesses = guessesFor(intervals)};
  walkChunk(DECODING, &chunk, odds, lanes);
  copyIndexes(&chunk, indexes, false);
  return 4 * volumeOf(box);
}
