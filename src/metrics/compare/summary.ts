// What `compare` keeps of a run of values, and how two runs combine. It holds means and deviations
// rather than sums of squares, so merging neither cancels, overflows nor underflows.

/** The mean of some values, and their root-mean-square distance from it. */
export interface Spread {
  mean: number;
  deviation: number;
}

/** The largest of some errors, and the flat index of its first occurrence. */
export interface Peak {
  value: number;
  index: number;
}

/** A run of pairs of values. Masked pairs are left out of every member. */
export interface Summary {
  count: number;
  /** How many of the approximation's values are NaN or infinite. */
  nonFinite: number;
  /** The reference's least value. */
  min: number;
  /** The reference's greatest value. */
  max: number;
  absolute: Peak;
  relative: Peak;
  meanAbs: number;
  reference: Spread;
  approximation: Spread;
  /** Of the approximation less the reference. */
  error: Spread;
  /** Pearson's coefficient, or 0 if either side is constant. */
  correlation: number;
}

/** The peak of no errors at all. */
export const NO_PEAK: Peak = { value: -Infinity, index: -1 };

/** The summary of no values at all. */
export const NOTHING: Summary = {
  count: 0,
  nonFinite: 0,
  min: NaN,
  max: NaN,
  absolute: NO_PEAK,
  relative: NO_PEAK,
  meanAbs: NaN,
  reference: { mean: NaN, deviation: NaN },
  approximation: { mean: NaN, deviation: NaN },
  error: { mean: NaN, deviation: NaN },
  correlation: NaN,
};

/** How far a value is from its reference. NaN is infinitely far, so that no bound admits it. */
export function absoluteError(reference: number, value: number): number {
  return Number.isNaN(value) ? Infinity : Math.abs(value - reference);
}

/** The summary of run `a` followed by run `b`. */
export function merge(a: Summary, b: Summary): Summary {
  if (a.count === 0) return b;
  if (b.count === 0) return a;
  const count = a.count + b.count;
  const [shareA, shareB] = [a.count / count, b.count / count];

  // A pooled deviation has three orthogonal terms: within a, within b, and between their means.
  const pool = (key: "reference" | "approximation" | "error") => {
    const step = b[key].mean - a[key].mean;
    const terms = [
      a[key].deviation * Math.sqrt(shareA),
      b[key].deviation * Math.sqrt(shareB),
      step * Math.sqrt(shareA * shareB),
    ];
    const deviation = Math.hypot(...terms);
    const spread = { mean: a[key].mean + shareB * step, deviation };
    return { spread, terms: terms.map((term) => term / deviation || 0) };
  };
  const [x, y, error] = [pool("reference"), pool("approximation"), pool("error")];

  return {
    count,
    nonFinite: a.nonFinite + b.nonFinite,
    min: Math.min(a.min, b.min),
    max: Math.max(a.max, b.max),
    absolute: higher(a.absolute, b.absolute),
    relative: higher(a.relative, b.relative),
    meanAbs: a.meanAbs + shareB * (b.meanAbs - a.meanAbs),
    reference: x.spread,
    approximation: y.spread,
    error: error.spread,
    correlation: x.terms[0] * y.terms[0] * a.correlation + x.terms[1] * y.terms[1] * b.correlation +
      x.terms[2] * y.terms[2],
  };
}

function higher(first: Peak, second: Peak): Peak {
  return second.value > first.value ? second : first;
}

/** Sums over a run of (value − pivot), where values are counted in `unit`s. */
export interface Sums {
  unit: number;
  /** Near the mean, so that the squares do not cancel. */
  pivot: number;
  sum: number;
  squares: number;
}

/** A run's sums, as either back end forms them. */
export interface RunSums {
  reference: Sums;
  approximation: Sums;
  error: Sums;
  /** Of (reference − its pivot)·(approximation − its pivot), each in its own unit. */
  products: number;
  /** Of the errors' magnitudes, in the errors' unit. */
  magnitudes: number;
}

/** The members of a summary that follow from the sums over its `count` values. */
export function momentsOf(
  count: number,
  { reference, approximation, error, products, magnitudes }: RunSums,
): Pick<Summary, "meanAbs" | "reference" | "approximation" | "error" | "correlation"> {
  const deviation = ({ sum, squares }: Sums) =>
    Math.sqrt(Math.max(0, squares - sum * sum / count) / count);
  const spread = (sums: Sums): Spread => ({
    mean: (sums.pivot + sums.sum / count) * sums.unit,
    deviation: deviation(sums) * sums.unit,
  });
  const covariance = (products - reference.sum * approximation.sum / count) / count;
  const deviations = deviation(reference) * deviation(approximation);
  return {
    meanAbs: magnitudes / count * error.unit,
    reference: spread(reference),
    approximation: spread(approximation),
    error: spread(error),
    correlation: deviations > 0 ? covariance / deviations : 0,
  };
}
