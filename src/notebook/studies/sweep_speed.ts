// The study of how fast each format multiplies.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import { bitsPerWeight, describeFormat } from "../../tensors/describe.ts";
import { formatNames } from "../../formats/table.ts";
import type { Format } from "../../formats/types.ts";
import { measureProduct, measureReadCeiling } from "../../metrics/timing/speed.ts";
import { labelOf } from "../../metrics/sweep/sweep.ts";
import { CALL_OPTIONS } from "../../tensors/placement.ts";
import { type StudyOptions, withProgress } from "../progress.ts";
import { stoppable } from "../stop.ts";
import { type Table, tableOf } from "../table.ts";
import { assertList } from "./lists.ts";

/** Options of {@link sweepSpeed}. */
export interface SweepSpeedOptions extends StudyOptions {
  /** Default: every format that its name describes. */
  formats?: readonly Format[];
  /** The rows and columns of the weights. Default: `[4096, 4096]`. */
  shape?: readonly [rows: number, cols: number];
  /** How long the GPU works before each timing. Default: 3,000, or 0 on a software adapter. */
  warmUpMs?: number;
  /** The least length of each of the five timed passes. Default: 100. */
  passMs?: number;
}

const OPTIONS: OptionNames<SweepSpeedOptions> = {
  ...CALL_OPTIONS,
  formats: true,
  shape: true,
  warmUpMs: true,
  passMs: true,
};

const ACTION = "sweep speed";

/**
 * Times `gemv` on random resident weights in each format. The columns are `format`, `family`,
 * `bitsPerWeight`, `microseconds` of GPU time, `gigabytesPerSecond`, the `ceiling` in that unit
 * and `shareOfCeiling`. It needs a GPU with timestamp queries.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { defaultDevice } from "@fewbits/fewbits";
 * import { sweepSpeed } from "@fewbits/fewbits/notebook";
 *
 * const device = await defaultDevice();
 * if (device !== "cpu" && device.features.has("timestamp-query")) {
 *   const glance = { warmUpMs: 0, passMs: 1 };
 *   const table = await sweepSpeed({ formats: ["q4_0"], shape: [256, 256], ...glance });
 *   assert.deepEqual(table.array("bitsPerWeight"), [4.5]);
 * }
 * ```
 */
export async function sweepSpeed(options: SweepSpeedOptions = {}): Promise<Table> {
  checkOptions(ACTION, options, OPTIONS);
  const { formats = formatNames, shape = [4096, 4096], device, onProgress } = options;
  const { signal } = stoppable(options);
  const schedule = { device, warmUpMs: options.warmUpMs, passMs: options.passMs };
  if (shape.length !== 2 || !shape.every((length) => Number.isInteger(length) && length > 0)) {
    throw new RangeError(`Cannot ${ACTION}: shape must be [rows, cols], not [${shape}]`);
  }
  assertList(ACTION, "formats", formats);
  const [rows, cols] = shape;
  const described = formats.map(describeFormat)
    .map(({ format, family }) => ({ format, family, bits: bitsPerWeight({ format, shape }) }))
    .sort((a, b) => a.bits - b.bits);
  signal?.throwIfAborted();

  return await withProgress("Timing gemv", async (report) => {
    const ceiling = await measureReadCeiling(schedule);
    const records: object[] = [];
    for (const { format, family, bits } of described) {
      signal?.throwIfAborted();
      const { seconds, bytes } = await measureProduct({ format, rows, cols }, schedule);
      records.push({
        format: labelOf(format),
        family,
        bitsPerWeight: bits,
        microseconds: 1e6 * seconds,
        gigabytesPerSecond: bytes / seconds / 1e9,
        ceiling: ceiling / 1e9,
        shareOfCeiling: bytes / seconds / ceiling,
      });
      report({ done: records.length, total: described.length });
    }
    return tableOf(records);
  }, { device, onProgress });
}
