// Fills the holes of a chunk smoothly from the samples around them, so that the edge of a mask
// leaves no large coefficients. shaders/bounded/smooth/infill.wgsl is its twin.

#pragma once

#include "box.h"

/** What stands for a hole among samples. */
enum { NO_SAMPLE = INT32_MIN };

/** The position among `length` means that is second nearest to sample `i`. */
INLINE i32 secondNearest(i32 i, i32 length) {
  return MIN(MAX((i >> 1) + 2 * (i & 1) - 1, 0), length - 1);
}

/** Where the row of the `half` box starts that covers row number `row` of the whole. */
INLINE i32 halfRowOf(Quad extents, Quad half, i32 row) {
  i32 y = row % extents.along[2], layer = row / extents.along[2];
  i32 halfLayer = layer / extents.along[1] / 2 * half.along[1] + layer % extents.along[1] / 2;
  return (halfLayer * half.along[2] + y / 2) * half.along[X];
}

HOT void addRow(const i32 *samples, i32 width, i32 *sums, u8 *counts) {
  for (i32 x = 0; x < width; x++) {
    if (samples[x] == NO_SAMPLE) continue;
    sums[x >> 1] += samples[x];
    counts[x >> 1]++;
  }
}

HOT void fillRow(i32 *samples, i32 width, const i32 *nearRow, const i32 *farRow) {
  for (i32 x = 0; x < width; x++) {
    if (samples[x] != NO_SAMPLE) continue;
    i32 near = x >> 1, far = secondNearest(x, (width + 1) / 2);
    samples[x] = (9 * nearRow[near] + 3 * (nearRow[far] + farRow[near]) + farRow[far]) >> 4;
  }
}

/**
 * Replaces each `NO_SAMPLE`. It averages the others into a box of half the extents, fills that in
 * the same way, and interpolates from it along the last two axes.
 */
static void infill(i32 *samples, Quad extents) {
  i32 count = volumeOf(extents), width = extents.along[X], least = 0;
  for (i32 i = 0; i < count; i++) least = MIN(least, samples[i]);
  if (least != NO_SAMPLE) return;
  if (count == 1) {
    samples[0] = 0;
    return;
  }
  Quad half = halved(extents, (Quad){{1, 1, 1, 1}});
  i32 *means = ZEROS(i32, volumeOf(half));
  u8 *counts = ZEROS(u8, volumeOf(half));
  for (i32 row = 0; row < count / width; row++) {
    i32 start = halfRowOf(extents, half, row);
    addRow(samples + row * width, width, means + start, counts + start);
  }
  for (i32 i = 0; i < volumeOf(half); i++) means[i] = counts[i] ? means[i] / counts[i] : NO_SAMPLE;
  infill(means, half);
  for (i32 row = 0; row < count / width; row++) {
    i32 *nearRow = means + halfRowOf(extents, half, row), y = row % extents.along[2];
    i32 *farRow = nearRow + (secondNearest(y, half.along[2]) - y / 2) * half.along[X];
    fillRow(samples + row * width, width, nearRow, farRow);
  }
}
