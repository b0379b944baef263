// All that fewbits keeps for one GPUDevice.

import { GpuFailure } from "./errors.ts";
import { roundDown } from "./integers.ts";
import { compile, type Kernel, type Pipeline } from "./kernel.ts";
import { Memory } from "./memory.ts";
import { Pool } from "./pool.ts";
import { Queue } from "./queue.ts";

/** The limits that work is cut to fit. */
export interface Limits {
  /** The most bytes that one binding covers. A multiple of 256. */
  readonly bindingBytes: number;
  /** What the offset of a binding must be a multiple of. */
  readonly bindingAlignment: number;
  /** The most workgroups in one dispatch. */
  readonly workgroups: number;
  /** The most bytes of workgroup memory. */
  readonly workgroupBytes: number;
  /** False for a software adapter, which takes seconds to compile a long kernel. */
  readonly hardware: boolean;
}

/** The most staging memory that one wait for the GPU reads back. */
export const STAGING_BYTES = 256 << 20;

const known = new WeakMap<GPUDevice, Gpu>();

/** A device with its queue, buffers and pipelines. */
export class Gpu {
  readonly limits: Limits;
  readonly queue: Queue;
  readonly storage: Pool;
  readonly staging: Pool;
  /** Why the device no longer works, once it does not. */
  lost?: GpuFailure;
  #unused?: Promise<Memory>;
  readonly #pipelines = new Map<string, Promise<Pipeline>>();

  /** The state for `device`, made on first use. Tests pass `lowered` then, to force splitting. */
  static of(device: GPUDevice, lowered: Partial<Limits> = {}): Gpu {
    if (!known.has(device)) known.set(device, new Gpu(device, lowered));
    return known.get(device)!;
  }

  private constructor(readonly device: GPUDevice, lowered: Partial<Limits>) {
    const { limits } = device;
    const largest = Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize, 2 ** 31);
    this.limits = {
      bindingBytes: roundDown(largest, 256),
      bindingAlignment: limits.minStorageBufferOffsetAlignment,
      workgroups: limits.maxComputeWorkgroupsPerDimension,
      workgroupBytes: limits.maxComputeWorkgroupStorageSize,
      hardware: !device.adapterInfo.isFallbackAdapter,
      ...lowered,
    };
    const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
    const queue = this.queue = new Queue(device, this.limits.workgroups);
    const usage = STORAGE | COPY_SRC | COPY_DST;
    this.storage = new Pool(queue, "fewbits storage", usage, this.limits.bindingBytes);
    this.staging = new Pool(queue, "fewbits readback", MAP_READ | COPY_DST, STAGING_BYTES);
    device.lost.then(({ reason }) => {
      const cause = reason === "destroyed" ? "destroyed" : "lost";
      this.lost = new GpuFailure(`the GPU device was ${cause}, and its tensors with it`);
    });
  }

  /** Something to bind where a kernel declares a buffer that it will not read. */
  unused(): Promise<Memory> {
    return this.#unused ??= Memory.allocate(this.storage, 16, 256);
  }

  /** The pipeline for `kernel`, compiled once. */
  pipeline(kernel: Kernel): Promise<Pipeline> {
    let pipeline = this.#pipelines.get(kernel.key);
    if (!pipeline) this.#pipelines.set(kernel.key, pipeline = compile(this.device, kernel));
    return pipeline;
  }
}
