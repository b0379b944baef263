// Embedding: the rows of a matrix, in any format, that a tensor of ids names.

import { ceilDiv } from "../../base/integers.ts";
import { decodeStretch, stretches } from "../../formats/decode.ts";
import { tiledWeights } from "../../matmul/weights.ts";
import type { AnyTensor, GpuTensor } from "../../tensors/gpu_tensor.ts";
import { type Operand, operandOf } from "../../tensors/operand.ts";
import { runFloats } from "../../tensors/output.ts";
import { countOf } from "../../tensors/shape.ts";
import { bindPanel, formatKernel } from "../../tensors/tiled.ts";
import { panels } from "../../tensors/tiling.ts";
import { float32Of, hostFloat32 } from "../../tensors/values.ts";
import { ACTION, dispatchRows, type Values } from "./step.ts";

/** A row of `table` for each id. Ids are floats, which are exact for any vocabulary. */
export function lookUp(table: GpuTensor, ids: AnyTensor): Promise<Values> {
  const [matrix, wanted] = [operandOf(ACTION, table), operandOf(ACTION, ids)];
  const [, width] = matrix.shape;
  const count = countOf(wanted.shape);
  return runFloats({
    action: ACTION,
    operands: [matrix, wanted],
    options: { resident: true },
    shape: [...wanted.shape, width],
    definition() {
      const results = new Float32Array(count * width);
      hostFloat32(wanted).forEach((id, i) => copyRow(matrix, id, results.subarray(i * width)));
      return results;
    },
    async kernels(job, results) {
      const tiled = await tiledWeights(job, ACTION, matrix);
      const byRow = { ids: await float32Of(job, wanted), results };
      for (const panel of panels(tiled.tiling, job.gpu.limits.bindingBytes, 0)) {
        const { buffers, params } = bindPanel(tiled, panel);
        await dispatchRows(job, formatKernel(tiled.tiling, "decode", "model/look_up"), {
          count,
          byRow,
          shared: buffers,
          params: { ...params, width, panelRow: panel.row, panelCol: panel.col },
          workgroupsPerRow: ceilDiv(panel.cols, 4) / 256,
        });
      }
    },
  }) as Promise<Values>;
}

function copyRow(matrix: Operand, row: number, into: Float32Array): void {
  const { body, shape: [, cols] } = matrix;
  if (body.kind !== "stored") {
    return into.set(hostFloat32(matrix).subarray(row * cols, (row + 1) * cols));
  }
  for (const stretch of stretches({ rows: 1, cols })) {
    into.set(decodeStretch(body, { ...stretch, row }), stretch.col);
  }
}
