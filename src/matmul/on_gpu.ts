// Queues a multiplication by a tiled matrix.

import { ceilDiv, runs } from "../base/integers.ts";
import type { Job } from "../gpu/job.ts";
import { kernel } from "../gpu/kernel.ts";
import { type Bytes, type Memory, slice, type Span } from "../gpu/memory.ts";
import type { Tiled } from "../tensors/tiled.ts";
import { tileConstants } from "../tensors/tiling.ts";
import { type Portion, portionsFor } from "./portions.ts";

/** `alpha·activations·matrixᵀ + bias`. */
export interface Product {
  readonly matrix: Tiled;
  readonly activations: Bytes;
  readonly samples: number;
  readonly alpha: number;
  readonly bias?: Bytes;
  readonly allowInt8: boolean;
}

/** Adds up partial sums. It reads no tiles, but shares a file with the kernels that do. */
const FINISH = kernel("matmul/products#finish", tileConstants({ tileRows: 1, recordWords: 4 }));

/** Writes the product into `into`, a sample a row. */
export async function multiplyOnGpu(job: Job, product: Product, into: Span): Promise<void> {
  const { matrix, samples, alpha, allowInt8 } = product;
  const { rows, cols } = matrix.tiling;
  if (cols === 0) return await writeBias(job, product.bias, into);
  let done = 0;
  const call = { samples, alpha, hasBias: !!product.bias, allowInt8 };
  for (const portion of portionsFor(job, matrix, call)) {
    const { params, weights: { tiles, scales, table }, resultCount, splits } = portion;
    const floats = slice(product.activations, ...portion.activations);
    const bias = product.bias && slice(product.bias, ...portion.bias);
    const results = slice(into, ...portion.results);
    const sums = splits > 1 ? await job.allocate(4 * splits * resultCount) : undefined;
    const rounded = portion.rounding && await roundToBytes(job, portion, floats);
    await job.dispatch(portion.kernel, {
      buffers: {
        tiles,
        scales,
        table,
        floats,
        rounded,
        bias: sums ? undefined : bias,
        results: sums ?? results,
      },
      params,
      workgroups: portion.workgroups,
    });
    if (rounded) job.free(rounded);
    if (sums) {
      const workgroups = ceilDiv(resultCount, 64);
      await job.dispatch(FINISH, { buffers: { sums, bias, results }, params, workgroups });
      job.free(sums);
    }
    await job.checkpoint(done += portion.products, samples * rows * cols);
  }
}

async function roundToBytes(job: Job, portion: Portion, floats: Bytes): Promise<Memory> {
  const { kernel, groups, size } = portion.rounding!;
  const rounded = await job.allocate(size);
  const workgroups = ceilDiv(groups, 64);
  await job.dispatch(kernel, { buffers: { floats, rounded }, params: portion.params, workgroups });
  return rounded;
}

/** With no columns there is nothing to sum, and each sample's result is the bias. */
async function writeBias(job: Job, bias: Bytes | undefined, results: Span): Promise<void> {
  const row = bias instanceof Uint8Array
    ? await job.upload(bias)
    : bias ?? await job.zeros(results.size);
  for (const [offset, size] of runs(results.size, row.size)) {
    await job.copy(row, slice(results, offset, size));
  }
}
