// The sums of squares of which an imatrix is made.

import { kernel } from "../../gpu/kernel.ts";
import { dispatchEachValue, rowsIn, runStep, type Values } from "./step.ts";

const SQUARES = kernel("model/each_value#squares");

/** For `[sequences, length, width]` values, the sum of each column's squares in each sequence. */
export function sumSquares(values: Values): Promise<Values> {
  const [sequences, length, width] = values.shape;
  const shape = [sequences, width];
  return runStep({
    inputs: { values },
    shape,
    definition({ values }, results) {
      rowsIn(values, width).forEach((row, token) => {
        const start = Math.floor(token / length) * width;
        row.forEach((value, col) => results[start + col] += value * value);
      });
    },
    kernels: (job, { values }, results) =>
      dispatchEachValue(job, SQUARES, shape, { byRow: { values, results }, params: { length } }),
  });
}
