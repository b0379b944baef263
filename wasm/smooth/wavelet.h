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

/** `lines` lines of `length` samples. In the chunk they lie `apart`, and their samples a `stride`. */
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
  for (i32 i = 0; i < bundle.length / 2 * lines; i++) odd[i] += sign * weigh(even[i] + even[i + lines], weight);
}

/** The same for the even samples. */
INLINE void liftEven(Bundle bundle, i32 sign, i32 weight) {
  i32 *restrict even = bundle.even, *odd = bundle.odd, lines = bundle.lines;
  i32 *end = odd + bundle.length / 2 * lines;
  for (i32 j = 0; j < lines; j++) odd[j - lines] = odd[j], end[j] = end[j - lines];
  for (i32 i = 0; i < evenRows(bundle) * lines; i++) even[i] += sign * weigh(odd[i - lines] + odd[i], weight);
}

INLINE void amplify(Bundle bundle, i32 evenGain, i32 oddGain) {
  for (i32 i = 0; i < evenRows(bundle) * bundle.lines; i++) bundle.even[i] = weigh(bundle.even[i], evenGain);
  for (i32 i = 0; i < bundle.length / 2 * bundle.lines; i++) bundle.odd[i] = weigh(bundle.odd[i], oddGain);
}

/** Copies a `count` of samples between a bundle and a chunk. Returns the union of their bits. */
INLINE i32 copyRun(bool toBundle, i32 *restrict own, i32 ownStep, i32 *restrict chunk, i32 step, i32 count) {
  i32 any = 0;
  for (i32 i = 0; i < count; i++) {
    if (toBundle) any |= own[i * ownStep] = chunk[i * step];
    else chunk[i * step] = own[i * ownStep];
  }
  return any;
}

/** The same for `rows` rows of a half, which lie a `step` apart in the chunk. */
INLINE i32 copyHalf(bool toBundle, Bundle bundle, i32 *half, i32 rows, i32 *chunk, i32 step) {
  i32 any = 0, lines = bundle.lines;
  if (bundle.apart == 1) {
    for (i32 i = 0; i < rows; i++) any |= copyRun(toBundle, half + i * lines, 1, chunk + i * step, 1, lines);
  } else {
    for (i32 j = 0; j < lines; j++) any |= copyRun(toBundle, half + j, lines, chunk + j * bundle.apart, step, rows);
  }
  return any;
}

/** The same for all the samples. In the chunk they are in order, or else `inBands`: the even ones first. */
INLINE i32 copyLines(bool toBundle, Bundle bundle, i32 *chunk, bool inBands) {
  i32 step = inBands ? bundle.stride : 2 * bundle.stride;
  i32 *firstOdd = chunk + (inBands ? evenRows(bundle) : 1) * bundle.stride;
  return copyHalf(toBundle, bundle, bundle.even, evenRows(bundle), chunk, step) |
    copyHalf(toBundle, bundle, bundle.odd, bundle.length / 2, firstOdd, step);
}

/** Splits the lines at `chunk` into a low band and a high one, or `undoes` that. */
HOT void liftBundle(const Bundle *given, i32 *chunk, bool undoes) {
  Bundle bundle = *given;
  if (copyLines(true, bundle, chunk, undoes) == 0) return;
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
  for (i32 i = 0; i < count; i++) liftLines(data, extents, splits[undoes ? count - 1 - i : i], undoes, spare);
}
