// The "fast" coder on the GPU. For f32 its kernels apply the grid themselves, so that each value
// crosses the memory bus once. The other types go through planes.

import { kernel } from "../../gpu/kernel.ts";
import type { Bytes, Memory, Span } from "../../gpu/memory.ts";
import type { Batch } from "../batches.ts";
import { FAST_CHUNK } from "../fast.ts";
import { F32 } from "../floats.ts";
import type { GpuCoder, Parts } from "./codec.ts";
import { type GpuGrid, kernelFor, planeParams } from "./values.ts";

/** Packs and unpacks batches. */
export class GpuFastCoder implements GpuCoder {
  readonly scratchBytes = 4 * FAST_CHUNK;

  constructor(private readonly grid: GpuGrid) {}

  async encode(
    batch: Batch,
    values: Span,
    plane: number,
    lengths: Memory,
  ): Promise<(to: Parts) => Promise<void>> {
    const { grid, grid: { job, type } } = this;
    const launch = {
      params: { count: batch.length, ...planeParams(type, plane) },
      workgroups: batch.chunks.length,
    };
    const indexes = type === F32 ? undefined : await grid.toPlane(values, plane, batch.length);
    const slots = await job.allocate(this.scratchBytes * batch.chunks.length);
    await grid.dispatch(kernelFor("fast_pack", F32, { FUSED: type === F32 }), {
      ...launch,
      buffers: { field: indexes ?? values, slots, lengths },
    });
    if (indexes) job.free(indexes);
    return async (parts) => {
      await job.dispatch(kernel("bounded/fast_gather"), {
        ...launch,
        buffers: { ...parts, slots },
      });
      job.free(slots);
    };
  }

  async decode({ length, chunks }: Batch, parts: Parts, values: Bytes): Promise<void> {
    const { grid, grid: { job, type } } = this;
    const unpack = (field: Bytes, plane: number): Promise<void> =>
      grid.dispatch(kernelFor("fast_unpack", F32, { FUSED: type === F32 }), {
        buffers: { ...parts, field },
        params: { count: length, ...planeParams(type, plane) },
        workgroups: chunks.length,
      });
    if (type === F32) return await unpack(values, 0);
    const planes = [];
    for (let plane = 0; plane < type.planes; plane++) {
      planes.push(await job.allocate(4 * length));
      await unpack(planes[plane], plane);
    }
    await grid.fromPlanes(planes, values);
    for (const plane of planes) job.free(plane);
  }
}
