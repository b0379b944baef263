// Rounding with error feedback: the method, and what both back ends share of it.
//
// For a row of weights w that rounds to q, the layer's squared output error is eᵀHe, where e = w − q
// and the Hessian H = XᵀX sums over the tokens' inputs X. With H = RᵀR by Cholesky, that is |Re|².
// R is upper triangular, so back substitution can solve Re = 0 from the last column to the first,
// rounding as it goes: each weight takes the level that best makes up for the errors before it. This
// is GPTQ, in the form of Babai's nearest plane, which needs no inverse.
//
// - The columns are sorted by energy, H's diagonal, so that the strongest inputs round first.
// - A column's rounding error then costs its pivot, the square of R's diagonal. So the scales are
//   chosen beforehand with the pivots as importance.
// - A lattice rounds eight columns at once, so these are sorted together. They take the points nearest
//   to their exact solution, each error weighted by its column of R within the octet.
// - If the inputs have drifted from the original model's X₀, the weights first move towards those
//   that turn X into the original outputs. The whole step is H⁻¹·Xᵀ((X₀ − X)w + r₀ − r), where r is
//   the residual stream that the output adds to, if it does.
// - Whatever reads that stream normalizes it first, so an error matters in proportion to the stream's
//   size. Each token is weighted accordingly. Otherwise the few with massive activations, such as
//   attention sinks, would outweigh all the rest.

import { withCode } from "../../base/errors.ts";
import { Lattice } from "../../formats/lattice/lattice.ts";
import type { Traits } from "../../formats/traits.ts";

/** What is summed over tokens, in either back end's kind of matrix. */
export interface Sums<Matrix> {
  readonly cols: number;
  readonly tokens: number;
  /** XᵀX, on and above the diagonal. */
  readonly hessian: Matrix;
  /** (X₀ − X)ᵀX. */
  readonly inputDrift?: Matrix;
  /** Xᵀ(r₀ − r). */
  readonly residualDrift?: Matrix;
}

/** Whether the columns must be sorted in whole octets. Any format can be rounded in that order. */
export function needsOctets({ levels }: Traits): boolean {
  return levels instanceof Lattice;
}

/** The share of the step that corrects drift. The whole step fits the sample too well. Tuned. */
export const DRIFT_SHARE = 0.5;

/** Added to a residual stream's mean square, as in a model's norm, so that no weight is infinite. */
export const NORM_EPSILON = 1e-5;

/**
 * A column's ridge has this share of its own energy. Scaled to a unit diagonal, the damped Hessian
 * then has no smaller eigenvalue, which keeps Cholesky sound in f32 however the energies differ.
 */
export const OWN_RIDGE = 0.001;

/**
 * The share of the live columns' median energy in every ridge. It follows the sampling noise in the
 * Hessian's eigenvalues, so that with few tokens the rounding comes close to the nearest. Tuned.
 */
export function shrinkageFor({ cols, tokens }: Sums<unknown>): number {
  return 0.6 * Math.sqrt(cols / tokens);
}

/** A column with less energy is dead. */
export const LEAST_ENERGY: number = 2 ** -100;
/** More would leave f32 no room for the damping and the feedback. */
export const GREATEST_ENERGY: number = 2 ** 100;

/** The error for a column whose energy is NaN or more than the greatest. */
export function badActivations(col: number): RangeError {
  const cause = `column ${col} of the activations holds a value that is NaN, infinite or too large`;
  return withCode(new RangeError(`Cannot quantize: ${cause}`), "VALUE_OUT_OF_RANGE");
}
