// The wavelet coder on the CPU. A chunk becomes three arrays: its mask, its quantized coefficients,
// and the corrections that bring each estimate within the tolerance.

import { bytesOf } from "../../base/arrays.ts";
import { ceilDiv } from "../../base/integers.ts";
import type { Triple } from "../chunking.ts";
import type { CpuCoder } from "../coder.ts";
import { holeKind } from "../limbs.ts";
import { BitCoder } from "./bit_coder.ts";
import { infill, NO_SAMPLE } from "./infill.ts";
import { passLanes } from "./lanes.ts";
import { chunkSplits, laneCapacity, type Limits, roundingOf, type Settings } from "./settings.ts";
import { forward, inverse, type Quad, type Split, unfolded } from "./wavelet.ts";

/** Encodes and decodes chunks. Only the low limb has a code: the high one must be all zero. */
export class CpuSmoothCoder implements CpuCoder {
  readonly #splits: Split[];

  constructor(
    private readonly settings: Settings,
    private readonly limits: Limits,
    private readonly hole: number,
  ) {
    this.#splits = chunkSplits(settings);
  }

  /** The packet for a chunk, unless it has an unusual NaN or a lane outgrows its room. */
  encode(indexes: Int32Array, limb: number, extents: Triple): Uint32Array | undefined {
    if (limb > 0) return indexes.some((index) => index !== 0) ? undefined : new Uint32Array(0);
    const { settings, settings: { lanes, step }, limits, hole } = this;
    const box = unfolded(extents, settings.inner);
    const mask = maskOf(indexes, limits, hole);
    if (!mask) return undefined;
    const samples = samplesOf(indexes, box, limits);
    forward(samples, box, this.#splits);
    const coefficients = quantize(samples, step);
    const corrections = correctionsOf(indexes, mask, this.#estimates(coefficients, box), limits);
    toChanges(mask, extents);

    const room = 4 * laneCapacity(settings);
    const coders = Array.from({ length: lanes }, () => new BitCoder(new Uint8Array(room), false));
    for (const numbers of [mask, coefficients, corrections]) passLanes(numbers, extents, coders);
    const codes = coders.map((coder) => coder.finish());
    return codes.every((code) => code !== undefined) ? joinCodes(codes) : undefined;
  }

  decode(packet: Uint32Array, indexes: Int32Array, limb: number, extents: Triple): void {
    if (limb > 0) return void indexes.fill(0);
    const { settings: { inner, lanes }, limits: { lowest, highest, tolerance }, hole } = this;
    const coders = splitCodes(bytesOf(packet), lanes).map((code) => new BitCoder(code, true));
    const [mask, coefficients, corrections] = [0, 1, 2].map(() => {
      const numbers = new Int32Array(indexes.length);
      passLanes(numbers, extents, coders);
      return numbers;
    });
    fromChanges(mask, extents);
    const estimates = this.#estimates(coefficients, unfolded(extents, inner));
    for (let i = 0; i < indexes.length; i++) {
      const index = estimates[i] + Math.imul(corrections[i], 2 * tolerance + 1) | 0;
      indexes[i] = mask[i] ? hole + mask[i] - 1 : Math.min(Math.max(index, lowest), highest);
    }
  }

  /** The indexes that the coefficients alone give. */
  #estimates(coefficients: Int32Array, box: Quad): Int32Array {
    const { settings: { step }, limits: { lowest, highest, centre, zeroBelow } } = this;
    const estimates = new Int32Array(coefficients.length);
    for (let i = 0; i < estimates.length; i++) estimates[i] = Math.imul(coefficients[i], step);
    inverse(estimates, box, this.#splits);
    for (let i = 0; i < estimates.length; i++) {
      const index = estimates[i] + centre | 0;
      estimates[i] = index < lowest + zeroBelow ? lowest : Math.min(index, highest);
    }
    return estimates;
  }
}

/** The kind of each hole, counting from 1. There is none if another index lies out of the range. */
function maskOf(
  indexes: Int32Array,
  { lowest, highest }: Limits,
  hole: number,
): Int32Array | undefined {
  const mask = new Int32Array(indexes.length);
  for (let i = 0; i < mask.length; i++) {
    if (indexes[i] >= lowest && indexes[i] <= highest) continue;
    if ((mask[i] = holeKind(indexes[i], hole)) === 0) return undefined;
  }
  return mask;
}

/** What the transform takes: indexes less the centre, and an infill for those out of the range. */
export function samplesOf(indexes: Int32Array, box: Quad, limits: Limits): Int32Array {
  const { lowest, highest, centre } = limits;
  const samples = new Int32Array(indexes.length);
  for (let i = 0; i < samples.length; i++) {
    samples[i] = indexes[i] >= lowest && indexes[i] <= highest ? indexes[i] - centre : NO_SAMPLE;
  }
  infill(samples, box);
  return samples;
}

/** Turns coefficients into whole steps, in place. */
function quantize(coefficients: Int32Array, step: number): Int32Array {
  const rounding = roundingOf(step);
  for (let i = 0; i < coefficients.length; i++) {
    const coefficient = coefficients[i];
    const steps = (Math.abs(coefficient) + rounding) / step | 0;
    coefficients[i] = (steps ^ coefficient >> 31) - (coefficient >> 31);
  }
  return coefficients;
}

/** Turns estimates into their corrections, in place. This is what keeps the bound. */
function correctionsOf(
  indexes: Int32Array,
  mask: Int32Array,
  estimates: Int32Array,
  { tolerance, zeroBelow }: Limits,
): Int32Array {
  for (let i = 0; i < indexes.length; i++) {
    const miss = mask[i] ? 0 : indexes[i] - estimates[i];
    // A zero is taken to zero or below, from where clamping brings it back exactly.
    const allowed = zeroBelow > 0 && indexes[i] === 0 ? 0 : tolerance;
    const excess = Math.abs(miss) - allowed;
    const steps = excess > 0 ? (excess + 2 * tolerance) / (2 * tolerance + 1) | 0 : 0;
    estimates[i] = (steps ^ miss >> 31) - (miss >> 31);
  }
  return estimates;
}

/** XORs each entry with the one above, then with the one a layer back. Only edges are left. */
function toChanges(mask: Int32Array, [, height, width]: Triple): void {
  const layer = height * width;
  for (let start = 0; start < mask.length; start += layer) {
    for (let at = start + layer - 1; at >= start + width; at--) mask[at] ^= mask[at - width];
  }
  for (let at = mask.length - 1; at >= layer; at--) mask[at] ^= mask[at - layer];
}

/** Undoes {@link toChanges}. */
function fromChanges(mask: Int32Array, [, height, width]: Triple): void {
  const layer = height * width;
  for (let at = layer; at < mask.length; at++) mask[at] ^= mask[at - layer];
  for (let start = 0; start < mask.length; start += layer) {
    for (let at = start + width; at < start + layer; at++) mask[at] ^= mask[at - width];
  }
}

/** A packet: each code after its length, which takes 7 bits a byte, lowest first. */
function joinCodes(codes: Uint8Array[]): Uint32Array {
  const bytes = new Uint8Array(codes.reduce((sum, { length }) => sum + 3 + length, 3));
  let at = 0;
  for (const code of codes) {
    let length = code.length;
    for (; length > 127; length >>= 7) bytes[at++] = length | 128;
    bytes[at++] = length;
    bytes.set(code, at);
    at += code.length;
  }
  return new Uint32Array(bytes.buffer, 0, ceilDiv(at, 4));
}

function splitCodes(bytes: Uint8Array, lanes: number): Uint8Array[] {
  let at = 0;
  return Array.from({ length: lanes }, () => {
    let length = 0;
    for (let shift = 0, more = true; more && shift < 21; shift += 7) {
      const byte = bytes[at++] ?? 0;
      length |= (byte & 127) << shift;
      more = byte > 127;
    }
    return bytes.subarray(at, at += length);
  });
}
