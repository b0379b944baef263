// The "small" coder's walk through one limb of a chunk. Counting, encoding and decoding all take
// this one path, and differ only in their role. shaders/bounded/small/walk_chunk.wgsl is its twin.

#pragma once

#include "predict.h"
#include "range_coder.h"

/** Roughness is a running mean of the misses of the predictor, in 64ths of a cell. */
enum { FIRST_ROUGHNESS = 256, LARGEST_MISS = (1 << 20) - 1 };
/** Below this scale, misses are so small that the prediction's fraction matters. */
enum { FINE_SCALES = 10, FIRST_PLATEAU = 82 };

enum { ALL_NEAR = (1 << NEAR_TAPS) - 1 };

typedef struct {
  RangeCoder coder;
  i32 lastIndex, lastRoughness;
} Lane;

/** A walk under way. */
typedef struct {
  Chunk chunk;
  Odds odds;
  RowSums sums;
  /** Whether each value starts with a token that says if it is a hole. */
  bool holes;
  /**
   * The extremes of the indexes so far. While they are less than 2³¹ apart, no difference wraps.
   */
  i32 least, greatest;
  /** Whether there has been a hole, and then what `findEarlierHoles` gives for this row. */
  bool metHole;
  u32 *earlierHoles;
} Walk;

/** Which of the first four taps are holes, and whether the fifth is one, is none, or is outside. */
INLINE i32 holeContext(u32 inside, u32 usable) {
  u32 holes = inside ^ usable;
  return RESIDUAL_CONTEXTS + (inside & 16 ? holes & 31 : 32 + (holes & 15));
}

/** Each half octave of roughness is a scale. Fine scales have four contexts each, by `lean`. */
INLINE i32 residualContext(i32 expected, i32 lean) {
  i32 octave = bitLength(expected + 2) - 2;
  i32 scale = 2 * octave + ((expected + 2) >> octave & 1);
  i32 fine = 4 * scale + MIN(lean >> (WEIGHT_BITS - 3), 3);
  return scale >= FINE_SCALES ? scale + 3 * FINE_SCALES : fine;
}

/**
 * Two contexts for every two octaves of roughness, by whether the predictor gave the plateau too.
 */
INLINE i32 plateauContext(i32 expected, bool agreed) {
  return FIRST_PLATEAU + 2 * MIN((bitLength(expected) - 6) >> 1, 5) + agreed;
}

/**
 * A number below 16 is its own token. A larger one has a token for its half octave, or from 2²⁴ on
 * for its octave, and then its remaining bits.
 */
INLINE u32 passNumber(Role role, RangeCoder *coder, Odds odds, i32 context, u32 number) {
  i32 octave = bitLength(number | 16) - 1;
  u32 large = octave < 24 ? 8 + 2 * octave + (number >> (octave - 1) & 1) : 32 + octave;
  u32 token = passToken(role, coder, odds, context, number < 16 ? number : large);
  if (role == COUNTING) return number;
  if (token < 16) return token;
  i32 count = token < 56 ? (token >> 1) - 5 : token - 32;
  u32 top = token < 56 ? 2 + (token & 1) : 1;
  u32 rest = number & ~(-1u << count);
  u32 low = passBits(role, coder, MIN(count, 16), rest & 0xffff);
  u32 high = count > 16 ? passBits(role, coder, count - 16, rest >> 16) : 0;
  return top << count | high << 16 | low;
}

/** The mean roughness of the near taps. Tap 0 always has the lane's last. */
INLINE i32 expectedRoughness(const Chunk *chunk, const i32 *roughness, u32 usable, i32 last) {
  i32 sum = 2 * last;
  for (i32 tap = 1; tap < NEAR_TAPS; tap++) {
    sum += (usable >> tap & 1 ? roughness[chunk->offsets[tap]] : last) << (tap < 2);
  }
  return sum >> 3;
}

/** Passes the value `at` a place in the chunk, which is no hole, through its lane. */
INLINE void passValue(Role role, Walk *walk, Lane *lane, i32 at, u32 usable, Prediction sum) {
  const Chunk *chunk = &walk->chunk;
  i32 *index = chunk->indexes + at;
  i32 predicted = sum >> WEIGHT_BITS;
  i32 fraction = (sum & (2 * HALF - 1)) - HALF;
  i32 expected = expectedRoughness(chunk, chunk->roughness + at, usable, lane->lastRoughness);
  i32 context = residualContext(expected, ABS(fraction));

  // Equal neighbours amid rough ones are a plateau, such as open sea or a clear sky.
  i32 left = lane->lastIndex;
  bool two = ((usable & 3) == 3) & (index[chunk->offsets[1]] == left);
  bool three = (usable >> 2 & 1) & (index[chunk->offsets[2]] == left);
  if (two & (expected >= (three ? 32 : 256))) {
    context = plateauContext(expected, predicted == left);
    fraction = predicted - left > 0 ? 1 : -1;
    predicted = left;
  }

  // Mirroring makes −1, which has the second token, the likelier of the residuals ±1.
  i32 mirror = fraction > 0 ? -1 : 1;
  i32 residual = mirror * (*index - predicted);
  u32 folded = passNumber(role, &lane->coder, walk->odds, context, zigzag(residual));
  if (role == DECODING) {
    residual = unzigzag(folded);
    *index = predicted + mirror * residual;
  }
  lane->lastIndex = *index;

  i32 cells = MAX(MIN(residual, (i32)LARGEST_MISS), -LARGEST_MISS);
  i32 miss = ABS(64 * cells + (ABS(fraction) >> (WEIGHT_BITS - 6)));
  lane->lastRoughness = chunk->roughness[at] = (expected + miss) >> 1;
}

/** Passes the row that starts at `first`, whose taps `rowInside` stay in the chunk in z and y. */
INLINE void passRow(
  Role role, bool holes, Walk *restrict walk, Lane *kept, i32 first, u32 rowInside
) {
  const Chunk *chunk = &walk->chunk;
  i32 *row = chunk->indexes + first;
  i32 width = chunk->box.extents[X], hole = chunk->rules->hole;
  sumEarlierRows(chunk, row, rowInside, &walk->sums);
  if (walk->metHole) findEarlierHoles(chunk, row, walk->earlierHoles);

  Lane lane = *kept;
  u32 recentHoles = 0; // Bit i is for the value i + 1 steps back.
  for (i32 x = 0; x < width; x++) {
    u32 inside = rowInside & chunk->inside[X][x], usable = inside;
    if (holes) {
      usable &= ~walk->earlierHoles[x];
      for (i32 i = 0; recentHoles && i < chunk->ownTapCount; i++) {
        usable &= ~((recentHoles >> i & 1) << chunk->ownTaps[i]);
      }
      u32 kind = row[x] - hole;
      u32 token = kind < HOLE_KINDS ? kind + 1 : 0;
      token = passToken(role, &lane.coder, walk->odds, holeContext(inside, usable), token);
      recentHoles = recentHoles << 1 | (token > 0);
      if (token > 0) {
        row[x] = hole + MIN(token, (u32)HOLE_KINDS) - 1;
        walk->metHole = true;
        continue;
      }
    }
    bool shortCut = (walk->sums.taps & ~usable) == 0 && walk->greatest - walk->least >= 0;
    Prediction sum = shortCut ? predictInRow(chunk, &walk->sums, row, x)
                              : predictAlone(chunk, row + x, usable, lane.lastIndex);
    // The usual case is compiled apart, with its taps as a constant.
    if ((usable & ALL_NEAR) == ALL_NEAR) passValue(role, walk, &lane, first + x, ALL_NEAR, sum);
    else passValue(role, walk, &lane, first + x, usable, sum);
    walk->least = MIN(walk->least, lane.lastIndex);
    walk->greatest = MAX(walk->greatest, lane.lastIndex);
  }
  *kept = lane;
}

INLINE void passRowWith(bool holes, Role role, Walk *walk, Lane *lane, i32 first, u32 inside) {
  if (role == COUNTING) passRow(COUNTING, holes, walk, lane, first, inside);
  if (role == ENCODING) passRow(ENCODING, holes, walk, lane, first, inside);
  if (role == DECODING) passRow(DECODING, holes, walk, lane, first, inside);
}

/** `passRow`, compiled once for each role, with the tokens of holes and without. */
HOT void passRowAs(Role role, Walk *walk, Lane *lane, i32 first, u32 inside) {
  if (walk->holes) passRowWith(true, role, walk, lane, first, inside);
  else passRowWith(false, role, walk, lane, first, inside);
}

/** Counts the tokens that would say of each value in a row that it is no hole. */
HOT void countNoHoles(const Walk *walk, u32 rowInside) {
  const Chunk *chunk = &walk->chunk;
  i32 width = chunk->box.extents[X], inside = 0;
  for (i32 x = 0; x < width; x++) inside += (rowInside & chunk->inside[X][x]) >> 4 & 1;
  walk->odds.counts[holeContext(16, 16) * TOKENS] += inside;
  walk->odds.counts[holeContext(0, 0) * TOKENS] += width - inside;
}

static bool hasHole(const Chunk *chunk) {
  i32 any = 0, hole = chunk->rules->hole, count = volumeOf(&chunk->box);
  for (i32 i = 0; i < count; i++) any |= isHole(chunk->indexes[i], hole);
  return any;
}

/** Passes every value of a chunk through its lane, whose range coder must have been started. */
static void walkChunk(Role role, const Chunk *chunk, Odds odds, Lane *lanes) {
  const i32 *extents = chunk->box.extents;
  i32 room = extents[X] + END_MARGIN, laneCount = chunk->rules->lanes;
  Walk walk = {
    .chunk = *chunk,
    .odds = odds,
    .holes = role == COUNTING ? hasHole(chunk) : chunk->rules->holes,
    .sums = {.exact = RESERVE(i32, room), .coarse = RESERVE(i32, room)},
    .earlierHoles = ZEROS(u32, room),
  };
  for (i32 i = 0; i < laneCount; i++) {
    lanes[i].lastIndex = 0;
    lanes[i].lastRoughness = FIRST_ROUGHNESS;
  }
  for (i32 row = 0; row < extents[Z] * extents[Y]; row++) {
    u32 inside = chunk->inside[Z][row / extents[Y]] & chunk->inside[Y][row % extents[Y]];
    passRowAs(role, &walk, lanes + row % laneCount, row * extents[X], inside);
    if (role == COUNTING && !walk.holes) countNoHoles(&walk, inside);
  }
}
