// Copies of some of a tensor's rows, or of some of its columns.

import { kernel } from "../../gpu/kernel.ts";
import { slice, type Span } from "../../gpu/memory.ts";
import { dispatchEachValue, rowsIn, runStep, type Values } from "./step.ts";

const COLUMNS = kernel("model/each_value#columns");

/** `count` rows from `first` on, counting through all the leading axes. */
export function takeRows(values: Values, first: number, count: number): Promise<Values> {
  const width = values.shape.at(-1)!;
  return runStep({
    inputs: { values },
    shape: [count, width],
    definition({ values }, results) {
      results.set(values.subarray(first * width, (first + count) * width));
    },
    kernels: (job, { values }, results) =>
      job.copy(slice(values as Span, 4 * first * width, results.size), results),
  });
}

/** `count` values of each row, from `first` on. */
export function takeColumns(values: Values, first: number, count: number): Promise<Values> {
  const stride = values.shape.at(-1)!;
  const shape = values.shape.with(-1, count);
  return runStep({
    inputs: { values },
    shape,
    definition({ values }, results) {
      rowsIn(values, stride).forEach((row, i) => {
        results.set(row.subarray(first, first + count), i * count);
      });
    },
    kernels: (job, { values }, results) =>
      dispatchEachValue(job, COLUMNS, shape, {
        byRow: { values, results },
        params: { firstColumn: first, stride },
      }),
  });
}
