// The grid: a map from every bit pattern to an integer index, and back to a value within the bound.
// It uses integers alone. docs/stream.md derives it.
//
// Magnitudes are cut into cells. Near zero they are equally wide, and their centres are exact in
// the field's type. Where the floats grow too sparse for that, a cell is a run of neighbouring
// floats, down to a single one. So no value is ever too large, too small or too precise for the
// grid. Each centre lies in its own cell, so a value that came from the grid does not move again.

import { F64, type FloatType } from "../tensors/float_types.ts";

/** All that decides a grid. */
export interface GridSpec {
  type: FloatType;
  /** The largest error: absolute, or a fraction of each value if `floor` is given. */
  bound: number;
  /** Under a pointwise bound, where the cells start. No value but zero has a smaller magnitude. */
  floor?: number;
  /** The finite value that marks missing data. */
  fillValue?: number;
  /** The payload of the NaNs that count as holes, unless the grid is lossless. Default: 0. */
  nanPayload?: number;
  /** The least and the greatest valid value, if none may come back beyond them. */
  range?: { min: number; max: number };
  /**
   * Makes the even cells a power of two wide, and about two to this power times narrower than the
   * bound allows. A coder may then move an index by the grid's `tolerance`.
   */
  finer?: number;
}

/** Magnitudes from the pattern `start` on, in cells of `width` floats, numbered from `index`. */
export interface Segment {
  start: bigint;
  index: bigint;
  width: bigint;
}

/** A pattern that stands for missing data. */
export interface Hole {
  bits: bigint;
  /** The index that any other value gets if its own is that of this hole. */
  vacated: bigint;
}

/** A cell whose centre lies beyond the range, and the end of the range that it stands for instead. */
export interface ClampedCell {
  index: bigint;
  bits: bigint;
}

/** How many kinds of hole there are: the fill value, NaN, −NaN, +∞ and −∞. */
export const HOLE_KINDS = 5;

/** The significant bits of a cell's width near zero. More would end the even cells sooner. */
const STEP_BITS = 8;
/** The significant bits of any width, so that WGSL can divide by it. */
export const WIDTH_BITS = 16;

/** The index of the first kind of hole, in every limb of a field of `type`. */
export function firstHole(type: FloatType): number {
  return type.bytes === 2 ? -(2 ** 15) : -(2 ** 31);
}

/** Whether a bit pattern is a NaN other than the lowest, which is kind 0 where there is no fill. */
export function canBeNanHole({ sign, infinity }: FloatType, bits: bigint): boolean {
  return bits % sign > infinity + 1n;
}

/** The grid for one field. */
export class Grid {
  readonly type: FloatType;
  /** The width of the even cells, in units. An even number, or 0 if there are no such cells. */
  readonly step: bigint = 0n;
  /** The unit is the smallest subnormal times two to this power. */
  readonly unitShift: bigint = 0n;
  /** The first magnitude beyond the even cells. */
  readonly evenEnd: bigint = 0n;
  /** The magnitudes from `evenEnd` on. The last segment has cells of one float. */
  readonly segments: Segment[] = [];
  /** Whether every bit pattern has an index of its own. */
  readonly lossless: boolean;
  readonly holes: readonly Hole[];
  /** The index of the first kind of hole. */
  readonly holeIndex: bigint;
  /**
   * The bits that decide whether a value is the fill. With even cells, −0 counts as a fill of 0.
   */
  readonly fillMask: bigint;
  /** By how many even cells an index may move, with its value still within the bound. */
  readonly tolerance: number = 0;
  /** At most two cells: those of the range's ends. */
  readonly clampedCells: ClampedCell[] = [];
  readonly #fill?: bigint;

  constructor(readonly spec: GridSpec) {
    const { sign, infinity, smallestNormal } = this.type = spec.type;
    this.#fill = spec.fillValue === undefined ? undefined : this.type.bitsOf(spec.fillValue);
    if (spec.floor !== undefined) this.#cutPointwise(spec.bound, this.type.bitsOf(spec.floor));
    else {
      const reach = this.#inSubnormals(Math.min(spec.bound, this.type.largest));
      const stepBits = spec.finer ? spec.finer + 2 : STEP_BITS;
      this.unitShift = BigInt(Math.max(bitLength(2n * reach) - stepBits, 0));
      this.step = 2n * (reach >> this.unitShift);
      if (spec.finer && bitLength(this.step) === stepBits) {
        // Rounding to a cell takes one unit of the bound, and stepping off the fill another.
        this.tolerance = Number(this.step / 4n) - 1;
        this.step = 2n;
      }
      if (this.step > 0n) this.evenEnd = least((this.unitShift + 2n) * smallestNormal, infinity);
      this.#cutAbsolute();
    }
    this.fillMask = this.step > 0n && spec.fillValue === 0 ? sign - 1n : 2n * sign - 1n;

    const lossless = this.lossless = this.step === 0n && this.segments.length === 1;
    // The high limb of a lossy f64 field stays zero, holes or not.
    const highLimb = lossless && this.type === F64 ? 1n << 63n : 0n;
    this.holeIndex = BigInt(firstHole(this.type)) + highLimb;
    const nan = this.type.quietNan ^ BigInt(lossless ? 0 : spec.nanPayload ?? 0);
    const patterns = [this.#fill ?? infinity + 1n, nan, sign | nan, infinity, sign | infinity];
    // A lossless grid has no index to spare, so there holes and other values trade places.
    this.holes = patterns.map((bits, kind) => (
      { bits, vacated: lossless ? this.#signedCell(bits) : BigInt(kind) - sign }
    ));
    if (spec.range) {
      this.#clamp(spec.range.min, -1);
      this.#clamp(spec.range.max, 1);
    }
  }

  /** The width of the even cells as a number, or 0 if there are none. */
  get spacing(): number {
    return Number(this.step) * this.unit;
  }

  /** The power of two that the even cells are measured in. */
  get unit(): number {
    return this.type.valueOf(this.#fromUnits(1n));
  }

  /** The index of a bit pattern. */
  index(bits: bigint): bigint {
    const kind = this.#isFill(bits) ? 0 : this.holes.findIndex((hole) => hole.bits === bits);
    if (kind >= 0) return this.holeIndex + BigInt(kind);
    const index = this.#signedCell(bits);
    return this.#holeAt(index)?.vacated ?? index;
  }

  /** The bit pattern that an index stands for. */
  value(index: bigint): bigint {
    const hole = this.#holeAt(index);
    if (hole) return hole.bits;
    const clamped = this.clampedCells.find((cell) => cell.index === index);
    if (clamped) return clamped.bits;
    const kind = this.holes.findIndex(({ vacated }) => vacated === index);
    if (kind >= 0) index = this.holeIndex + BigInt(kind);
    const bits = index >= 0n
      ? this.#centre(index)
      : this.type.sign | this.#centre(this.step > 0n ? -index : ~index);
    if (!this.#isFill(bits)) return bits;
    // No valid value may come back as the fill. The cell lacks its edge away from zero, so the next
    // float towards zero is still within the bound.
    return bits === 0n ? 1n : bits - 1n;
  }

  /** The least magnitude in the cell of `magnitude`, which must lie beyond any even cells. */
  cellStart(magnitude: bigint): bigint {
    const { start, width } = this.#segmentOf(magnitude);
    return magnitude - (magnitude - start) % width;
  }

  /** Lets the cell of `end` stand for it, if its centre lies further in `direction`. */
  #clamp(end: number, direction: number): void {
    const bits = this.type.bitsOf(end);
    const index = this.index(bits);
    const beyond = direction * (this.type.valueOf(this.value(index)) - end) > 0;
    if (beyond) this.clampedCells.push({ index, bits });
  }

  #segmentOf(magnitude: bigint): Segment {
    return this.segments.findLast(({ start }) => start <= magnitude)!;
  }

  #holeAt(index: bigint): Hole | undefined {
    const kind = index - this.holeIndex;
    return kind >= 0n && kind < HOLE_KINDS ? this.holes[Number(kind)] : undefined;
  }

  #isFill(bits: bigint): boolean {
    return this.#fill !== undefined && ((bits ^ this.#fill) & this.fillMask) === 0n;
  }

  /** Even cells share one zero. Other grids keep −0 apart, at index −1. */
  #signedCell(bits: bigint): bigint {
    if (bits < this.type.sign) return this.#cell(bits);
    const cell = this.#cell(bits - this.type.sign);
    return this.step > 0n ? -cell : ~cell;
  }

  #cell(magnitude: bigint): bigint {
    if (magnitude < this.evenEnd) return (this.#toUnits(magnitude) + this.step / 2n) / this.step;
    const { start, index, width } = this.#segmentOf(magnitude);
    return index + (magnitude - start) / width;
  }

  #centre(cell: bigint): bigint {
    const at = this.segments.findLastIndex(({ index }) => index <= cell);
    if (at < 0) return least(this.#fromUnits(cell * this.step), this.evenEnd - 1n);
    const { start, index, width } = this.segments[at];
    const end = this.segments[at + 1]?.start ?? this.type.sign;
    return least(start + (cell - index) * width + width / 2n, end - 1n);
  }

  /** A magnitude in whole units, rounded down. */
  #toUnits(magnitude: bigint): bigint {
    return countSubnormals(this.type, magnitude) >> this.unitShift;
  }

  /** The pattern of a whole number of units. It is exact below `evenEnd`. */
  #fromUnits(units: bigint): bigint {
    const subnormals = units << this.unitShift;
    const binade = BigInt(Math.max(bitLength(subnormals) - this.type.mantissaBits - 1, 0));
    return binade * this.type.smallestNormal + (subnormals >> binade);
  }

  /** A length in the type's smallest subnormals, rounded down. */
  #inSubnormals(length: number): bigint {
    const smallest = F64.bitsOf(this.type.valueOf(1n));
    return countSubnormals(F64, F64.bitsOf(length)) / countSubnormals(F64, smallest);
  }

  /** Each binade beyond the even cells has floats twice as far apart, so half as many to a cell. */
  #cutAbsolute(): void {
    const { infinity, smallestNormal } = this.type;
    let start = this.evenEnd;
    for (let reach = this.step / 4n; reach > 0n && start < infinity; reach /= 2n) {
      this.#cut(start, this.#width(reach, start, start + smallestNormal));
      start += smallestNormal;
    }
    this.#cut(start, 1n);
  }

  /**
   * No value lies between zero and `floor`, so that gap takes no indexes. Subnormals stay exact.
   */
  #cutPointwise(fraction: number, floor: bigint): void {
    const { infinity, smallestNormal } = this.type;
    const reach = least(
      BigInt(Math.floor(Math.min(fraction, 1) * Number(smallestNormal))),
      smallestNormal - 1n,
    );
    this.#cut(0n, 1n);
    if (reach === 0n) return;
    const start = floor < smallestNormal ? smallestNormal : floor;
    const width = this.#width(reach, start, infinity);
    const dropped = BigInt(Math.max(bitLength(width) - WIDTH_BITS, 0));
    const index = floor < smallestNormal ? start : 1n;
    this.segments.push({ start, index, width: width >> dropped << dropped });
    this.#cut(infinity, 1n);
  }

  /** `reach` floats on each side of a centre, less the top one in the segment that has the fill. */
  #width(reach: bigint, start: bigint, end: bigint): bigint {
    const fill = this.#fill === undefined ? -1n : this.#fill & (this.type.sign - 1n);
    return 2n * reach + (start <= fill && fill < end ? 0n : 1n);
  }

  #cut(start: bigint, width: bigint): void {
    this.segments.push({ start, width, index: start === 0n ? 0n : this.#cell(start - 1n) + 1n });
  }
}

/** A finite magnitude as a multiple of its type's smallest subnormal. */
function countSubnormals({ smallestNormal }: FloatType, magnitude: bigint): bigint {
  const binade = magnitude < smallestNormal ? 0n : magnitude / smallestNormal - 1n;
  return (magnitude - binade * smallestNormal) << binade;
}

/** How many bits `value` has, up to its highest one. */
export function bitLength(value: bigint): number {
  return value === 0n ? 0 : value.toString(2).length;
}

function least(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}
