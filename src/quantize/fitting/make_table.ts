// What `fitCodebook` and `estimateQuantiles` share: their options, their checks, and the promise
// that the result is a valid codebook whatever the data.

import { traitsOf } from "../../formats/table.ts";
import { lengthOf } from "../../base/arrays.ts";
import { withCode } from "../../base/errors.ts";
import { checkOptions, type OptionNames } from "../../base/options.ts";
import type { ProgressOptions } from "../../base/progress.ts";
import { fetchValues } from "../../tensors/download.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { operandOf } from "../../tensors/operand.ts";
import { CALL_OPTIONS, type DeviceOptions } from "../../tensors/placement.ts";
import { run } from "../../tensors/run.ts";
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

const OPTIONS: OptionNames<CodebookOptions> = { ...CALL_OPTIONS, levels: true, blockSize: true };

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
  checkOptions(action, options, OPTIONS);
  const { levels = 256, blockSize } = options;
  if (!Number.isInteger(levels) || levels < 2 || levels > 256) {
    throw new RangeError(
      `Cannot ${action}: levels must be a whole number from 2 to 256, not ${levels}`,
    );
  }
  traitsOf(action, { name: "codebook", values: [0, 1], blockSize }); // Checks the block size.

  const operand = operandOf(action, tensor);
  return await run({
    action,
    operands: [operand],
    options,
    async definition(task) {
      const data = await fetchValues(tensor, operand, task.signal);
      checkValues(action, data, operand.shape);
      await task.checkpoint(1, 3);
      const distribution = distributionOf(data, { blockSize, weightOf });
      await task.checkpoint(2, 3);
      const { values } = distribution;
      const chosen = values.length > levels ? choose(distribution, levels) : [...values];
      await task.checkpoint(3, 3);
      return asCodebook(chosen);
    },
  });
}

function asCodebook(levels: number[]): number[] {
  const table = new Set(levels.map(Math.fround));
  // Data that leaves only one level still needs a second to make a codebook.
  for (const spare of [0, 1]) if (table.size < 2) table.add(spare);
  return [...table].sort((a, b) => a - b);
}

function checkValues(action: string, data: FloatArray, shape: readonly number[]): void {
  if (lengthOf(data) === 0) throw new RangeError(`Cannot ${action}: the tensor is empty`);
  for (let i = 0, end = lengthOf(data); i < end; i++) {
    if (Number.isFinite(Math.fround(data[i]))) continue;
    const cause = `the value ${data[i]} at ${show(positionOf(shape, i))} is no finite f32`;
    throw withCode(new RangeError(`Cannot ${action}: ${cause}`), "VALUE_OUT_OF_RANGE");
  }
}
