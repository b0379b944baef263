// The points of a field that its predictors are fitted to.

import { countOf } from "../../tensors/shape.ts";
import { type Chunking, stridesOf, triple } from "../chunking.ts";
import { spread } from "../spread.ts";
import type { Walk } from "./walk.ts";
import { along, stencilOf, tapOffsets, TAPS, tapsInside } from "./stencil.ts";

/** Tuned: three times as many points gain 0.1%. */
const SAMPLE_POINTS = 16384;

/** The numbers that one sampled point has: each tap, then the point itself. */
export const ROW = TAPS + 1;

/** Points of a field with their neighbourhoods. */
export interface Sample {
  /** `ROW` positions in the view for each point. A tap outside the chunk repeats the point. */
  positions: Uint32Array;
  /** For each point, the taps inside its chunk. */
  inside: Int32Array;
}

/** At most `most` points from all over the view. */
export function chooseSample(
  chunking: Chunking,
  { axes, rank }: Walk,
  most: number = SAMPLE_POINTS,
): Sample {
  const total = countOf(chunking.view);
  const points = Math.min(total, most);
  const stencil = stencilOf(rank);
  const strides = along(axes, stridesOf(chunking.view));
  const offsets = tapOffsets(stencil, strides);
  const [view, chunk] = [along(axes, chunking.view), along(axes, chunking.chunk)];
  const rest = triple((i) => view[i] % chunk[i]);
  const [whole, partial] = [tapsInside(stencil, chunk), tapsInside(stencil, rest)];
  const sample = { positions: new Uint32Array(points * ROW), inside: new Int32Array(points) };
  const places = spread(points, total);
  for (let point = 0; point < points; point++) {
    const at = places[point];
    let inside = -1;
    for (let i = 0; i < 3; i++) {
      const coordinate = Math.floor(at / strides[i]) % view[i];
      inside &= (coordinate < view[i] - rest[i] ? whole : partial)[i][coordinate % chunk[i]];
    }
    sample.inside[point] = inside;
    for (let tap = 0; tap < TAPS; tap++) {
      sample.positions[point * ROW + tap] = at + (offsets[tap] & -(inside >> tap & 1));
    }
    sample.positions[point * ROW + TAPS] = at;
  }
  return sample;
}
