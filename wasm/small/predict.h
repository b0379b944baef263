// Predicts a value from its taps. `predictAlone` is the definition. Most values take a short cut
// to the same result, in which SIMD sums the taps in earlier rows for a whole row at once.

#pragma once

#include "chunk.h"

enum { HALF = 1 << (WEIGHT_BITS - 1) };

/** A weighted sum in 4,096ths, plus `HALF`. Its low 44 bits count. */
typedef i64 Prediction;

/** One 32-bit sum gets the low bits of a weighted sum right, and a `coarse` one its high bits. */
INLINE Prediction joinSums(i32 exact, i32 coarse) {
  return ((i64)coarse << WEIGHT_BITS) + (i32)(exact - (coarse << WEIGHT_BITS) + HALF);
}

/** The first predictor whose taps are all `usable`. */
INLINE const Predictor *predictorFor(const Rules *rules, u32 usable) {
  const Predictor *predictor = rules->predictors;
  while (predictor->taps & ~usable) predictor++;
  return predictor;
}

/** The prediction for the value at `index`, from its taps' differences to `base`. */
static Prediction predictAlone(const Chunk *chunk, const i32 *index, u32 usable, i32 base) {
  const Predictor *predictor = predictorFor(chunk->rules, usable);
  i32 exact = 0, coarse = 0;
  for (u32 taps = predictor->taps; taps; taps &= taps - 1) {
    i32 tap = __builtin_ctz(taps);
    i32 difference = index[chunk->offsets[tap]] - base;
    exact += predictor->weights[tap] * difference;
    coarse += predictor->weights[tap] * (difference >> WEIGHT_BITS);
  }
  return ((i64)base << WEIGHT_BITS) + joinSums(exact, coarse);
}

/**
 * The short cut for one row. Weights add up to one, so the base cancels out of a prediction, as
 * long as no difference wraps and the weights are too small to overflow the low bits' sum.
 */
typedef struct {
  /** The taps that it needs, or all bits if there is no short cut. */
  u32 taps;
  /** For each value, the sums over its taps in earlier rows. */
  i32 *exact, *coarse;
  i32 ownWeights[TAPS];
} RowSums;

enum { MOST_WEIGHT = 1 << 19 };

/** Prepares the short cut for a `row`, whose taps `inside` stay in the chunk in z and y. */
HOT void sumEarlierRows(const Chunk *chunk, const i32 *row, u32 inside, RowSums *sums) {
  const Predictor *predictor = predictorFor(chunk->rules, inside);
  i32 offsets[TAPS], weights[TAPS], count = 0;
  i64 allWeight = 0;
  for (i32 tap = 0; tap < TAPS; tap++) {
    allWeight += ABS((i64)predictor->weights[tap]);
    if (predictor->weights[tap] == 0 || inOwnRow(chunk->rules, tap)) continue;
    offsets[count] = chunk->offsets[tap];
    weights[count++] = predictor->weights[tap];
  }
  sums->taps = predictor->taps && allWeight <= MOST_WEIGHT ? predictor->taps : -1;
  for (i32 i = 0; i < chunk->ownTapCount; i++) {
    sums->ownWeights[i] = predictor->weights[chunk->ownTaps[i]];
  }
  for (i32 x = 0, width = chunk->box.extents[X]; x < width; x += 8) {
    i32x8 exact = {}, coarse = {};
    for (i32 i = 0; i < count; i++) {
      i32x8 taps = *(i32x8 *)(row + x + offsets[i]);
      exact += weights[i] * taps;
      coarse += weights[i] * (taps >> WEIGHT_BITS);
    }
    *(i32x8 *)(sums->exact + x) = exact;
    *(i32x8 *)(sums->coarse + x) = coarse;
  }
}

/** The prediction for the value at `x` in `row`, by the short cut. */
INLINE Prediction predictInRow(const Chunk *chunk, const RowSums *sums, const i32 *row, i32 x) {
  Prediction sum = joinSums(sums->exact[x], sums->coarse[x]);
  // Only a line's stencil has more than four own taps. Loops of a fixed length are unrolled.
  for (i32 i = 4; chunk->ownTapCount > 4 && i < TAPS; i++) {
    sum += (i64)sums->ownWeights[i] * row[x - 1 - i];
  }
  for (i32 i = 3; i >= 0; i--) sum += (i64)sums->ownWeights[i] * row[x - 1 - i];
  return sum;
}

/** For each value of a `row`, which of its taps in earlier rows are holes. */
HOT void findEarlierHoles(const Chunk *chunk, const i32 *row, u32 *holes) {
  i32 width = chunk->box.extents[X], hole = chunk->rules->hole;
  __builtin_memset(holes, 0, 4 * width);
  for (i32 tap = 0; tap < TAPS; tap++) {
    if (inOwnRow(chunk->rules, tap)) continue;
    const i32 *taps = row + chunk->offsets[tap];
    for (i32 x = 0; x < width; x += 8) {
      u32x8 kinds = (u32x8)(*(i32x8 *)(taps + x) - hole);
      *(u32x8 *)(holes + x) |= (u32x8)(kinds < HOLE_KINDS) & 1u << tap;
    }
  }
}
