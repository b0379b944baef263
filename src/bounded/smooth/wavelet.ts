// The CDF 9/7 wavelet transform of a chunk, by lifting in 32-bit integers that wrap.
// shaders/bounded/smooth/lift.wgsl is its twin.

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

/**
 * The lifting weights, in units of 2⁻¹⁵. They are rounded so that a constant leaks less than 2
 * parts in a million into the high band.
 */
const [ALPHA, BETA, GAMMA, DELTA] = [-51974, -1737, 28928, 14533];
/** The gains that make the transform nearly orthonormal. Their product is 1 to within 4·10⁻⁸. */
const [RAISE, LOWER] = [37748, 28445];
/** A line is mirrored this far beyond each end. */
const MARGIN = 5;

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

/** Turns samples into coefficients, in place. */
export function forward(data: Int32Array, extents: Quad, splits: readonly Split[]): void {
  for (const split of splits) liftLines(data, extents, split, false);
}

/** Undoes {@link forward}, but for rounding. */
export function inverse(data: Int32Array, extents: Quad, splits: readonly Split[]): void {
  for (const split of splits.toReversed()) liftLines(data, extents, split, true);
}

function liftLines(data: Int32Array, extents: Quad, split: Split, undoes: boolean): void {
  const corner = halved(extents, split.halvings);
  const length = corner[split.axis];
  if (length < 2) return;
  const strides = quadStrides(extents);
  const stride = strides[split.axis];
  const inOrder = (i: number): number => i * stride;
  const inBands = (i: number): number => (i % 2 * (length + 1 >> 1) + (i >> 1)) * stride;
  const [from, to] = undoes ? [inBands, inOrder] : [inOrder, inBands];
  const sources = new Int32Array(length + 2 * MARGIN);
  for (let i = 0; i < sources.length; i++) sources[i] = from(mirrored(i - MARGIN, length));
  const targets = new Int32Array(length);
  for (let i = 0; i < length; i++) targets[i] = to(i);

  const line = new Int32Array(sources.length);
  const lift = undoes ? mergeLine : splitLine;
  const [a, b, c] = [0, 1, 2, 3].filter((axis) => axis !== split.axis);
  for (let i = 0; i < corner[a]; i++) {
    for (let j = 0; j < corner[b]; j++) {
      for (let k = 0; k < corner[c]; k++) {
        const start = i * strides[a] + j * strides[b] + k * strides[c];
        let any = 0;
        for (let n = 0; n < line.length; n++) any |= line[n] = data[start + sources[n]];
        if (any !== 0) lift(line, data, start, targets);
      }
    }
  }
}

/** Position `i` of a line that is reflected about its first and its last sample. */
function mirrored(i: number, length: number): number {
  const period = 2 * (length - 1);
  const phase = Math.abs(i) % period;
  return Math.min(phase, period - phase);
}

/** `value` · `weight` / 2¹⁵, rounded, without a product wider than 32 bits. */
function weigh(value: number, weight: number): number {
  return Math.imul(value >> 15, weight) + (Math.imul(value & 0x7fff, weight) + 0x4000 >> 15) | 0;
}

/**
 * The four lifting steps run in one sweep, each a sample behind the one before. So the first three
 * turns only fill the pipeline.
 */
function splitLine(line: Int32Array, data: Int32Array, start: number, targets: Int32Array): void {
  let odd = 0, even = 0, high = 0;
  for (let i = -6; i < targets.length; i += 2) {
    const at = i + MARGIN + 2;
    const nextOdd = line[at + 1] + weigh(line[at] + line[at + 2] | 0, ALPHA) | 0;
    const nextEven = line[at] + weigh(odd + nextOdd | 0, BETA) | 0;
    const nextHigh = odd + weigh(even + nextEven | 0, GAMMA) | 0;
    if (i >= 0) {
      data[start + targets[i]] = weigh(even + weigh(high + nextHigh | 0, DELTA) | 0, RAISE);
      if (i + 1 < targets.length) data[start + targets[i + 1]] = weigh(nextHigh, LOWER);
    }
    odd = nextOdd, even = nextEven, high = nextHigh;
  }
}

/** Takes the steps of {@link splitLine} back, in one sweep likewise. */
function mergeLine(line: Int32Array, data: Int32Array, start: number, targets: Int32Array): void {
  let high = weigh(line[MARGIN - 3], RAISE), even = 0, odd = 0, sample = 0;
  for (let i = -4; i <= targets.length; i += 2) {
    const at = i + MARGIN + 2;
    const nextHigh = weigh(line[at + 1], RAISE);
    const nextEven = weigh(line[at], LOWER) - weigh(high + nextHigh | 0, DELTA) | 0;
    const nextOdd = high - weigh(even + nextEven | 0, GAMMA) | 0;
    const nextSample = even - weigh(odd + nextOdd | 0, BETA) | 0;
    if (i > 0) data[start + targets[i - 1]] = odd - weigh(sample + nextSample | 0, ALPHA);
    if (i >= 0 && i < targets.length) data[start + targets[i]] = nextSample;
    high = nextHigh, even = nextEven, odd = nextOdd, sample = nextSample;
  }
}
