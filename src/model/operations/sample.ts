// Draws tokens from logits, at a temperature of 1.

import { kernel } from "../../gpu/kernel.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { matrixOf } from "../../tensors/shape.ts";
import { exponentials } from "./softmax.ts";
import { dispatchRows, rowsIn, runStep, type Values } from "./step.ts";

const SAMPLE = kernel("model/sample", { THREADS: 256 });

/** For each row, the first token at which the probabilities add up to more than its draw. */
export function sample(logits: Values, draws: AnyTensor): Promise<Values> {
  const { rows, cols: width } = matrixOf(logits.shape);
  return runStep({
    inputs: { logits, draws },
    shape: logits.shape.slice(0, -1),
    definition({ logits, draws }, results) {
      rowsIn(logits, width).forEach((scores, row) => {
        const { masses, total } = exponentials(scores);
        let remaining = draws[row] * total;
        const token = masses.findIndex((mass) => (remaining -= mass) < 0);
        results[row] = token < 0 ? width - 1 : token;
      });
    },
    kernels: (job, inputs, results) =>
      dispatchRows(job, SAMPLE, {
        count: rows,
        byRow: { ...inputs, results },
        params: { width },
        workgroupsPerRow: 1,
      }),
  });
}
