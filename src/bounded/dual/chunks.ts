// Dual quantization of a field that is too large to handle at once. Blocks are independent, so each
// chunk of whole blocks is treated as a field of its own.

import { bytesOf, lengthOf } from "../../base/arrays.ts";
import { roundDown } from "../../base/integers.ts";
import type { Task } from "../../base/progress.ts";
import type { Job } from "../../gpu/job.ts";
import type { FloatType } from "../../tensors/float_types.ts";
import { countOf } from "../../tensors/shape.ts";
import type { FloatArray } from "../../tensors/types.ts";
import { Chunking } from "../chunking.ts";
import { CPU_RUN } from "../cpu/batches.ts";
import type { DualRules } from "./blocks.ts";
import { dualDequantizeOnCpu, dualQuantizeOnCpu, zerosIn } from "./on_cpu.ts";
import {
  bytesOfCoded,
  dualDequantizeOnGpu,
  dualQuantizeOnGpu,
  mostDualValues,
  readCoded,
} from "./on_gpu.ts";
import type { Coded } from "./types.ts";

/** Dual quantization of one chunk on one back end, from host arrays to host arrays. */
export interface ChunkQuantizer {
  /** The most values in a chunk. */
  readonly mostValues: number;
  quantize(values: FloatArray, rules: DualRules): Coded | Promise<Coded>;
  dequantize(coded: Coded, rules: DualRules, values: FloatArray): void | Promise<void>;
}

/** The definition. */
export const CPU_QUANTIZER: ChunkQuantizer = {
  mostValues: CPU_RUN,
  quantize: dualQuantizeOnCpu,
  dequantize: dualDequantizeOnCpu,
};

/** The kernels, for a field of `type`. */
export function gpuQuantizer(job: Job, type: FloatType): ChunkQuantizer {
  return {
    mostValues: mostDualValues(job, type),
    async quantize(values, rules) {
      const coded = await dualQuantizeOnGpu(job, bytesOf(values), rules);
      const host = await readCoded(job, coded, type);
      for (const memory of Object.values(coded)) job.free(memory);
      return host;
    },
    async dequantize(coded, rules, values) {
      await dualDequantizeOnGpu(job, bytesOfCoded(coded), rules, bytesOf(values));
      await job.settle();
    },
  };
}

/** Codes a field. */
export async function quantizeInChunks(
  values: FloatArray,
  rules: DualRules,
  { mostValues, quantize }: ChunkQuantizer,
  task: Task,
): Promise<Coded> {
  const advance = task.meter(lengthOf(values));
  const { type } = rules.grid;
  const chunking = chunkingOf(rules, mostValues);
  const codes = new Uint16Array(lengthOf(values));
  const found: FloatArray[] = [];
  for (let chunk = 0; chunk < chunking.chunks; chunk++) {
    const box = chunking.box(chunk);
    const own = new type.array(countOf(box.extents));
    chunking.extract(box, values, own);
    const coded = await quantize(own, { ...rules, blocks: { ...rules.blocks, view: box.extents } });
    chunking.insert(box, coded.codes, codes);
    found.push(coded.outliers.values);
    await advance(own.length);
  }
  // Each chunk lists its outliers in the field's order, so the lists merge without sorting.
  const indices = zerosIn(codes);
  const merged = new type.array(lengthOf(indices));
  const [lists, into] = [found.map((list) => type.patterns(list)), type.patterns(merged)];
  const taken = new Uint32Array(chunking.chunks);
  indices.forEach((at, i) => {
    const { chunk } = chunking.locate(at);
    into.set(i, lists[chunk].get(taken[chunk]++));
  });
  return { codes, outliers: { indices, values: merged } };
}

/** The values that codes and outliers stand for. */
export async function dequantizeInChunks(
  { codes, outliers }: Coded,
  rules: DualRules,
  { mostValues, dequantize }: ChunkQuantizer,
  task: Task,
): Promise<FloatArray> {
  const { type } = rules.grid;
  const count = countOf(rules.blocks.view);
  const values = new type.array(count);
  const advance = task.meter(count);
  const chunking = chunkingOf(rules, mostValues);
  // With the outliers at their places in the result, extracting a chunk finds its own.
  type.scatter(outliers.values, values, outliers.indices);
  for (let chunk = 0; chunk < chunking.chunks; chunk++) {
    const box = chunking.box(chunk);
    const own = new type.array(countOf(box.extents));
    const ownCodes = new Uint16Array(own.length);
    chunking.extract(box, values, own);
    chunking.extract(box, codes, ownCodes);
    const indices = zerosIn(ownCodes);
    const coded = { codes: ownCodes, outliers: { indices, values: type.gather(own, indices) } };
    await dequantize(coded, { ...rules, blocks: { ...rules.blocks, view: box.extents } }, own);
    chunking.insert(box, own, values);
    await advance(own.length);
  }
  return values;
}

/** Chunks that are as wide as they can be, then as high, then as deep. */
function chunkingOf({ blocks: { view, block } }: DualRules, mostValues: number): Chunking {
  const fit = (axis: number, others: number): number =>
    Math.max(Math.min(roundDown(mostValues / others, block[axis]), view[axis]), block[axis]);
  const width = fit(2, block[0] * block[1]);
  const height = fit(1, block[0] * width);
  return new Chunking(view, [fit(0, height * width), height, width]);
}
