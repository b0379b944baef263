// Compresses a field under an error bound.

import type { OptionNames } from "../base/options.ts";
import type { ProgressOptions, Task } from "../base/progress.ts";
import type { AnyTensor } from "../tensors/gpu_tensor.ts";
import { CALL_OPTIONS, type DeviceOptions } from "../tensors/placement.ts";
import { run } from "../tensors/run.ts";
import type { FieldValues, PassMeter } from "./backend.ts";
import {
  type Asked,
  BOUND_KINDS,
  BOUND_OPTIONS,
  type BoundOptions,
  clampedGridFor,
  gridFor,
} from "./bound.ts";
import { CpuValues } from "./cpu/values.ts";
import { Encoder, type StreamBytes } from "./encoder.ts";
import { GpuValues } from "./gpu/values.ts";
import { type CompressMode, MODE_NAMES, MOST_AXES } from "./header.ts";
import { type BoundedInput, checkedInput } from "./input.ts";
import { MODES } from "./modes.ts";
import { withCommonNan } from "./nan_payload.ts";
import { checkRatio, streamAtRatio, USUAL_TRIALS } from "./target_ratio.ts";

/** Options of {@link compress}. */
export interface CompressOptions extends BoundOptions, DeviceOptions, ProgressOptions {
  /** Default: `"small"`. */
  mode?: CompressMode;
  /**
   * In place of a bound: the least ratio of the field's bytes to the stream's. The tightest `abs`
   * that meets it is found, and `inspect` reports that.
   */
  ratio?: number;
}

const OPTIONS: OptionNames<CompressOptions> = {
  ...BOUND_OPTIONS,
  ...CALL_OPTIONS,
  mode: true,
  ratio: true,
};

/**
 * Compresses a field so that every finite value comes back within the bound, and NaN, the
 * infinities and `fillValue` come back exactly. Every back end writes the same bytes.
 *
 * In the modes "small" and "fast", under the same `abs` or `pointwiseRel`, values that came from
 * `decompress` come back unchanged. Under `rel` and `psnr` they can move again, since the bound
 * follows the range.
 *
 * In the modes "smooth" and "best", no value leaves the field's range, and zeros stay zero if zero
 * is the least value. Each trip through them can move values again, so they do not suit data that is
 * rewritten.
 *
 * A float array keeps its type. A bf16 or quantized tensor is compressed as its f32 values.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compress, decompress } from "@fewbits/fewbits";
 *
 * const data = Float32Array.from({ length: 10_000 }, (_, i) => Math.sin(i / 100));
 * const bytes = await compress({ data, shape: [100, 100] }, { abs: 1e-3 });
 * assert(bytes.length < data.byteLength / 10);
 *
 * const back = await decompress(bytes);
 * assert(data.every((value, i) => Math.abs(value - back.data[i]) <= 1e-3));
 * ```
 */
export async function compress(
  tensor: AnyTensor,
  options: CompressOptions,
): Promise<Uint8Array<ArrayBuffer>> {
  const action = "compress";
  const input = checkedInput(action, tensor, withBound(options), OPTIONS);
  const { ratio } = options;
  const mode = checkedMode(options.mode ?? "small");
  if (input.shape.length > MOST_AXES) {
    throw new RangeError(
      `Cannot compress: the field has ${input.shape.length} axes, past the limit of ${MOST_AXES}`,
    );
  }
  const passes = MODES[mode].passes * (ratio === undefined ? 1 : USUAL_TRIALS);

  async function work(values: FieldValues, task: Task): Promise<StreamBytes> {
    // Progress counts the values of each pass that was foreseen, and one more for the end.
    const total = passes * input.count + 1;
    let done = 0;
    const advance: PassMeter = (fraction) =>
      task.checkpoint(done = Math.min(done + Math.floor(fraction * input.count), total - 1), total);
    const under = (asked: Asked): Promise<StreamBytes> =>
      toStream({ ...input, asked }, mode, values, advance);
    const bytes = ratio === undefined
      ? await under(input.asked)
      : await streamAtRatio(ratio, input, await values.range(input.fillValue), (value) =>
        under({ kind: "abs", value }));
    await task.checkpoint(total, total);
    return bytes;
  }

  return await run({
    action,
    operands: [input.operand],
    options,
    workload: input.count,
    definition: (task) => work(new CpuValues(input), task),
    kernels: async (job) => work(await GpuValues.open(job, input, passes), job),
  });
}

/** A target ratio stands for an absolute bound, whose search starts at 0. */
function withBound(options: CompressOptions): CompressOptions {
  if (options?.ratio === undefined) return options;
  checkRatio(options.ratio);
  const other = BOUND_KINDS.find((kind) => options[kind] !== undefined);
  if (other) throw new TypeError(`Cannot compress: ratio and ${other} were given. Give only one`);
  return { ...options, abs: 0 };
}

function checkedMode(mode: CompressMode): CompressMode {
  if (MODE_NAMES.includes(mode)) return mode;
  const names = MODE_NAMES.map((name) => `"${name}"`).join(", ");
  throw new RangeError(
    `Cannot compress: mode must be one of ${names}, not ${JSON.stringify(mode)}`,
  );
}

async function toStream(
  input: BoundedInput,
  mode: CompressMode,
  values: FieldValues,
  advance: PassMeter,
): Promise<StreamBytes> {
  const { keepsRange, encode } = MODES[mode];
  const plain = await (keepsRange ? clampedGridFor : gridFor)(input, values);
  const grid = await withCommonNan(plain, values, input.count);
  return await encode(new Encoder(input, mode, values, grid, advance));
}
