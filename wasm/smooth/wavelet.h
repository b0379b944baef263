// The CDF 9/7 wavelet transform of a chunk, by lifting in 32-bit integers that wrap.
// shaders/bounded/smooth/lift.wgsl is its twin.
//
// A few lines at a time are copied into a bundle, where their even samples lie side by side and so
// do their odd ones. Each lifting step is then one flat loop, whatever the axis.

#pragma once

#include "box.h"

/** As in src/bounded/smooth/wavelet.ts. */
typedef struct {
  i32 axis;
  Quad halvings;
} Split;

/**
 * The lifting weights, in units of 2⁻¹⁵. They are rounded so that a constant leaks less than 2
 * parts in a million into the high band.
 */
enum { ALPHA = -51974, BETA = -1737, GAMMA = 28928, DELTA = 14533 };
/** The gains that make the transform nearly orthonormal. Their product is 1 to within 4·10⁻⁸. */
enum { RAISE = 37748, LOWER = 28445 };
/** Tuned: a bundle has about this many samples, so that it stays in the cache. */
enum { BUNDLE_SAMPLES = 4096 };

/**
 * `lines` lines of `length` samples. In the chunk they lie `apart`, and their samples a `stride`.
 */
typedef struct {
  i32 lines, length, apart, stride;
  /** Sample 2i of line j is at `even[i * lines + j]`. Each half has a spare row at either end. */
  i32 *even, *odd;
} Bundle;

/** `value` · `weight` / 2¹⁵, rounded, without a product wider than 32 bits. */
INLINE i32 weigh(i32 value, i32 weight) {
  return (value >> 15) * weight + (((value & 0x7fff) * weight + 0x4000) >> 15);
}

INLINE i32 evenRows(Bundle bundle) {
  return (bundle.length + 1) / 2;
}

/** Adds to each odd sample `sign` times its weighted neighbours. A line is mirrored at its ends. */
INLINE void liftOdd(Bundle bundle, i32 sign, i32 weight) {
  i32 *restrict odd = bundle.odd, *even = bundle.even, lines = bundle.lines;
  i32 *end = even + evenRows(bundle) * lines;
  for (i32 j = 0; j < lines; j++) end[j] = end[j - lines];
  for (i32 i = 0; i < bundle.length / 2 * lines; i++) {
    odd[i] += sign * weigh(even[i] + even[i + lines], weight);
  }
}

/** The same for the even samples. */
INLINE void liftEven(Bundle bundle, i32 sign, i32 weight) {
  i32 *restrict even = bundle.even, *odd = bundle.odd, lines = bundle.lines;
  i32 *end = odd + bundle.length / 2 * lines;
  for (i32 j = 0; j < lines; j++) odd[j - lines] = odd[j], end[j] = end[j - lines];
  for (i32 i = 0; i < evenRows(bundle) * lines; i++) {
    even[i] += sign * weigh(odd[i - lines] + odd[i], weight);
  }
}

INLINE void amplify(Bundle bundle, i32 evenGain, i32 oddGain) {
  for (i32 i = 0; i < evenRows(bundle) * bundle.lines; i++) {
    bundle.even[i] = weigh(bundle.even[i], evenGain);
  }
  for (i32 i = 0; i < bundle.length / 2 * bundle.lines; i++) {
    bundle.odd[i] = weigh(bundle.odd[i], oddGain);
  }
}

/** The row for the samples at position `i` of the lines. `inBands`, the even samples come first. */
INLINE i32 *rowFor(Bundle bundle, i32 i, bool inBands) {
  if (!inBands) return (i & 1 ? bundle.odd : bundle.even) + (i >> 1) * bundle.lines;
  return i < evenRows(bundle) ? bundle.even + i * bundle.lines
                              : bundle.odd + (i - evenRows(bundle)) * bundle.lines;
}

/** Copies a square of 4 by 4, with its rows as columns. */
INLINE void transpose(i32x4 *to[4], i32x4 *from[4]) {
  i32x4 a = __builtin_shufflevector(*from[0], *from[1], 0, 4, 1, 5);
  i32x4 b = __builtin_shufflevector(*from[2], *from[3], 0, 4, 1, 5);
  i32x4 c = __builtin_shufflevector(*from[0], *from[1], 2, 6, 3, 7);
  i32x4 d = __builtin_shufflevector(*from[2], *from[3], 2, 6, 3, 7);
  *to[0] = __builtin_shufflevector(a, b, 0, 1, 4, 5);
  *to[1] = __builtin_shufflevector(a, b, 2, 3, 6, 7);
  *to[2] = __builtin_shufflevector(c, d, 0, 1, 4, 5);
  *to[3] = __builtin_shufflevector(c, d, 2, 3, 6, 7);
}

/** Copies a `count` of samples to a bundle from a chunk, or else back. */
INLINE void copyRun(
  bool toBundle, i32 *restrict own, i32 ownStep, i32 *restrict chunk, i32 step, i32 count
) {
  for (i32 i = 0; i < count; i++) {
    if (toBundle) own[i * ownStep] = chunk[i * step];
    else chunk[i * step] = own[i * ownStep];
  }
}

/** Visits every `at` that starts four of `count` things. The last four may overlap those before. */
#define EACH_FOUR(at, count) \
  for (i32 next = 0, at = 0; next < (count); next += 4, at = MIN(next, (count) - 4))

/** Copies the lines at `chunk` to a bundle, or else back. */
INLINE void copyLines(bool toBundle, Bundle bundle, i32 *chunk, bool inBands) {
  if (bundle.lines >= 4 && bundle.stride == 1 && bundle.length >= 4) {
    EACH_FOUR (i, bundle.length) {
      i32 *rows[4];
      for (i32 n = 0; n < 4; n++) rows[n] = rowFor(bundle, i + n, inBands);
      EACH_FOUR (j, bundle.lines) {
        i32x4 *own[4], *theirs[4];
        for (i32 n = 0; n < 4; n++) {
          own[n] = (i32x4 *)(rows[n] + j);
          theirs[n] = (i32x4 *)(chunk + (j + n) * bundle.apart + i);
        }
        transpose(toBundle ? own : theirs, toBundle ? theirs : own);
      }
    }
  } else if (bundle.lines >= 4 && bundle.apart == 1) {
    for (i32 i = 0; i < bundle.length; i++, chunk += bundle.stride) {
      i32 *row = rowFor(bundle, i, inBands), *to = toBundle ? row : chunk,
          *from = toBundle ? chunk : row;
      EACH_FOUR (j, bundle.lines) *(i32x4 *)(to + j) = *(i32x4 *)(from + j);
    }
  } else {
    i32 step = inBands ? bundle.stride : 2 * bundle.stride,
        toOdd = (inBands ? evenRows(bundle) : 1) * bundle.stride;
    for (i32 j = 0; j < bundle.lines; j++, chunk += bundle.apart) {
      copyRun(toBundle, bundle.even + j, bundle.lines, chunk, step, evenRows(bundle));
      copyRun(toBundle, bundle.odd + j, bundle.lines, chunk + toOdd, step, bundle.length / 2);
    }
  }
}

/** Splits the lines at `chunk` into a low band and a high one, or `undoes` that. */
HOT void liftBundle(const Bundle *given, i32 *chunk, bool undoes) {
  Bundle bundle = *given;
  copyLines(true, bundle, chunk, undoes);
  i32 evens = evenRows(bundle) * bundle.lines, odds = bundle.length / 2 * bundle.lines;
  if (!hasAny(bundle.even, evens) && !hasAny(bundle.odd, odds)) return;
  if (undoes) {
    amplify(bundle, LOWER, RAISE);
    liftEven(bundle, -1, DELTA);
    liftOdd(bundle, -1, GAMMA);
    liftEven(bundle, -1, BETA);
    liftOdd(bundle, -1, ALPHA);
  } else {
    liftOdd(bundle, 1, ALPHA);
    liftEven(bundle, 1, BETA);
    liftOdd(bundle, 1, GAMMA);
    liftEven(bundle, 1, DELTA);
    amplify(bundle, RAISE, LOWER);
  }
  copyLines(false, bundle, chunk, !undoes);
}

/** One split of all the lines in its corner. `spare` has room for a bundle. */
static void liftLines(i32 *data, Quad extents, Split split, bool undoes, i32 *spare) {
  Quad corner = halved(extents, split.halvings), strides = stridesOf(extents);
  i32 length = corner.along[split.axis];
  if (length < 2) return;
  corner.along[split.axis] = 1;
  // Lines are bundled across the last axis that has several.
  i32 across = X;
  while (across > 0 && corner.along[across] == 1) across--;
  i32 all = corner.along[across], most = MIN(MAX(BUNDLE_SAMPLES / length, 16), all);
  corner.along[across] = 1;
  Bundle bundle = {
    .length = length,
    .apart = strides.along[across],
    .stride = strides.along[split.axis],
    .even = spare,
    .odd = spare + (length / 2 + 3) * most,
  };
  for (i32 n = 0; n < volumeOf(corner); n++) {
    i32 *start = data;
    for (i32 axis = X, rest = n; axis >= 0; rest /= corner.along[axis--]) {
      start += rest % corner.along[axis] * strides.along[axis];
    }
    for (i32 first = 0; first < all; first += most) {
      bundle.lines = MIN(all - first, most);
      liftBundle(&bundle, start + first * bundle.apart, undoes);
    }
  }
}

/** Turns samples into coefficients in place, or `undoes` that but for rounding. */
static void transform(i32 *data, Quad extents, const Split *splits, i32 count, bool undoes) {
  i32 longest = 0;
  for (i32 axis = 0; axis < AXES; axis++) longest = MAX(longest, extents.along[axis]);
  // With its spare rows, a bundle of lines of 2 samples is at most 4 times as large as they are.
  i32 *spare = RESERVE(i32, 4 * MIN(MAX(16 * longest, (i32)BUNDLE_SAMPLES), volumeOf(extents)));
  for (i32 i = 0; i < count; i++) {
    liftLines(data, extents, splits[undoes ? count - 1 - i : i], undoes, spare);
  }
}
