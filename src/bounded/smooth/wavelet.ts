// The splits that make up the wavelet transform of a chunk. wasm/smooth/wavelet.h and
// shaders/bounded/smooth/lift.wgsl carry them out.

import type { Triple } from "../chunking.ts";

/** One number for each of the four axes of the transform, slowest first. */
export type Quad = readonly [number, number, number, number];

/** How the transform treats an axis, in the order that numbers the roles in a stream. */
export const ROLES = ["joint", "alone", "untouched"] as const;

/**
 * An axis that is `alone` goes through all its levels first, which suits time. The `joint` axes
 * then go level by level together, as in an image.
 */
export type Role = typeof ROLES[number];

/** One level along one axis. It leaves the low band in the first half, and the high in the rest. */
export interface Split {
  axis: number;
  /** It covers the corner of the chunk that is left after halving each axis so many times. */
  halvings: Quad;
}

/** Applies `each` to the four axes. */
export function quad(each: (axis: number) => number): Quad {
  return [each(0), each(1), each(2), each(3)];
}

/** The extents of a chunk whose first axis is really two, of which the second is `inner` long. */
export function unfolded([depth, height, width]: Triple, inner: number): Quad {
  return [depth / inner, inner, height, width];
}

/** The distance between neighbours along each axis of a row-major box. */
export function quadStrides([, depth, height, width]: Quad): Quad {
  return [depth * height * width, height * width, width, 1];
}

/** What is left of `extents` after `halvings`, each rounded up. */
export function halved(extents: Quad, halvings: Quad): Quad {
  return quad((axis) => (extents[axis] - 1 >> halvings[axis]) + 1);
}

/** The splits of the forward transform of a whole chunk, in order. */
export function splitsOf(extents: Quad, roles: readonly Role[]): Split[] {
  const levels = quad((axis) => 32 - Math.clz32(extents[axis] - 1));
  const splits: Split[] = [];
  for (const [axis, role] of roles.entries()) {
    for (let level = 0; role === "alone" && level < levels[axis]; level++) {
      splits.push({ axis, halvings: quad((other) => other === axis ? level : 0) });
    }
  }
  for (let level = 0; level < Math.max(...levels); level++) {
    const halvings = quad((axis) => roles[axis] === "joint" ? level : 0);
    for (const axis of [3, 2, 1, 0]) {
      if (roles[axis] === "joint" && level < levels[axis]) splits.push({ axis, halvings });
    }
  }
  return splits;
}
