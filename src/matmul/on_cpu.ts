// Multiplies in plain TypeScript, summing in f64. This is the definition of `gemv` and `gemm`.

import { decodeStretch, type Stretch, stretches } from "../formats/decode.ts";
import { runs } from "../base/integers.ts";
import type { Task } from "../base/progress.ts";
import { blameFor, requireFinite } from "../quantize/faults.ts";
import type { Operand } from "../tensors/operand.ts";
import { matrixOf } from "../tensors/shape.ts";
import { hostFloat32 } from "../tensors/values.ts";

/** The checked operands of a product. */
export interface Factors {
  readonly action: string;
  readonly weights: Operand;
  readonly activations: Operand;
  readonly samples: number;
  readonly alpha: number;
  readonly bias?: Operand;
}

/** Four rows go through the samples together: their sums share loads, and do not wait on each other. */
const ROWS_AT_ONCE = 4;

/** `alpha·activations·weightsᵀ + bias`, a sample a row. */
export async function multiplyOnCpu(
  { action, weights, activations, samples, alpha, bias }: Factors,
  task: Task,
): Promise<Float32Array<ArrayBuffer>> {
  const { rows, cols } = matrixOf(weights.shape);
  const valuesOf = stretchReader(action, weights);
  const x = hostFloat32(activations);
  const offsets = bias && hostFloat32(bias);
  const results = new Float32Array(samples * rows);
  const inRow = [...stretches({ rows: 1, cols })];
  const w = Array.from({ length: ROWS_AT_ONCE }, () => new Float64Array(inRow[0]?.length ?? 0));
  const sums = new Float64Array(ROWS_AT_ONCE * samples);
  for (const [first, count] of runs(rows, ROWS_AT_ONCE)) {
    sums.fill(0);
    for (const { col, length } of inRow) {
      for (let row = first; row < first + count; row++) {
        w[row - first].set(valuesOf({ row, col, length, start: row * cols + col }));
      }
      addDots(w, length, x.subarray(col), cols, sums);
      await task.checkpoint(first * cols + count * (col + length), rows * cols);
    }
    for (let sample = 0; sample < samples; sample++) {
      for (let row = first; row < first + count; row++) {
        const sum = sums[ROWS_AT_ONCE * sample + row - first];
        results[sample * rows + row] = alpha * sum + (offsets?.[row] ?? 0);
      }
    }
  }
  return results;
}

/** Adds to `sums` each sample's dot products with the first `length` values of the four rows. */
function addDots(
  [w0, w1, w2, w3]: readonly Float64Array[],
  length: number,
  activations: Float32Array,
  stride: number,
  sums: Float64Array,
): void {
  for (let at = 0, start = 0; at < sums.length; at += ROWS_AT_ONCE, start += stride) {
    let dot0 = 0, dot1 = 0, dot2 = 0, dot3 = 0;
    for (let i = 0; i < length; i++) {
      const activation = activations[start + i];
      dot0 += w0[i] * activation;
      dot1 += w1[i] * activation;
      dot2 += w2[i] * activation;
      dot3 += w3[i] * activation;
    }
    sums[at] += dot0;
    sums[at + 1] += dot1;
    sums[at + 2] += dot2;
    sums[at + 3] += dot3;
  }
}

/** Gives the values of any stretch of the weights. Plain floats must be finite. */
function stretchReader(action: string, weights: Operand): (stretch: Stretch) => Float32Array {
  const { body } = weights;
  if (body.kind === "stored") return (stretch) => decodeStretch(body, stretch);
  const values = hostFloat32(weights);
  requireFinite(values, blameFor(action, weights, "f32"));
  return ({ start, length }) => values.subarray(start, start + length);
}
