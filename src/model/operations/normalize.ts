// RMS normalization and layer normalization.

import { kernel } from "../../gpu/kernel.ts";
import type { GpuTensor } from "../../tensors/gpu_tensor.ts";
import { countOf } from "../../tensors/shape.ts";
import { dispatchRows, rowsIn, runStep, type Values } from "./step.ts";

/** A norm's parameters. */
export interface Norm {
  /** Whether the mean is subtracted first, as in layer normalization. */
  readonly centred: boolean;
  readonly epsilon: number;
  readonly gain: GpuTensor;
  readonly bias?: GpuTensor;
}

/** Normalizes each run of values that is as long as the gain: a whole row, or one head of it. */
export function normalize(values: Values, { centred, epsilon, gain, bias }: Norm): Promise<Values> {
  const { shape } = values;
  const width = countOf(gain.shape);
  return runStep({
    inputs: { values, gain, bias },
    shape,
    definition({ values, gain, bias }, results) {
      rowsIn(values, width).forEach((row, index) => {
        const mean = centred ? row.reduce((sum, value) => sum + value, 0) / width : 0;
        const squares = row.reduce((sum, value) => sum + (value - mean) ** 2, 0);
        const scale = 1 / Math.sqrt(squares / width + epsilon);
        for (let i = 0; i < width; i++) {
          results[index * width + i] = (row[i] - mean) * scale * gain[i] + (bias?.[i] ?? 0);
        }
      });
    },
    kernels(job, { values, gain, bias }, results) {
      const constants = { THREADS: 64, CENTRED: centred, BIASED: bias !== undefined };
      return dispatchRows(job, kernel("model/normalize", constants), {
        count: countOf(shape) / width,
        byRow: { values, results },
        shared: { gain, bias },
        params: { width, epsilon },
        workgroupsPerRow: 1,
      });
    },
  });
}
