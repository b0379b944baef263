// A lattice numbers the values that a field can have, so that neighbours predict each other as
// small integers. A remainder then says where a value lies beside its point, which mostly is nowhere.

import type { FloatType } from "../../tensors/float_types.ts";
import { type BitReader, type BitWriter, Malformed } from "../bits.ts";

/** How the points of an even lattice are computed, in the order that numbers them in a stream. */
export const ARITHMETICS = ["f64", "f64, then f32", "f32"] as const;

/** Point k is (k · scale + offset) / divisor: whole numbers, decimals, or unpacked integers. */
export interface EvenLattice {
  kind: "even";
  arithmetic: typeof ARITHMETICS[number];
  scale: number;
  offset: number;
  divisor: number;
  /** Whether parts of the field are shifted off the points, each by its own amount. */
  drifts?: boolean;
}

/** The few values that a field has, rising. */
export interface ListedLattice {
  kind: "listed";
  points: readonly number[];
}

/**
 * For values that have all their bits: the floats with a mantissa of `keptBits`, which are evenly
 * spaced up to the end of the binade whose exponent field is `knee`.
 */
export interface FloatingLattice {
  kind: "floating";
  keptBits: number;
  knee: number;
}

/** Any lattice. */
export type Lattice = EvenLattice | ListedLattice | FloatingLattice;

/** The kinds, in the order that numbers them in a stream. */
export const LATTICE_KINDS = ["even", "listed", "floating"] as const;
/** The most points of a listed lattice. */
export const MOST_POINTS = 1024;
/** The most bits that a floating lattice keeps, which leaves its indexes room for a few binades. */
export const MOST_KEPT_BITS = 28;

/** The distance between the points of an even lattice. */
export function stepOf({ scale, divisor }: EvenLattice): number {
  return scale / divisor;
}

/** Appends a lattice to a header. */
export function writeLattice(writer: BitWriter, type: FloatType, lattice: Lattice): void {
  writer.natural(LATTICE_KINDS.indexOf(lattice.kind));
  if (lattice.kind === "even") {
    writer.natural(ARITHMETICS.indexOf(lattice.arithmetic));
    writer.bits(Number(lattice.drifts ?? false), 1);
    for (const number of [lattice.scale, lattice.offset, lattice.divisor]) writer.double(number);
  } else if (lattice.kind === "listed") {
    writer.natural(lattice.points.length);
    for (const point of lattice.points) writer.float(type, point);
  } else for (const number of [lattice.keptBits, lattice.knee]) writer.natural(number);
}

/** Reads what {@link writeLattice} wrote. */
export function readLattice(reader: BitReader, type: FloatType): Lattice {
  const kind = reader.oneOf("the kind of lattice", LATTICE_KINDS);
  if (kind === "floating") {
    const keptBits = reader.within("a precision", 0, Math.min(MOST_KEPT_BITS, type.mantissaBits));
    const knee = reader.within("a binade", 1, Number(type.infinity / type.smallestNormal) - 1);
    return { kind, keptBits, knee };
  }
  if (kind === "listed") {
    const length = reader.within("the number of points", 1, MOST_POINTS);
    const points = Array.from({ length }, () => reader.float(type));
    if (points.every(Number.isFinite)) return { kind, points };
  } else {
    const arithmetic = reader.oneOf("the arithmetic", ARITHMETICS);
    const drifts = reader.bits(1) === 1;
    const [scale, offset, divisor] = [0, 1, 2].map(() => reader.double());
    if (scale > 0 && divisor > 0 && [scale, offset, divisor].every(Number.isFinite)) {
      return { kind, arithmetic, drifts, scale, offset, divisor };
    }
  }
  throw new Malformed("its lattice is impossible");
}
