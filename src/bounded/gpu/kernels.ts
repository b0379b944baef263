// What all the kernels of error-bounded compression share: their assembly, and their sizes.

import { ceilDiv } from "../../base/integers.ts";
import type { Job } from "../../gpu/job.ts";
import { type Kernel, kernel } from "../../gpu/kernel.ts";
import type { Bytes } from "../../gpu/memory.ts";
import type { Params } from "../../gpu/commands.ts";
import type { Constants } from "../../gpu/wgsl.ts";
import type { FloatType } from "../../tensors/float_types.ts";
import { countOf } from "../../tensors/shape.ts";
import { type Batch, chunksOf } from "../batches.ts";
import type { Chunking } from "../chunking.ts";
import { firstHole } from "../grid.ts";
import { limbCount } from "../limbs.ts";

/** The values that one workgroup of shaders/bounded/flat.wgsl visits. */
const FLAT_VALUES = 1024;

/** Values on either side of the bus. */
export interface TypedBytes {
  readonly type: FloatType;
  readonly count: number;
  readonly bytes: Bytes;
}

/** The largest buffer that these operations ask for. They hold up to four of them at once. */
export function largestBuffer({ gpu }: Job): number {
  return Math.min(gpu.limits.bindingBytes, 2 ** 30);
}

/** The most chunks in a batch, if each takes `scratchBytes` of a scratch buffer. */
export function mostChunksOnGpu(
  job: Job,
  type: FloatType,
  { chunk }: Chunking,
  scratchBytes: number,
): number {
  const byValues = largestBuffer(job) / (4 * limbCount(type) * countOf(chunk));
  const byScratch = Math.min(job.gpu.limits.bindingBytes, 2 * largestBuffer(job)) / scratchBytes;
  return Math.max(Math.floor(Math.min(byValues, byScratch)), 1);
}

/** The kernel made of the files in shaders/bounded/ that `names` lists, for fields of `type`. */
export function kernelFor(names: string, type: FloatType, constants: Constants = {}): Kernel {
  const files = [`word${32 * limbCount(type)}`, ...names.split(" ")];
  return kernel(files.map((name) => `bounded/${name}`), {
    VALUE_BITS: 8 * type.bytes,
    MANTISSA_BITS: type.mantissaBits,
    ...constants,
  });
}

/** The struct `Limb` of shaders/bounded/packets.wgsl. It lets one pipeline serve every type. */
export function limbParams(type: FloatType, limb: number): Params {
  return {
    limb,
    limbs: limbCount(type),
    firstHole: firstHole(type),
    paired: Number(type.bytes === 2),
  };
}

/** The array `boxes` of shaders/bounded/box.wgsl. */
export function boxWords(chunking: Chunking, batch: Batch): Uint32Array {
  return Uint32Array.from(
    chunksOf(chunking, batch).flatMap((
      { box, start, strides },
    ) => [...box.extents, start, ...strides, 0]),
  );
}

/** How many workgroups a kernel with the flat entry point needs for `count` positions. */
export function flatWorkgroups(count: number): number {
  return ceilDiv(count, FLAT_VALUES);
}

/** The low and the high word of a 64-bit integer. */
export function halves(value: bigint): [low: number, high: number] {
  return [Number(BigInt.asUintN(32, value)), Number(BigInt.asUintN(32, value >> 32n))];
}

/** The prefix sums of `lengths`, from 0 to their total. */
export function startsOf(lengths: Uint32Array): Uint32Array {
  const starts = new Uint32Array(lengths.length + 1);
  for (let i = 0; i < lengths.length; i++) starts[i + 1] = starts[i] + lengths[i];
  return starts;
}
