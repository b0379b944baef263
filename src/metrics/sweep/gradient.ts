// How well an approximation keeps the slopes of a field.

import { lengthOf } from "../../base/arrays.ts";
import { countOf } from "../../tensors/shape.ts";
import type { FloatArray, Tensor } from "../../tensors/types.ts";

/**
 * The root-mean-square error of the differences between valid neighbours along every axis, over the
 * root mean square of those differences. It is 0 where there is no error.
 */
export function gradientError(
  { data, shape, fillValue }: Tensor,
  approximation: FloatArray,
  range: number,
): number {
  const count = lengthOf(data);
  let [slopes, errors] = [0, 0];
  for (const [axis, length] of shape.entries()) {
    const stride = countOf(shape.slice(axis + 1));
    for (let start = 0; start < count; start += length * stride) {
      for (let at = start + stride; at < start + length * stride; at++) {
        const [here, before] = [data[at], data[at - stride]];
        // In units of the range, no square overflows or vanishes.
        const slope = (here - before) / range;
        if (!Number.isFinite(slope) || here === fillValue || before === fillValue) continue;
        slopes += slope ** 2;
        errors += ((approximation[at] - approximation[at - stride]) / range - slope) ** 2;
      }
    }
  }
  return errors === 0 ? 0 : Math.sqrt(errors / slopes);
}
