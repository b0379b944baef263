// Multiplies in plain TypeScript, summing in f64. This is the definition of `gemv` and `gemm`.

import { decodeStretch, stretches } from "../formats/decode.ts";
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

/** `alpha·activations·weightsᵀ + bias`, a sample a row. */
export async function multiplyOnCpu(
  { action, weights, activations, samples, alpha, bias }: Factors,
  task: Task,
): Promise<Float32Array<ArrayBuffer>> {
  const { rows, cols } = matrixOf(weights.shape);
  const plain = weights.body.kind === "stored" ? undefined : finiteValues(action, weights);
  const x = hostFloat32(activations);
  const sums = new Float64Array(samples * rows);
  for (const stretch of stretches({ rows, cols })) {
    const { row, col, length, start } = stretch;
    const w = weights.body.kind === "stored"
      ? decodeStretch(weights.body, stretch)
      : plain!.subarray(start, start + length);
    for (let sample = 0; sample < samples; sample++) {
      let sum = 0;
      for (let i = 0; i < length; i++) sum += w[i] * x[sample * cols + col + i];
      sums[sample * rows + row] += sum;
    }
    await task.checkpoint(start + length, rows * cols);
  }
  const offsets = bias && hostFloat32(bias);
  return Float32Array.from(sums, (sum, i) => alpha * sum + (offsets?.[i % rows] ?? 0));
}

function finiteValues(action: string, weights: Operand): Float32Array {
  const values = hostFloat32(weights);
  requireFinite(values, blameFor(action, weights, "f32"));
  return values;
}
