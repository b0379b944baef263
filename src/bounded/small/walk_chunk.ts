// The "small" coder's walk through one limb of a chunk. Counting, encoding and decoding all take
// this one path, and differ only in their lanes. shaders/bounded/small/walk_chunk.wgsl is its twin.

import { stridesOf, type Triple } from "../chunking.ts";
import { holeKind, unzigzag, zigzag } from "../limbs.ts";
import { type Predictor, WEIGHT_BITS } from "./predictors.ts";
import { RESIDUAL_CONTEXTS } from "./model.ts";
import type { Walk } from "./walk.ts";
import type { Lane } from "./range_coder.ts";
import { along, NEAR_TAPS, stencilOf, tapOffsets, TAPS, tapsInside } from "./stencil.ts";

/** What `walkChunk` needs besides the chunk. */
export interface WalkRules {
  walk: Walk;
  predictors: readonly Predictor[];
  /** The index of the first kind of hole. */
  hole: number;
  /** Whether each value starts with a token that says if it is a hole. */
  holes: boolean;
}

/** Roughness is a running mean of the misses of the predictor, in 64ths of a cell. */
const FIRST_ROUGHNESS = 256;
const LARGEST_MISS = 2 ** 20 - 1;
/** Below this scale, misses are so small that the prediction's fraction matters. */
const FINE_SCALES = 10;
const FIRST_PLATEAU = 82;

/** Passes every value of a chunk through its lane, and writes what comes back into `indexes`. */
export function walkChunk(
  indexes: Int32Array,
  extents: Triple,
  rules: WalkRules,
  lanes: Lane[],
): void {
  const { walk: { axes, rank }, predictors, hole, holes } = rules;
  const [depth, height, width] = along(axes, extents);
  const strides = along(axes, stridesOf(extents));
  const offsets = tapOffsets(stencilOf(rank), strides);
  const [insideZ, insideY, insideX] = tapsInside(stencilOf(rank), [depth, height, width]);
  const roughness = new Int32Array(indexes.length);
  const lastIndex = new Int32Array(lanes.length);
  const lastRoughness = new Int32Array(lanes.length).fill(FIRST_ROUGHNESS);

  function visit(at: number, inside: number, lane: number): void {
    let usable = inside;
    if (holes) {
      for (let tap = 0; tap < TAPS; tap++) {
        if (inside >> tap & 1 && holeKind(indexes[at + offsets[tap]], hole)) usable ^= 1 << tap;
      }
      const kind = lanes[lane].token(holeContext(inside, usable), holeKind(indexes[at], hole));
      if (kind) return void (indexes[at] = hole + kind - 1);
    }

    // The weighted sum has 44 bits. One 32-bit sum gets its low bits right, another its high bits.
    const base = lastIndex[lane];
    let exact = 0;
    let coarse = 0;
    const predictor = predictors.find(({ taps }) => (taps & ~usable) === 0);
    for (let tap = 0; predictor && tap < TAPS; tap++) {
      const weight = predictor.weights[tap];
      if (weight === 0) continue;
      const difference = indexes[at + offsets[tap]] - base | 0;
      exact = exact + Math.imul(weight, difference) | 0;
      coarse = coarse + Math.imul(weight, difference >> WEIGHT_BITS) | 0;
    }
    const half = 1 << WEIGHT_BITS - 1;
    const fine = exact - (coarse << WEIGHT_BITS) + half | 0;
    let predicted = base + coarse + (fine >> WEIGHT_BITS) | 0;
    let fraction = (fine & 2 * half - 1) - half;

    let sum = 0;
    for (let tap = 0; tap < NEAR_TAPS; tap++) {
      const near = usable >> tap & 1 ? roughness[at + offsets[tap]] : lastRoughness[lane];
      sum += tap < 2 ? 2 * near : near;
    }
    const expected = sum >> 3;

    let context = residualContext(expected, Math.abs(fraction));
    // Equal neighbours amid rough ones are a plateau, such as open sea or a clear sky.
    const left = indexes[at + offsets[0]];
    const equal = (usable & 3) === 3 && indexes[at + offsets[1]] === left;
    if (equal && expected >= (usable & 4 && indexes[at + offsets[2]] === left ? 32 : 256)) {
      context = plateauContext(expected, predicted === left);
      fraction = (predicted - left | 0) > 0 ? 1 : -1;
      predicted = left;
    }

    // Mirroring makes −1, which has the second token, the likelier of the residuals ±1.
    const mirror = fraction > 0 ? -1 : 1;
    const folded = zigzag(mirror * (indexes[at] - predicted));
    const residual = unzigzag(passNumber(lanes[lane], context, folded));
    lastIndex[lane] = indexes[at] = predicted + mirror * residual;

    const cells = Math.max(Math.min(residual, LARGEST_MISS), -LARGEST_MISS);
    const miss = Math.abs(64 * cells + (Math.abs(fraction) >> WEIGHT_BITS - 6));
    lastRoughness[lane] = roughness[at] = expected + miss >> 1;
  }

  for (let z = 0; z < depth; z++) {
    for (let y = 0; y < height; y++) {
      const lane = (z * height + y) % lanes.length;
      for (let x = 0; x < width; x++) {
        const at = z * strides[0] + y * strides[1] + x * strides[2];
        visit(at, insideZ[z] & insideY[y] & insideX[x], lane);
      }
    }
  }
}

/**
 * Which of the first four taps are holes, and whether the fifth is one, is none, or lies outside.
 */
function holeContext(inside: number, usable: number): number {
  return RESIDUAL_CONTEXTS + (inside & 16 ? (inside ^ usable) & 31 : 32 + ((inside ^ usable) & 15));
}

/** Each half octave of roughness is a scale. Fine scales have four contexts each, by `lean`. */
function residualContext(expected: number, lean: number): number {
  const octave = 30 - Math.clz32(expected + 2);
  const scale = 2 * octave + (expected + 2 >> octave & 1);
  if (scale >= FINE_SCALES) return scale + 3 * FINE_SCALES;
  return 4 * scale + Math.min(lean >> WEIGHT_BITS - 3, 3);
}

/**
 * Two contexts for every two octaves of roughness, by whether the predictor gave the plateau too.
 */
function plateauContext(expected: number, agreed: boolean): number {
  return FIRST_PLATEAU + 2 * Math.min(26 - Math.clz32(expected) >> 1, 5) + Number(agreed);
}

/**
 * A number below 16 is its own token. A larger one has a token for its half octave, or from 2²⁴ on
 * for its octave, and then its remaining bits.
 */
function passNumber(lane: Lane, context: number, number: number): number {
  const octave = 31 - Math.clz32(number);
  const large = octave < 24 ? 8 + 2 * octave + (number >>> octave - 1 & 1) : 32 + octave;
  const token = lane.token(context, number < 16 ? number : large);
  if (token < 16) return token;
  const count = token < 56 ? (token >> 1) - 5 : token - 32;
  const top = token < 56 ? 2 + (token & 1) : 1;
  const rest = number & ~(-1 << count);
  const low = lane.bits(Math.min(count, 16), rest & 0xffff);
  const high = count > 16 ? lane.bits(count - 16, rest >>> 16) : 0;
  return top << count | high << 16 | low;
}
