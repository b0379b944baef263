// Dual quantization on the GPU, for a field that fits one buffer.

import { bytesOf, lengthOf } from "../../base/arrays.ts";
import { ceilDiv } from "../../base/integers.ts";
import type { Job } from "../../gpu/job.ts";
import { kernel } from "../../gpu/kernel.ts";
import { type Bytes, type Memory, sizeOf, type Span } from "../../gpu/memory.ts";
import type { Constants } from "../../gpu/wgsl.ts";
import type { FloatType } from "../../tensors/float_types.ts";
import { countOf } from "../../tensors/shape.ts";
import { GpuGrid } from "../gpu/grid.ts";
import { flatWorkgroups, kernelFor, largestBuffer, startsOf } from "../gpu/kernels.ts";
import { pickOnGpu } from "../gpu/pick.ts";
import { limbCount } from "../limbs.ts";
import type { DualRules } from "./blocks.ts";
import type { Coded } from "./types.ts";

/** The values whose marks one workgroup of shaders/bounded/dual/list.wgsl reads. */
const MARKED_VALUES = 32768;

/** Codes and outliers in GPU memory. */
export interface GpuCoded {
  codes: Memory;
  indices: Memory;
  values: Memory;
}

/** The most values that these functions take at once. */
export function mostDualValues(job: Job, type: FloatType): number {
  return largestBuffer(job) / (4 * limbCount(type));
}

function launchOf({ blocks: { view, block }, radius }: DualRules): {
  constants: Constants;
  params: Record<string, number>;
  blocks: number;
} {
  return {
    constants: { BLOCK_DEPTH: block[0], BLOCK_HEIGHT: block[1], BLOCK_WIDTH: block[2] },
    params: { depth: view[0], height: view[1], width: view[2], radius },
    blocks: countOf(view.map((length, axis) => ceilDiv(length, block[axis]))),
  };
}

/** Codes a field. It waits for the GPU once, to learn how many outliers there are. */
export async function dualQuantizeOnGpu(
  job: Job,
  bytes: Bytes,
  rules: DualRules,
): Promise<GpuCoded> {
  const { view, block } = rules.blocks;
  const { type } = rules.grid;
  const count = countOf(view);
  const grid = await GpuGrid.upload(job, rules.grid);
  const uploaded = bytes instanceof Uint8Array ? await job.upload(bytes) : undefined;
  const field = { type, count, bytes: uploaded ?? bytes };
  const listGroups = ceilDiv(count, MARKED_VALUES);
  const marks = await job.zeros(listGroups * MARKED_VALUES / 8);
  const codes = await job.allocate(2 * count);
  const { constants, params, blocks } = launchOf(rules);
  const workgroups = ceilDiv(blocks, Math.floor(256 / (block[1] * ceilDiv(block[2], 4))));
  const buffers = { values: field.bytes, results: codes, marks };
  const fit = view[2] % 4 === 0 && block[2] % 4 === 0 ? "aligned" : "ragged";
  const quantizer = kernelFor(`dual/codes#${fit} dual/quantize`, type, constants);
  await grid.dispatch(quantizer, { buffers, params, workgroups });

  const indices = await listMarks(job, marks, listGroups);
  const originals = await pickOnGpu(job, field, indices);
  const values = await job.allocate(originals.size);
  await grid.snap(originals, values, indices.size / 4);
  for (const memory of [marks, originals, uploaded]) if (memory) job.free(memory);
  return { codes, indices, values };
}

async function listMarks(job: Job, marks: Span, workgroups: number): Promise<Memory> {
  const counts = new Uint32Array(workgroups);
  const counting = { marks, starts: marks, list: bytesOf(counts) };
  await job.dispatch(kernel("bounded/dual/list", { LISTS: false }), {
    buffers: counting,
    workgroups,
  });
  await job.settle();
  const starts = startsOf(counts);
  const list = await job.allocate(4 * starts[workgroups]);
  if (list.size === 0) return list;
  const listing = { marks, starts: bytesOf(starts), list };
  await job.dispatch(kernel("bounded/dual/list", { LISTS: true }), {
    buffers: listing,
    workgroups,
  });
  return list;
}

/** Writes the values that codes and outliers stand for into `results`. */
export async function dualDequantizeOnGpu(
  job: Job,
  { codes, indices, values }: Record<keyof GpuCoded, Bytes>,
  rules: DualRules,
  results: Bytes,
): Promise<void> {
  const grid = await GpuGrid.upload(job, rules.grid);
  const indexes = await job.allocate(4 * limbCount(grid.type) * countOf(rules.blocks.view));
  const count = sizeOf(indices) / 4;
  await grid.dispatch(kernelFor("dual/place", grid.type), {
    buffers: { values, positions: indices, indexes },
    params: { count },
    workgroups: flatWorkgroups(count),
  });
  const { constants, params, blocks } = launchOf(rules);
  const launch = { buffers: { codes, indexes, results }, params, workgroups: ceilDiv(blocks, 64) };
  await grid.dispatch(kernelFor("dual/dequantize", grid.type, constants), launch);
  job.free(indexes);
}

/** Copies codes and outliers to the host. */
export async function readCoded(job: Job, from: GpuCoded, type: FloatType): Promise<Coded> {
  const codes = new Uint16Array(from.codes.size / 2);
  const indices = new Uint32Array(from.indices.size / 4);
  const values = new type.array(lengthOf(indices));
  await job.startRead(from.codes, codes);
  await job.startRead(from.indices, indices);
  await job.startRead(from.values, values);
  await job.settle();
  return { codes, outliers: { indices, values } };
}

/** The three arrays of host codes, for a kernel to bind. */
export function bytesOfCoded({ codes, outliers }: Coded): Record<keyof GpuCoded, Uint8Array> {
  return {
    codes: bytesOf(codes),
    indices: bytesOf(outliers.indices),
    values: bytesOf(outliers.values),
  };
}
