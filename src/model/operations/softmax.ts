// The terms of a softmax, for the definitions of attention, sampling and scoring.

/** The probability of item i is `masses[i] / total`, where `masses[i]` is exp(score − `top`). */
export interface Exponentials {
  readonly top: number;
  readonly masses: Float64Array;
  readonly total: number;
}

/** Subtracts the greatest score first, so that nothing overflows. */
export function exponentials(scores: ArrayLike<number>): Exponentials {
  const masses = new Float64Array(scores.length);
  let [top, total] = [-Infinity, 0];
  for (let i = 0; i < scores.length; i++) top = Math.max(top, scores[i]);
  for (let i = 0; i < scores.length; i++) total += masses[i] = Math.exp(scores[i] - top);
  return { top, masses, total };
}
