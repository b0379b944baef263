// The levels of ggml's iq1, iq2 and iq3 formats. Four or eight values take one point of a lattice
// together, and flips then change it. shaders/common/lattice_levels.wgsl is its twin.
//
// A value's code is the index of its point, with its flip in the bit above.

import type { Constants } from "../../gpu/wgsl.ts";
import { packPoints } from "./pack_points.ts";
import { type PointSet, ranksOf } from "./points.ts";
import { PointTree } from "./tree.ts";

/** The values that are rounded together: one point, or two that share their signs' parity. */
export const OCTET = 8;

/** What the iq1 formats add to a point, or if it is flipped take off it. */
export const SHIFT: number = 1 / 8;

/**
 * What flips do. They are the sign of each value, or the same with an even number of negative ones
 * in an octet, or else the sign of a shift that an octet or a whole group shares.
 */
export type Flips = "signs" | "even signs" | "octet shift" | "group shift";

/** Eight values on their way to codes. */
export interface Octet {
  readonly values: Float64Array;
  /** Of each value's squared error. */
  readonly weights: Float64Array;
  readonly codes: Uint16Array;
}

/** An octet of zeros, to be filled in. */
export function emptyOctet(): Octet {
  const [values, weights] = [new Float64Array(OCTET), new Float64Array(OCTET)];
  return { values, weights, codes: new Uint16Array(OCTET) };
}

const targets = new Float64Array(OCTET);

/** A set of points, and their flips. Its arrays are made when they are first needed. */
export class Lattice {
  readonly isShifted: boolean;
  /** The level at which a block's largest value should lie. Ternary points do best to clip it. */
  readonly reach: number;
  /** The magnitude of every level of the first point. */
  readonly flatLevel: number;
  #coordinates?: Int8Array;
  #table?: Uint32Array;
  #tree?: PointTree;

  constructor(readonly points: PointSet, readonly indexBits: number, readonly flips: Flips) {
    this.isShifted = flips.endsWith("shift");
    this.reach = this.isShifted ? 1.25 : points.levels.at(-1)!;
    this.flatLevel = this.isShifted ? 1 + SHIFT : points.levels[0];
  }

  /** What lattice_levels.wgsl needs to know. */
  get constants(): Constants {
    return {
      INDEX_BITS: this.indexBits,
      POINT_QUADS: this.points.size / 4,
      POINT_WORDS: this.table.length >> this.indexBits,
      REACH: `${this.reach}f`,
      FLAT_LEVEL: `${this.flatLevel}f`,
      SIDES: this.isShifted || this.points.size === 4 ? 2 : 1,
      SHIFTED: this.isShifted,
      EVEN_SIGNS: this.flips === "even signs",
      GROUP_SHIFT: this.flips === "group shift",
    };
  }

  /** The points, for the GPU. */
  get table(): Uint32Array {
    return this.#table ??= packPoints(this.#allCoordinates(), this.points.size, this.isShifted);
  }

  /** The level that a code stands for in column `col`. */
  levelOf(code: number, col: number): number {
    const { size } = this.points;
    const sign = code >> this.indexBits ? -1 : 1;
    const level = this.#allCoordinates()[(code & (1 << this.indexBits) - 1) * size + col % size];
    return this.isShifted ? level + sign * SHIFT : sign * level;
  }

  /**
   * Sets an octet's codes to the nearest under `scale` and its group's `shift`, if it has one.
   * Returns the weighted squared error. If that would reach `limit`, it gives up and returns Infinity.
   */
  round(octet: Octet, scale: number, shift: number = 0, limit: number = Infinity): number {
    const inverse = scale === 0 ? 0 : 1 / scale;
    const within = limit === Infinity ? limit : limit * inverse * inverse;
    const error = this.isShifted
      ? this.#roundShifted(octet, inverse, shift || SHIFT, within)
      : this.#roundSigned(octet, inverse, within);
    if (this.flips !== "octet shift") return error * scale * scale;
    const flipped = this.#roundShifted(octet, inverse, -SHIFT, Math.min(error, within));
    return Math.min(error, flipped) * scale * scale;
  }

  #roundShifted(octet: Octet, inverse: number, shift: number, limit: number): number {
    for (let i = 0; i < OCTET; i++) targets[i] = octet.values[i] * inverse - shift;
    return this.#search(octet, shift < 0 ? 255 : 0, limit);
  }

  /** If the parity is wrong, the value that loses least by it takes the wrong sign. */
  #roundSigned(octet: Octet, inverse: number, limit: number): number {
    const { values, weights } = octet;
    let flips = 0, parity = 0, cheapest = 0;
    for (let i = 0; i < OCTET; i++) {
      const isNegative = Number(values[i] < 0);
      flips |= isNegative << i;
      parity ^= isNegative;
      targets[i] = Math.abs(values[i]) * inverse;
      if (weights[i] * targets[i] < weights[cheapest] * targets[cheapest]) cheapest = i;
    }
    if (parity && this.flips === "even signs") {
      flips ^= 1 << cheapest;
      targets[cheapest] *= -1;
    }
    return this.#search(octet, flips, limit);
  }

  #search({ weights, codes }: Octet, flips: number, limit: number): number {
    const tree = this.#tree ??= new PointTree(this.points);
    const { size } = this.points;
    let error = 0;
    for (let start = 0; start < OCTET; start += size) {
      error += tree.search(targets, weights, start, limit - error);
      if (error === Infinity) break;
      for (let i = start; i < start + size; i++) {
        codes[i] = tree.found | (flips >> i & 1) << this.indexBits;
      }
    }
    return error;
  }

  #allCoordinates(): Int8Array {
    return this.#coordinates ??= Int8Array.from(
      ranksOf(this.points).flat(),
      (rank) => this.points.levels[rank],
    );
  }
}
