// Fills the holes of a chunk smoothly from the samples around them, so that the edge of a mask
// leaves no large coefficients. shaders/bounded/smooth/infill.wgsl is its twin.

import { countOf } from "../../tensors/shape.ts";
import { halved, type Quad, quadStrides } from "./wavelet.ts";

/** What stands for a hole among samples. */
export const NO_SAMPLE = -(2 ** 31);

/**
 * Replaces each `NO_SAMPLE`. It averages the others into a box of half the extents, fills that in
 * the same way, and interpolates from it along the last two axes.
 */
export function infill(samples: Int32Array, extents: Quad): void {
  if (!samples.includes(NO_SAMPLE)) return;
  if (samples.length === 1) return void samples.fill(0);
  const half = halved(extents, [1, 1, 1, 1]);
  const means = new Int32Array(countOf(half));
  const counts = new Uint8Array(means.length);
  const width = extents[3];
  eachRow(extents, half, (row, halfRow) => {
    for (let x = 0; x < width; x++) {
      if (samples[row + x] === NO_SAMPLE) continue;
      means[halfRow + (x >> 1)] += samples[row + x];
      counts[halfRow + (x >> 1)]++;
    }
  });
  for (let i = 0; i < means.length; i++) means[i] = counts[i] ? means[i] / counts[i] : NO_SAMPLE;
  infill(means, half);
  eachRow(extents, half, (row, halfRow, y) => {
    const farRow = halfRow + (secondNearest(y, half[2]) - (y >> 1)) * half[3];
    for (let x = 0; x < width; x++) {
      if (samples[row + x] !== NO_SAMPLE) continue;
      const near = x >> 1, far = secondNearest(x, half[3]);
      const sides = means[halfRow + far] + means[farRow + near];
      samples[row + x] = 9 * means[halfRow + near] + 3 * sides + means[farRow + far] >> 4;
    }
  });
}

/** The position among `length` means that is second nearest to sample `i`. */
function secondNearest(i: number, length: number): number {
  return Math.min(Math.max((i >> 1) + 2 * (i & 1) - 1, 0), length - 1);
}

/** Visits each row with its start, and the start of the row of the `half` box that covers it. */
function eachRow(
  extents: Quad,
  half: Quad,
  visit: (row: number, halfRow: number, y: number) => void,
): void {
  const strides = quadStrides(half);
  for (let w = 0, row = 0; w < extents[0]; w++) {
    for (let z = 0; z < extents[1]; z++) {
      for (let y = 0; y < extents[2]; y++, row += extents[3]) {
        visit(row, (w >> 1) * strides[0] + (z >> 1) * strides[1] + (y >> 1) * strides[2], y);
      }
    }
  }
}
