// The error of a quantized matrix when some of its columns matter more than others.

import { lengthOf } from "../../base/arrays.ts";
import { fetchValues } from "../../tensors/download.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { operandOf } from "../../tensors/operand.ts";
import type { FloatArray } from "../../tensors/types.ts";

/**
 * Gives the SQNR of any approximation of `reference` in dB, with each square weighted by its
 * column's `importance`. Where that is the mean square of the layer's input, as in an imatrix, this
 * is the SQNR of the layer's output if its inputs are uncorrelated.
 */
export async function weightedSqnrAgainst(
  reference: AnyTensor,
  importance: AnyTensor,
  signal?: AbortSignal,
): Promise<(approximation: AnyTensor) => Promise<number>> {
  const valuesOf = (tensor: AnyTensor): Promise<FloatArray> =>
    fetchValues(tensor, operandOf("sweep", tensor), signal);
  const [exact, given] = [await valuesOf(reference), Float64Array.from(await valuesOf(importance))];
  // As for quantize, all zeros mean that no column matters more than another.
  const weights = given.some((weight) => weight > 0) ? given : given.fill(1);

  return async (approximation) => {
    const values = await valuesOf(approximation);
    let [power, noise] = [0, 0];
    for (let start = 0, end = lengthOf(exact); start < end; start += weights.length) {
      for (let col = 0; col < weights.length; col++) {
        power += weights[col] * exact[start + col] ** 2;
        noise += weights[col] * (values[start + col] - exact[start + col]) ** 2;
      }
    }
    return noise === 0 ? Infinity : 10 * Math.log10(power / noise);
  };
}
