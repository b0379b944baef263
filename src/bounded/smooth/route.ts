// A GPU cannot split in place, so a transform passes its corner to and fro between two arrays.
// This plans where each split goes, and the copies that gather the result in one of them.

import type { Quad, Split } from "./wavelet.ts";

/** Copies a corner, apart from a smaller one in it. */
export interface Copy {
  halvings: Quad;
  except?: Quad;
}

/** It starts in array 0 and ends in array `end`. Taken backwards, it undoes the transform. */
export interface Route {
  /** Each reads array `from`, and writes the other. */
  steps: ((Split | Copy) & { from: number })[];
  end: number;
}

/** The route for splits in which each corner is the whole chunk, or lies in the one before. */
export function routeOf(splits: readonly Split[]): Route {
  const isWhole = (halvings: Quad): boolean => halvings.every((count) => count === 0);
  const steps: Route["steps"] = [];
  // The array that holds the corner, and the one that holds all the rest.
  let [corner, rest] = [0, 0];
  for (const [i, split] of splits.entries()) {
    const { halvings } = split;
    steps.push({ ...split, from: corner });
    corner = 1 - corner;
    if (isWhole(halvings)) rest = corner;
    if (corner === rest) continue;

    const next = splits[i + 1]?.halvings;
    if (!next || isWhole(next)) {
      steps.push({ halvings, from: corner });
      corner = rest;
    } else if (next.some((count, axis) => count > halvings[axis])) {
      steps.push({ halvings, except: next, from: corner });
    }
  }
  return { steps, end: rest };
}
