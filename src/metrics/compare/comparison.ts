// The figures that `compare` reports, and how each follows from a summary.

import type { Spread, Summary } from "./summary.ts";

/**
 * How far an approximation is from its reference. An error is the approximation less the reference.
 * Masked values are left out of every figure but `masked`.
 */
export interface Comparison {
  /** How many values were compared. With none, the maxima are 0 and the averages NaN. */
  count: number;
  /** How many were skipped because the reference is NaN, infinite or the fill value there. */
  masked: number;
  /** How many compared values of the approximation are NaN or infinite: each an infinite error. */
  nonFinite: number;
  /** The least value of the reference. */
  min: number;
  /** The greatest value of the reference. */
  max: number;
  /** The largest absolute error. */
  maxAbs: number;
  /** The row-major index at which `maxAbs` first occurs, or −1 if nothing was compared. */
  maxAbsIndex: number;
  /** The largest |error / reference|, over the values whose reference is not zero. */
  maxRel: number;
  /** The row-major index at which `maxRel` first occurs, or −1 if there is no such value. */
  maxRelIndex: number;
  /** The mean absolute error. */
  meanAbs: number;
  /** The mean error. */
  bias: number;
  /** The root-mean-square error. */
  rmse: number;
  /** `rmse` over the reference's range, `max − min`. */
  nrmse: number;
  /** The reference's power over the error's, in dB. Infinite when there is no error. */
  sqnr: number;
  /** The reference's range over `rmse`, in dB. Infinite when there is no error. */
  psnr: number;
  /** Pearson's correlation coefficient. 1 when there is no error; else NaN if a side is constant. */
  pearson: number;
  /** The cosine of the angle between the two. 1 when there is no error; else NaN if one is zero. */
  cosine: number;
}

type Averages = Pick<
  Comparison,
  "meanAbs" | "bias" | "rmse" | "nrmse" | "sqnr" | "psnr" | "pearson" | "cosine"
>;

const EXACT: Averages = {
  meanAbs: 0,
  bias: 0,
  rmse: 0,
  nrmse: 0,
  sqnr: Infinity,
  psnr: Infinity,
  pearson: 1,
  cosine: 1,
};

const UNBOUNDED: Averages = {
  meanAbs: Infinity,
  bias: NaN,
  rmse: Infinity,
  nrmse: Infinity,
  sqnr: -Infinity,
  psnr: -Infinity,
  pearson: NaN,
  cosine: NaN,
};

/** The figures for `total` pairs, of which `summary` covers those that are not masked. */
export function comparisonOf(summary: Summary, total: number): Comparison {
  const { count, nonFinite, min, max, absolute, relative } = summary;
  return {
    count,
    masked: total - count,
    nonFinite,
    min,
    max,
    maxAbs: Math.max(absolute.value, 0),
    maxAbsIndex: absolute.index,
    maxRel: Math.max(relative.value, 0),
    maxRelIndex: relative.index,
    ...averagesOf(summary),
  };
}

function averagesOf(summary: Summary): Averages {
  const { reference: x, approximation: y, error, correlation, meanAbs, absolute } = summary;
  if (absolute.value === 0) return EXACT;
  if (absolute.value === Infinity) return UNBOUNDED;

  const range = summary.max - summary.min;
  const [rmsX, rmsY, rmse] = [rms(x), rms(y), rms(error)];
  const cosine = (x.mean / rmsX) * (y.mean / rmsY) +
    correlation * (x.deviation / rmsX) * (y.deviation / rmsY);
  return {
    meanAbs,
    bias: error.mean,
    rmse,
    nrmse: rmse / range,
    sqnr: decibels(rmsX, rmse),
    psnr: decibels(range, rmse),
    pearson: refineCosine(correlation, x.deviation, y.deviation, error.deviation),
    cosine: refineCosine(cosine, rmsX, rmsY, rmse),
  };
}

function rms({ mean, deviation }: Spread): number {
  return Math.hypot(mean, deviation);
}

function decibels(signal: number, noise: number): number {
  return 20 * (Math.log10(signal) - Math.log10(noise));
}

/**
 * The cosine between vectors of lengths `a` and `b` whose tips are `gap` apart. Near 1, where only
 * the last digits of `estimate` would differ, the law of cosines gives it far more accurately.
 */
function refineCosine(estimate: number, a: number, b: number, gap: number): number {
  if (a === 0 || b === 0) return NaN;
  const cosine = gap < a / 4 ? 1 - ((gap - a + b) / a) * ((gap + a - b) / b) / 2 : estimate;
  return Math.min(Math.max(cosine, -1), 1);
}
