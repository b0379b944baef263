// Measures how far one tensor is from another.

import type { ProgressOptions } from "../../base/progress.ts";
import { runJob } from "../../gpu/run_job.ts";
import { fetchValues } from "../../tensors/download.ts";
import { fillAsStored, typeNameOf } from "../../tensors/fill.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { operandOf } from "../../tensors/operand.ts";
import { type DeviceOptions, placeOf } from "../../tensors/placement.ts";
import { countOf, show } from "../../tensors/shape.ts";
import { float32Of } from "../../tensors/values.ts";
import { type Comparison, comparisonOf } from "./comparison.ts";
import { summarizeOnGpu } from "./summarize_gpu.ts";
import { summarizeOnHost } from "./summarize_host.ts";

/** Options of {@link compare}. */
export interface CompareOptions extends DeviceOptions, ProgressOptions {
  /** Marks missing values in the reference. Default: the reference's own `fillValue`, if any. */
  fillValue?: number;
}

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
  const x = operandOf("compare", reference);
  const y = operandOf("compare", approximation);
  checkShapes(x.shape, y.shape, [reference, approximation].some(ArrayBuffer.isView));
  const count = countOf(x.shape);
  const ownFill = "fillValue" in reference ? reference.fillValue : undefined;
  const fillValue = fillAsStored(x, checkedFill(options.fillValue ?? ownFill ?? NaN));

  // Host tensors need no device, so none is opened for them.
  const resident = x.home !== undefined || y.home !== undefined;
  const device = resident ? options.device : options.device ?? "cpu";
  const { backend } = await placeOf("compare", [x, y], { device });
  const { signal } = options;
  signal?.throwIfAborted();

  const needsF64 = typeNameOf(x) === "f64" || typeNameOf(y) === "f64";
  if (backend !== "cpu" && resident && !needsF64) {
    return await runJob(backend, "compare", options, async (job) => {
      const [xs, ys] = [await float32Of(job, x), await float32Of(job, y)];
      return comparisonOf(await summarizeOnGpu(job, xs, ys, count, fillValue), count);
    });
  }
  const [xs, ys] = await Promise.all([
    fetchValues(reference, x, signal),
    fetchValues(approximation, y, signal),
  ]);
  return comparisonOf(await summarizeOnHost(xs, ys, fillValue, options), count);
}

/** A bare typed array claims no shape, so against one only the number of values must match. */
function checkShapes(x: readonly number[], y: readonly number[], eitherIsBare: boolean): void {
  if (eitherIsBare ? countOf(x) === countOf(y) : show(x) === show(y)) return;
  throw new RangeError(
    `Cannot compare: the reference has shape ${show(x)}, but the approximation ${show(y)}`,
  );
}

function checkedFill(fillValue: unknown): number {
  if (typeof fillValue === "number") return fillValue;
  throw new TypeError(`Cannot compare: fillValue must be a number, not a ${typeof fillValue}`);
}
