// What `fitCodebook` and `estimateQuantiles` share: their options, their checks, and the promise
// that the result is a valid codebook whatever the data.

import { traitsOf } from "../../formats/table.ts";
import { lengthOf } from "../../base/arrays.ts";
import { checkpoint, type ProgressOptions } from "../../base/progress.ts";
import { fetchValues } from "../../tensors/download.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { operandOf } from "../../tensors/operand.ts";
import { type DeviceOptions, placeOf } from "../../tensors/placement.ts";
import { positionOf, show } from "../../tensors/shape.ts";
import type { FloatArray } from "../../tensors/types.ts";
import { type Distribution, distributionOf, type Weighing } from "./distribution.ts";

/** Options of `fitCodebook` and `estimateQuantiles`. */
export interface CodebookOptions extends DeviceOptions, ProgressOptions {
  /** The most values that the table may have, from 2 to 256. Default 256, which takes 8 bits. */
  levels?: number;
  /** Make the table for a codebook with this `blockSize`. Default: for one with no scales. */
  blockSize?: number;
}

/** One way to choose a table. */
export interface Method extends Pick<Weighing, "weightOf"> {
  /** What error messages say could not be done. */
  action: string;
  /** Chooses ascending levels for a distribution that has more distinct values than `levels`. */
  choose(distribution: Distribution, levels: number): number[];
}

/** From 2 to `levels` distinct f32 values in ascending order, chosen by `method`. */
export async function makeTable(
  { action, weightOf, choose }: Method,
  tensor: AnyTensor,
  options: CodebookOptions,
): Promise<number[]> {
  const { levels = 256, blockSize } = options;
  if (!Number.isInteger(levels) || levels < 2 || levels > 256) {
    throw new RangeError(
      `Cannot ${action}: levels must be a whole number from 2 to 256, not ${levels}`,
    );
  }
  traitsOf(action, { name: "codebook", values: [0, 1], blockSize }); // Checks the block size.

  const data = await finiteValues(action, tensor, options);
  await checkpoint(options, 1, 3);
  const distribution = distributionOf(data, { blockSize, weightOf });
  await checkpoint(options, 2, 3);
  const { values } = distribution;
  const chosen = values.length > levels ? choose(distribution, levels) : [...values];
  await checkpoint(options, 3, 3);

  // Data that leaves only one level still needs a second to make a codebook.
  const table = new Set(chosen.map(Math.fround));
  for (const spare of [0, 1]) if (table.size < 2) table.add(spare);
  return [...table].sort((a, b) => a - b);
}

async function finiteValues(
  action: string,
  tensor: AnyTensor,
  { device, signal }: CodebookOptions,
): Promise<FloatArray> {
  const operand = operandOf(action, tensor);
  if (device !== undefined) await placeOf(action, [operand], { device });
  const data = await fetchValues(tensor, operand, signal);
  if (lengthOf(data) === 0) throw new RangeError(`Cannot ${action}: the tensor is empty`);
  for (let i = 0, end = lengthOf(data); i < end; i++) {
    if (Number.isFinite(Math.fround(data[i]))) continue;
    const position = show(positionOf(operand.shape, i));
    throw new RangeError(`Cannot ${action}: the value ${data[i]} at ${position} is no finite f32`);
  }
  return data;
}
