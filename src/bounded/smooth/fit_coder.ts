// Fits the wavelet coder to a sample of a field: the roles of its axes, its step and its lanes.
// Both back ends fit here, on the host.

import { ceilDiv } from "../../base/integers.ts";
import { countOf } from "../../tensors/shape.ts";
import type { FloatArray } from "../../tensors/types.ts";
import type { FieldValues } from "../backend.ts";
import { Grid } from "../grid.ts";
import { toLimbs } from "../limbs.ts";
import { chooseBoxes, chooseCut, type Cut } from "./boxes.ts";
import { SmoothCoder } from "./coder.ts";
import { countMagnitudes, MAGNITUDE_BINS } from "./on_cpu.ts";
import {
  FINER,
  GROUP,
  groupsOf,
  type Limits,
  limitsOf,
  MOST_LANES,
  mostValuesWithin,
  roundingOf,
} from "./settings.ts";
import { type Quad, type Role, splitsOf, unfolded } from "./wavelet.ts";

/** A wavelet coder with its grid, and what it was fitted to. */
export interface SmoothFit {
  grid: Grid;
  coder: SmoothCoder;
  /** The sample's boxes, stacked, and the same coder with each box as a chunk. */
  sample: { data: FloatArray; coder: SmoothCoder };
}

/** The roles that are tried. They suit a volume, a series of maps, and unrelated layers. */
const CANDIDATES: readonly (readonly Role[])[] = [
  ["joint", "joint", "joint", "joint"],
  ["alone", "alone", "joint", "joint"],
  ["alone", "alone", "alone", "alone"],
  ["untouched", "untouched", "joint", "joint"],
  ["alone", "alone", "alone", "untouched"],
];

/** A last axis shorter than this may well hold the components of a vector. */
const FEW_COMPONENTS = 16;

/**
 * Tuned: the best step, in bounds, is `LEAST_STEP` where `DENSE` or more of the coefficients
 * survive it, and grows with the power `GROWTH` of their rarity.
 */
const [LEAST_STEP, LARGEST_STEP, DENSE, GROWTH] = [1.9, 8, 0.25, 0.23];

/**
 * Tuned: a chunk has so many values, or more where that leaves fewer than so many coefficients
 * that survive the step. In a short code, the faces of a chunk would take most of the bytes.
 */
const [CHUNK_VALUES, CHUNK_COEFFICIENTS] = [2 ** 18, 2 ** 14];

/** From this many values on, a field has enough work for a GPU if its lanes are short. */
const LARGE_FIELD = 2 ** 24;

/** The coder for a field, unless its bound is too fine or pointwise. `usual` must have a range. */
export async function fitSmoothCoder(
  shape: readonly number[],
  values: FieldValues,
  usual: Grid,
): Promise<SmoothFit | undefined> {
  const finest = finestGrid(usual);
  if (!finest) return undefined;
  const { grid, limits } = finest;
  const { positions, ...boxes } = chooseBoxes(chooseCut(shape, CHUNK_VALUES));
  const data = await values.pick(positions);
  const { roles, step, density } = chooseTransform(toLimbs(grid, data)[0], boxes, limits);
  const wanted = Math.max(CHUNK_COEFFICIENTS / density, CHUNK_VALUES);
  const cut = chooseCut(shape, Math.min(wanted, mostValuesWithin(limits)));
  const lanes = chooseLanes(cut, density);
  return {
    grid,
    coder: new SmoothCoder({ ...cut, roles, step, lanes }, limits),
    sample: { data, coder: new SmoothCoder({ ...boxes, roles, step, lanes: 1 }, limits) },
  };
}

function finestGrid({ spec }: Grid): { grid: Grid; limits: Limits } | undefined {
  for (let finer: number = FINER[1]; finer >= FINER[0]; finer--) {
    const grid = new Grid({ ...spec, finer });
    const limits = limitsOf(grid);
    if (limits) return { grid, limits };
  }
}

/** The roles that leave the fewest bits, their step, and the share of coefficients that it keeps. */
function chooseTransform(
  indexes: Int32Array,
  { chunking: { chunk }, inner }: Cut,
  limits: Limits,
): { roles: readonly Role[]; step: number; density: number } {
  const box = unfolded(chunk, inner);
  const volume = countOf(box);
  const trials = distinctRoles(box).map((roles) => {
    const [magnitudes, splits] = [new Magnitudes(), splitsOf(box, roles)];
    for (let at = 0; at < indexes.length; at += volume) {
      magnitudes.add(countMagnitudes(indexes.subarray(at, at + volume), box, splits, limits));
    }
    return { roles, magnitudes };
  });
  const bound = limits.tolerance + 0.5;
  const common = Math.min(...trials.map(({ magnitudes }) => chooseStep(magnitudes, bound)));
  const bits = trials.map(({ magnitudes }) => magnitudes.bits(common));
  const { roles, magnitudes } = trials[bits.indexOf(Math.min(...bits))];
  const step = chooseStep(magnitudes, bound);
  return { roles, step, density: magnitudes.density(step) };
}

/** The candidates that differ on `box`. A single joint axis is as good as alone. */
function distinctRoles(box: Quad): (readonly Role[])[] {
  const tried = CANDIDATES.filter((roles) => roles[3] !== "untouched" || box[3] < FEW_COMPONENTS);
  const byEffect = Map.groupBy(tried, (roles) => {
    const used = roles.filter((_, axis) => box[axis] > 1);
    const single = used.indexOf("joint") === used.lastIndexOf("joint");
    return single ? used.join().replace("joint", "alone") : used.join();
  });
  return [...byEffect.values()].map(([first]) => first);
}

/** A long step saves coefficients and costs corrections, which are few where the field is calm. */
function chooseStep(magnitudes: Magnitudes, bound: number): number {
  for (let bounds = LEAST_STEP;; bounds *= 1.05) {
    const step = Math.round(bounds * bound);
    const best = LEAST_STEP * (DENSE / magnitudes.density(step)) ** GROWTH;
    if (bounds >= Math.min(best, LARGEST_STEP)) return step;
  }
}

/**
 * Each lane learns its odds afresh, which costs the most where a chunk's code is short. But a GPU
 * takes as long as one lane does, so a large field has many short ones.
 */
function chooseLanes({ chunking: { view, chunk } }: Cut, density: number): number {
  const [long, short] = density < 0.01 ? [18, 15] : density < 0.1 ? [17, 13] : [16, 12];
  const laneValues = 2 ** (countOf(view) < LARGE_FIELD ? long : short);
  return Math.min(ceilDiv(GROUP * groupsOf(chunk), laneValues), MOST_LANES);
}

/** A histogram of the magnitudes of coefficients, in eighths of an octave. */
class Magnitudes {
  readonly #counts = new Float64Array(MAGNITUDE_BINS);
  #total = 0;

  add(counts: Uint32Array): void {
    counts.forEach((count, bin) => {
      this.#counts[bin] += count;
      this.#total += count;
    });
  }

  /** The share of coefficients that `step` does not round to zero. */
  density(step: number): number {
    return this.#mean((magnitude) => Number(magnitude + roundingOf(step) >= step));
  }

  /** A measure of what a coefficient costs under `step`, good only for comparing transforms. */
  bits(step: number): number {
    return this.#mean((magnitude) => Math.log2(1 + (magnitude / step) ** 2 * 4));
  }

  #mean(of: (magnitude: number) => number): number {
    const middle = (bin: number): number => 2 ** (bin >> 3) * (1 + (bin % 8 + 0.5) / 8);
    return this.#counts.reduce((sum, n, bin) => n ? sum + n * of(middle(bin)) : sum, 0) /
      this.#total;
  }
}
