// The speed at which RoPE turns each pair of a head, and Llama 3's way of slowing some.

import type { Entry } from "../io/types.ts";
import type { Hyperparameters } from "./architecture.ts";

/** The tensor that holds a divisor for the frequency of each pair. */
export const ROPE_DIVISORS = "rope_freqs.weight";

/** Llama 3's scaling, as its config gives it. */
export interface Llama3Scaling {
  factor: number;
  /** A pair that turns fewer times than this in the original context is slowed by all of `factor`. */
  lowTurns: number;
  /** A pair that turns more times than this is left alone. */
  highTurns: number;
  originalContext: number;
}

/** For each pair of a head, the radians that it turns by from one position to the next. */
export async function ropeFrequencies(
  model: { hyperparameters: Hyperparameters; tensors: ReadonlyMap<string, Entry> },
): Promise<Float64Array> {
  const divisors = (await model.tensors.get(ROPE_DIVISORS)?.read())?.data;
  return unscaledFrequencies(model.hyperparameters).map((frequency, pair) =>
    frequency / model.hyperparameters.ropeScale / (divisors?.[pair] ?? 1)
  );
}

/** The values of {@link ROPE_DIVISORS} that stand for Llama 3's scaling. */
export function llama3Divisors(
  sizes: Hyperparameters,
  { factor, lowTurns, highTurns, originalContext }: Llama3Scaling,
): Float32Array {
  return Float32Array.from(unscaledFrequencies(sizes), (frequency) => {
    const turns = originalContext * frequency / (2 * Math.PI);
    if (turns >= highTurns) return 1;
    if (turns <= lowTurns) return factor;
    const kept = (turns - lowTurns) / (highTurns - lowTurns);
    return 1 / (kept + (1 - kept) / factor);
  });
}

function unscaledFrequencies({ headSize, ropeBase }: Hyperparameters): Float64Array {
  return new Float64Array(headSize / 2).map((_, pair) => ropeBase ** (-2 * pair / headSize));
}
