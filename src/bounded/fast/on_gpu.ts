// The "fast" coder on the GPU. For f32 its kernels apply the grid themselves, so that each value
// crosses the memory bus once. The other types go through limbs.

import { kernel } from "../../gpu/kernel.ts";
import type { Bytes, Memory, Span } from "../../gpu/memory.ts";
import { F32 } from "../../tensors/float_types.ts";
import type { Batch } from "../batches.ts";
import type { Gather, GpuCoder } from "../coder.ts";
import type { GpuGrid } from "../gpu/grid.ts";
import { kernelFor, limbParams } from "../gpu/kernels.ts";
import type { GpuPackets } from "../gpu/packets.ts";
import { limbCount } from "../limbs.ts";
import { FAST_CHUNK } from "./on_cpu.ts";

/** Packs and unpacks batches. */
export class GpuFastCoder implements GpuCoder {
  readonly scratchBytes = 4 * FAST_CHUNK;

  constructor(private readonly grid: GpuGrid) {}

  async encode(batch: Batch, values: Span, limb: number, lengths: Memory): Promise<Gather> {
    const { grid, grid: { job, type } } = this;
    const launch = {
      params: { count: batch.length, ...limbParams(type, limb) },
      workgroups: batch.chunks.length,
    };
    const indexes = type === F32 ? undefined : await grid.toLimb(values, limb, batch.length);
    const slots = await job.allocate(this.scratchBytes * batch.chunks.length);
    await grid.dispatch(kernelFor("fast/pack", F32, { FUSED: type === F32 }), {
      ...launch,
      buffers: { values: indexes ?? values, slots, lengths },
    });
    if (indexes) job.free(indexes);
    return async (packets) => {
      await job.dispatch(kernel("bounded/fast/gather"), {
        ...launch,
        buffers: { ...packets, slots },
      });
      job.free(slots);
    };
  }

  async decode({ length, chunks }: Batch, packets: GpuPackets, values: Bytes): Promise<void> {
    const { grid, grid: { job, type } } = this;
    const unpack = (into: Bytes, limb: number): Promise<void> =>
      grid.dispatch(kernelFor("fast/unpack", F32, { FUSED: type === F32 }), {
        buffers: { ...packets, values: into },
        params: { count: length, ...limbParams(type, limb) },
        workgroups: chunks.length,
      });
    if (type === F32) return await unpack(values, 0);
    const limbs = [];
    for (let limb = 0; limb < limbCount(type); limb++) {
      limbs.push(await job.allocate(4 * length));
      await unpack(limbs[limb], limb);
    }
    await grid.fromLimbs(limbs, values);
    for (const limb of limbs) job.free(limb);
  }
}
