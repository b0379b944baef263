// Measures how far one tensor is from another.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import type { ProgressOptions } from "../../base/progress.ts";
import type { Job } from "../../gpu/job.ts";
import { fetchValues } from "../../tensors/download.ts";
import { fillOf, typeNameOf } from "../../tensors/fill.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { operandOf } from "../../tensors/operand.ts";
import { CALL_OPTIONS, type DeviceOptions } from "../../tensors/placement.ts";
import { run } from "../../tensors/run.ts";
import { countOf, show } from "../../tensors/shape.ts";
import { float32Of } from "../../tensors/values.ts";
import { type Comparison, comparisonOf } from "./comparison.ts";
import { summarizeOnGpu } from "./on_gpu.ts";
import { summarizeOnCpu } from "./on_cpu.ts";
import type { Summary } from "./summary.ts";

/** Options of {@link compare}. */
export interface CompareOptions extends DeviceOptions, ProgressOptions {
  /** Marks missing values in the reference. Default: the reference's own `fillValue`, if any. */
  fillValue?: number;
}

const OPTIONS: OptionNames<CompareOptions> = { ...CALL_OPTIONS, fillValue: true };

/**
 * Measures how far `approximation` is from `reference`, skipping the values where the reference is
 * NaN, infinite or the fill value. Resident tensors are compared on their GPU, unless one is f64.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compare } from "@fewbits/fewbits";
 *
 * const stats = await compare(Float32Array.of(1, 2, NaN, 4), Float32Array.of(1, 2.5, 0, 4));
 * assert.deepEqual([stats.maxAbs, stats.maxAbsIndex, stats.masked], [0.5, 1, 1]);
 * assert.equal(stats.sqnr.toFixed(1), "19.2");
 * ```
 */
export async function compare(
  reference: AnyTensor,
  approximation: AnyTensor,
  options: CompareOptions = {},
): Promise<Comparison> {
  checkOptions("compare", options, OPTIONS);
  const x = operandOf("compare", reference);
  const y = operandOf("compare", approximation);
  checkShapes(x.shape, y.shape, [reference, approximation].some(ArrayBuffer.isView));
  const count = countOf(x.shape);
  const fillValue = fillOf("compare", reference, x, options.fillValue) ?? NaN;

  const summarizeF32 = async (job: Job): Promise<Summary> =>
    summarizeOnGpu(job, await float32Of(job, x), await float32Of(job, y), count, fillValue);
  const summary = await run<Summary>({
    action: "compare",
    operands: [x, y],
    options,
    cheaperThanUpload: true,
    async definition(task) {
      const [xs, ys] = await Promise.all([
        fetchValues(reference, x, task.signal),
        fetchValues(approximation, y, task.signal),
      ]);
      return summarizeOnCpu(xs, ys, fillValue, task);
    },
    kernels: typeNameOf(x) === "f64" || typeNameOf(y) === "f64" ? undefined : summarizeF32,
  });
  return comparisonOf(summary, count);
}

/** A bare typed array claims no shape, so against one only the number of values must match. */
function checkShapes(x: readonly number[], y: readonly number[], eitherIsBare: boolean): void {
  if (eitherIsBare ? countOf(x) === countOf(y) : show(x) === show(y)) return;
  throw new RangeError(
    `Cannot compare: the reference has shape ${show(x)}, but the approximation ${show(y)}`,
  );
}
