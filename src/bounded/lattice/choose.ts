// Decides whether a field is coded on a lattice, and on which. The modes "smooth" and "best" ask.

import { F16, type FloatType } from "../../tensors/float_types.ts";
import { Encoder, FEWEST_TO_MODEL, type StreamBytes } from "../encoder.ts";
import { Grid, type GridSpec } from "../grid.ts";
import { latticeStream } from "./encode.ts";
import { findDrifting, findEven, type Found } from "./even.ts";
import { chooseFloating } from "./floating.ts";
import { type EvenLattice, type Lattice, MOST_POINTS, stepOf } from "./lattice.ts";
import { type LatticeFit, LatticePasses } from "./passes.ts";
import { FEWEST_VALUES, ownStep, quantile, type Sample, sampleOf } from "./sample.ts";
import { asUnpacked } from "./unpacking.ts";

/** Tuned: under a bound of more steps than this, cells of whole steps gain next to nothing. */
const MOST_STEPS = 4;
/** The quantile of a sample's magnitudes that stands for its small values. */
const SMALL_VALUES = 0.1;
/** A field up to this size may not repay a lattice, and is quickly coded without one too. */
const SMALL_FIELD = 2 ** 13;

/**
 * The smallest of the `usual` stream and those on a lattice that the bound makes worth trying. So a
 * bound that is finer than the data's own step never costs more than none.
 */
export async function orOnLattice(
  encoder: Encoder,
  usual: () => Promise<StreamBytes>,
): Promise<StreamBytes> {
  const { input, grid: { lossless, spec } } = encoder;
  if (input.count < 2) return await losslessStream(encoder);
  const sample = await sampleOf(input, encoder.values);
  const bound = absoluteBound(spec, sample);
  if (!lossless && bound >= MOST_STEPS * widestStep(sample)) return await usual();

  const { even, step, exactFit } = examine(input.type, sample);
  if (lossless) return await losslessStream(encoder, exactFit());
  // Where the sample is too poor to show the step, that may be as wide as its narrowest gap.
  const mayBeFiner = bound < Math.max(step, sample.gaps[0] ?? Infinity);
  const exact = mayBeFiner ? await losslessStream(encoder, exactFit()) : undefined;
  // Cells narrower than the step each hold one value at most. Only on a field as plain as a ramp,
  // at under a bit a value, can another coder still do better with them.
  const cellsAreTooFine = spec.floor === undefined && 2 * bound < step &&
    liesWhollyOn(sample, even);
  const isPlain = 8 * (exact?.byteLength ?? 0) <= input.count;
  const streams = [exact, cellsAreTooFine && !isPlain ? undefined : await usual()];
  const coarser = even && bound < MOST_STEPS * step && coarserFit(encoder, even);
  if (coarser) streams.push(await latticeStream(encoder, coarser));
  return smallest(streams);
}

/** The bound as a distance. A pointwise one is taken at the small values, where it costs most. */
function absoluteBound({ bound, floor }: GridSpec, { distinct }: Sample): number {
  if (floor === undefined) return bound;
  return bound * (quantile(distinct.map(Math.abs).sort(), SMALL_VALUES) ?? 0);
}

/** No step is wider than most gaps between values, unless the lattice drifts. */
function widestStep({ gaps, differences }: Sample): number {
  return gaps.length === 0 ? Infinity : Math.max(quantile(gaps, 0.9), differences[0] ?? 0);
}

/** Whether all the values of a sample lie on a lattice, and are too many to do so by chance. */
function liesWhollyOn({ distinct }: Sample, even?: Found): boolean {
  return even?.inliers.length === distinct.length && distinct.length >= FEWEST_VALUES;
}

/** What a sample shows of its field. */
interface Findings {
  even?: Found;
  /** The data's own step: under a finer bound, lossless may be the smaller. */
  step: number;
  /** How to code it without loss, if the sample tells. */
  exactFit(): LatticeFit | undefined;
}

function examine(type: FloatType, sample: Sample): Findings {
  const { distinct, gaps, common, complete, outsider } = sample;
  if (distinct.length < 2) return { step: 0, exactFit: () => undefined };
  const even = findEven(sample);
  const evenStep = even ? stepOf(even.lattice) : 0;
  const gap = quantile(gaps, 0.5);
  if (complete && distinct.length <= MOST_POINTS && gap > 1.5 * evenStep) {
    const lattice: Lattice = { kind: "listed", points: [...distinct] };
    return { even, step: gap, exactFit: () => ({ lattice, outsider }) };
  }
  const drifting = findDrifting(sample);
  if (drifting && stepOf(drifting) > 1.5 * evenStep) {
    return { step: stepOf(drifting), exactFit: () => ({ lattice: drifting, outsider }) };
  }
  if (even) {
    const exactFit = (): LatticeFit => ({ lattice: asUnpacked(even, sample.type), outsider });
    return { even, step: evenStep, exactFit };
  }
  const exactFit = (): LatticeFit => ({
    lattice: chooseFloating(type, sample),
    outsider: outsider ?? common,
  });
  return { step: MOST_STEPS * ownStep(sample), exactFit };
}

function smallest(streams: (StreamBytes | undefined)[]): StreamBytes {
  return streams.filter((stream) => stream !== undefined)
    .reduce((a, b) => b.byteLength < a.byteLength ? b : a);
}

function suitsLattice({ input: { type, count } }: Encoder): boolean {
  return type !== F16 && count >= FEWEST_TO_MODEL;
}

async function losslessStream(encoder: Encoder, fit?: LatticeFit): Promise<StreamBytes> {
  const { input, input: { type, count, fillValue }, mode, values, advance } = encoder;
  const onLattice = fit && suitsLattice(encoder) ? await latticeStream(encoder, fit) : undefined;
  if (onLattice && count > SMALL_FIELD && onLattice.byteLength < count * type.bytes) {
    return onLattice;
  }
  const exact = new Encoder(input, mode, values, new Grid({ type, fillValue, bound: 0 }), advance);
  return smallest([onLattice, await exact.small()]);
}

/**
 * Values on a lattice let a cell be wider than twice the bound: with whole numbers and a bound of 1,
 * it holds three. The first cell stands for the least value, so zeros stay zero.
 */
function coarserFit(encoder: Encoder, { lattice, inliers }: Found): LatticeFit | undefined {
  const { spec, spec: { bound, floor, range, type } } = encoder.grid;
  if (!range || floor !== undefined || !suitsLattice(encoder)) return undefined;
  const most = Math.floor(2 * bound / stepOf(lattice)) + 1;
  // Where the bound is a whole number of half steps, rounding may put a cell's ends beyond it.
  for (let points = most; points >= Math.max(most - 1, 2); points--) {
    const offset = range.min * lattice.divisor - (points % 2 ? 0 : lattice.scale / 2);
    const cells: EvenLattice = { ...lattice, scale: points * lattice.scale, offset };
    if (!Number.isFinite(cells.scale + offset)) break;
    const fit = { lattice: cells, lossy: true };
    const indexes = new LatticePasses(fit, spec).indexesOf(new type.array(inliers));
    if (indexes.filter(Number.isFinite).length >= 0.95 * inliers.length) return fit;
  }
}
