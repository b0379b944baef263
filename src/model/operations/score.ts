// Compares two models' predictions, token by token.

import { kernel } from "../../gpu/kernel.ts";
import { exponentials } from "./softmax.ts";
import { dispatchRows, rowsIn, runStep, type Values } from "./step.ts";

/**
 * The columns of {@link score}'s result: the KL divergence from the reference, each model's
 * negative log-likelihood of the token that follows, and 1 if both favour the same token.
 */
export const SCORES = ["divergence", "referenceSurprise", "surprise", "agreement"] as const;

const SCORE = kernel("model/score", { THREADS: 256 });

/** The {@link SCORES} of each row of logits. `successors` are the tokens that really follow. */
export function score(
  reference: Values,
  logits: Values,
  successors: Float32Array,
): Promise<Values> {
  const [rows, width] = logits.shape;
  return runStep({
    inputs: { reference, logits, successors },
    shape: [rows, SCORES.length],
    definition({ reference, logits, successors }, results) {
      const others = rowsIn(logits, width);
      rowsIn(reference, width).forEach((scores, row) => {
        results.set(scoreRow(scores, others[row], successors[row]), row * SCORES.length);
      });
    },
    kernels: (job, inputs, results) =>
      dispatchRows(job, SCORE, {
        count: rows,
        byRow: { ...inputs, results },
        params: { width },
        workgroupsPerRow: 1,
      }),
  });
}

function scoreRow(reference: Float32Array, logits: Float32Array, successor: number): number[] {
  const [p, q] = [exponentials(reference), exponentials(logits)];
  const [pShift, qShift] = [p, q].map(({ top, total }) => top + Math.log(total));
  let [divergence, agreement] = [0, 0];
  for (let token = 0; token < logits.length; token++) {
    const logRatio = reference[token] - pShift - (logits[token] - qShift);
    divergence += p.masses[token] / p.total * logRatio;
    if (reference[token] === p.top && logits[token] === q.top) agreement = 1;
  }
  return [divergence, pShift - reference[successor], qShift - logits[successor], agreement];
}
