// Compresses a field under an error bound.

import { bytesOf } from "../base/arrays.ts";
import { type Bytes, slice } from "../gpu/memory.ts";
import type { ProgressOptions } from "../base/progress.ts";
import { arrayOf } from "../tensors/dense.ts";
import type { AnyTensor } from "../tensors/gpu_tensor.ts";
import { operandOf } from "../tensors/operand.ts";
import type { DeviceOptions } from "../tensors/placement.ts";
import { countOf } from "../tensors/shape.ts";
import type { FloatArray } from "../tensors/types.ts";
import { type Batch, chunksOf, liesInPlace } from "./batches.ts";
import type { BoundOptions } from "./bound.ts";
import { type Codec, type Coding, CpuCodec } from "./codec.ts";
import { fastChunking } from "./fast/on_cpu.ts";
import { type BoundedField, type Field, meter, onHost, withField } from "./field.ts";
import { typeOf } from "./floats.ts";
import { GpuCodec } from "./gpu/codec.ts";
import { pickOnGpu } from "./gpu/values.ts";
import { canBeNanHole, firstHole, Grid } from "./grid.ts";
import type { Chunking } from "./chunking.ts";
import { toLimbs } from "./limbs.ts";
import { fitPredictors } from "./small/fit.ts";
import { CONTEXTS, TOKENS, toRoots } from "./small/model.ts";
import { chooseWalk, type Plan } from "./small/walk.ts";
import { chooseSample, spread } from "./small/sample.ts";
import { MODES, MOST_AXES, StreamWriter } from "./stream.ts";

/** `"small"` gives the fewest bytes; `"fast"` runs at the speed of memory. */
export type CompressMode = "fast" | "small";

/** Options of {@link compress}. */
export interface CompressOptions extends BoundOptions, DeviceOptions, ProgressOptions {
  /** Default: `"small"`. */
  mode?: CompressMode;
}

/** The fewest values that can repay the tables of the "small" coder. */
const FEWEST_TO_MODEL = 64;
/** Enough values to meet any mask that is large enough to matter. */
const NAN_POINTS = 1024;

/**
 * Compresses a field so that every finite value comes back within the bound, and NaN, the
 * infinities and `fillValue` come back exactly. Every back end writes the same bytes.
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
  const mode = options?.mode ?? "small";
  if (!MODES.includes(mode)) {
    throw new RangeError(
      `Cannot compress: mode must be "fast" or "small", not ${JSON.stringify(mode)}`,
    );
  }
  const { length: axes } = operandOf("compress", tensor).shape;
  if (axes > MOST_AXES) {
    throw new RangeError(
      `Cannot compress: the field has ${axes} axes, past the limit of ${MOST_AXES}`,
    );
  }
  const operation = { action: "compress", rereads: mode === "small" };
  return await withField(operation, tensor, options, async (field) => {
    const grid = new Grid({ ...field.grid.spec, nanPayload: await commonNanPayload(field) });
    return await toStream({ ...field, grid }, mode, options);
  });
}

/** The payload that most NaNs have in a sample. R, CUDA and others mask with NaNs of their own. */
async function commonNanPayload(field: BoundedField): Promise<number> {
  const { type, count, grid } = field;
  if (count === 0 || grid.lossless) return 0;
  const positions = spread(Math.min(count, NAN_POINTS), count);
  const patterns = type.patterns(await pick(field, positions));
  const nans = Array.from(positions, (_, i) => patterns.get(i))
    .filter((bits) => canBeNanHole(type, bits));
  const byPayload = Map.groupBy(nans, (bits) => Number(bits % type.sign ^ type.quietNan));
  const [commonest] = [...byPayload].sort(([, a], [, b]) => b.length - a.length);
  return commonest?.[0] ?? 0;
}

type Advance = (values: number) => Promise<void>;

async function toStream(
  field: BoundedField,
  mode: CompressMode,
  options: ProgressOptions,
): Promise<Uint8Array<ArrayBuffer>> {
  const { grid, shape, asked, count, type } = field;

  async function encode(coding: Coding, advance: Advance): Promise<Uint8Array<ArrayBuffer>> {
    const writer = new StreamWriter({ ...coding, shape, mode, asked, grid: grid.spec });
    for await (const { codec, batch, values } of batchesOf(field, coding, advance)) {
      await codec.encode(batch, values, writer);
    }
    return writer.finish();
  }

  const packed = { grid, chunking: fastChunking(count) };
  const plan = mode === "small" && count >= FEWEST_TO_MODEL ? chooseWalk(shape) : undefined;
  const advance = meter(options, 1 + (plan ? 2 * countOf(plan.chunking.view) : count));
  let bytes = await encode(plan ? await fitModels(field, plan, advance) : packed, advance);
  // On noise the tables are wasted, and a small field would grow by more than is promised.
  if (plan && bytes.byteLength > 1.005 * count * type.bytes + 64) {
    bytes = await encode(packed, () => advance(0));
  }
  await advance(1);
  return bytes;
}

/** Fits predictors to a sample, then counts the tokens that they leave in all the field. */
async function fitModels(
  field: BoundedField,
  { chunking, walk }: Plan,
  advance: Advance,
): Promise<Coding> {
  const { grid, type } = field;
  const { positions, inside } = chooseSample(chunking, walk);
  const facts = { rank: walk.rank, hole: firstHole(type), total: countOf(chunking.view) };
  const drafts = toLimbs(grid, await pick(field, positions)).map((indexes) => ({
    predictors: fitPredictors(indexes, inside, facts),
    roots: new Uint8Array(CONTEXTS * TOKENS),
  }));

  const counts = drafts.map(({ roots }) => new Float64Array(roots.length));
  const draft = { grid, chunking, small: { walk, models: drafts } };
  for await (const { codec, batch, values } of batchesOf(field, draft, advance)) {
    const tallies = await codec.count(batch, values);
    await codec.settle();
    counts.forEach((sums, limb) =>
      tallies[limb].forEach((count, i) => sums[i % sums.length] += count)
    );
  }
  const models = drafts.map((model, limb) => ({ ...model, roots: toRoots(counts[limb]) }));
  return { grid, chunking, small: { walk, models } };
}

/** The values at `positions`, and zeros where those lie past the end. */
async function pick(field: Field, positions: Uint32Array): Promise<FloatArray> {
  const { type, host, job } = field;
  if (host) return type.gather(host, positions);
  const picked = await pickOnGpu(job!, field, await job!.upload(positions));
  return arrayOf(type.name, await job!.read(picked));
}

/** Each batch of the field with its values. When the loop ends, the codec's results are there. */
async function* batchesOf(
  field: Field,
  coding: Coding,
  advance: Advance,
): AsyncGenerator<{ codec: Codec; batch: Batch; values: Bytes }> {
  const { job, type, count } = field;
  const codec = job ? await GpuCodec.open(job, coding) : new CpuCodec(coding);
  const batches = codec.batches();
  const host = liesInPlace(batches, type.bytes) ? undefined : await onHost(field);
  const bytes = host ? bytesOf(host) : field.bytes;
  for (const batch of batches) {
    const { start, length } = batch;
    const values = start === undefined
      ? bytesOf(stack(coding.chunking, batch, host!))
      : slice(bytes, start * type.bytes, Math.min(length, count - start) * type.bytes);
    yield { codec, batch, values };
    await advance(length);
  }
  await codec.settle();
}

function stack(chunking: Chunking, batch: Batch, field: FloatArray): FloatArray {
  const stacked = new (typeOf(field).array)(batch.length);
  for (const { box, start } of chunksOf(chunking, batch)) {
    chunking.extract(box, field, stacked.subarray(start));
  }
  return stacked;
}
