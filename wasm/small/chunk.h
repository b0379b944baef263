// One limb of a chunk as the "small" coder walks through it: in rows along x, for each y and z.

#pragma once

#include "stencil.h"

/** As in src/bounded/small/predictors.ts. */
enum { WEIGHT_BITS = 12 };
enum { Z, Y, X };

/** A weighted mean of some neighbours. */
typedef struct {
  u32 taps;
  i32 weights[TAPS];
} Predictor;

/** What a walk needs besides the chunk, as `rulesOf` in src/bounded/small/on_cpu.ts lays it out. */
typedef struct {
  i32 lanes;
  /** The index of the first kind of hole. */
  i32 hole;
  /** Whether each value starts with a token that says if it is a hole. */
  i32 holes;
  /** The steps in z, y and x to each tap. */
  i32 stencil[TAPS][3];
  /** The last has no taps, so it serves where no other does. */
  Predictor predictors[];
} Rules;

/** A chunk's lengths in z, y and x, and how far apart neighbours lie in the caller's array. */
typedef struct {
  i32 extents[3], strides[3];
} Box;

typedef struct {
  const Rules *rules;
  Box box;
  /** In the order of the walk. Margins let a tap outside the chunk be read, and then ignored. */
  i32 *indexes, *roughness;
  /** How far each tap lies from its value. */
  i32 offsets[TAPS];
  /** For each axis and each position along it, the taps that stay inside on that axis. */
  u32 *inside[3];
  /** The taps in a value's own row. They are one step back, two steps, and so on. */
  i32 ownTaps[TAPS], ownTapCount;
} Chunk;

/** Vectors and taps reach at most this far past the last value. */
enum { END_MARGIN = 16 };

INLINE i32 volumeOf(const Box *box) {
  return box->extents[Z] * box->extents[Y] * box->extents[X];
}

INLINE bool inOwnRow(const Rules *rules, i32 tap) {
  return rules->stencil[tap][Z] == 0 && rules->stencil[tap][Y] == 0;
}

static u32 *tapsInside(const Rules *rules, i32 axis, i32 extent) {
  u32 *inside = RESERVE(u32, extent);
  for (i32 at = 0; at < extent; at++) {
    inside[at] = (1 << TAPS) - 1;
    if (at >= TAPS && at < extent - TAPS) continue; // No tap reaches so far.
    for (i32 tap = 0; tap < TAPS; tap++) {
      inside[at] ^= ((u32)(at + rules->stencil[tap][axis]) >= (u32)extent) << tap;
    }
  }
  return inside;
}

/** A chunk whose indexes are yet to be filled in. */
static Chunk chunkOf(const Rules *rules, const Box *box) {
  Chunk chunk = {.rules = rules, .box = *box};
  const i32 *extents = box->extents;
  i32 margin = TAPS;
  for (i32 tap = 0; tap < TAPS; tap++) {
    const i32 *step = rules->stencil[tap];
    chunk.offsets[tap] = (step[Z] * extents[Y] + step[Y]) * extents[X] + step[X];
    margin = MAX(margin, -chunk.offsets[tap]);
    if (inOwnRow(rules, tap)) chunk.ownTaps[chunk.ownTapCount++] = tap;
  }
  i32 length = margin + extents[Z] * extents[Y] * extents[X] + END_MARGIN;
  chunk.indexes = RESERVE(i32, length) + margin;
  chunk.roughness = RESERVE(i32, length) + margin;
  for (i32 axis = Z; axis <= X; axis++) chunk.inside[axis] = tapsInside(rules, axis, extents[axis]);
  return chunk;
}

/** Copies the indexes from the caller's array to the chunk, or else back. */
INLINE void copyIndexes(const Chunk *chunk, i32 *callers, bool toChunk) {
  Box box = chunk->box;
  i32 *own = chunk->indexes;
  for (i32 z = 0; z < box.extents[Z]; z++) {
    for (i32 y = 0; y < box.extents[Y]; y++, own += box.extents[X]) {
      i32 *row = callers + z * box.strides[Z] + y * box.strides[Y];
      for (i32 x = 0; x < box.extents[X]; x++) {
        if (toChunk) own[x] = row[x * box.strides[X]];
        else row[x * box.strides[X]] = own[x];
      }
    }
  }
}
