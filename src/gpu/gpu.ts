// All that fewbits keeps for one GPUDevice.

import { DeviceLost } from "./errors.ts";
import { roundDown } from "../base/integers.ts";
import { compile, type Kernel, type Pipeline } from "./kernel.ts";
import { Memory, MOST_BINDING_BYTES } from "./memory.ts";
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
  /** The most bytes of storage in all. WebGPU has no such limit, but tests lower it. */
  readonly memoryBytes: number;
  /** False for a software adapter, which takes seconds to compile a long kernel. */
  readonly hardware: boolean;
  /** Whether to use packed 8-bit dot products. Apple's GPUs have no instruction for them. */
  readonly packedDots: boolean;
}

/** The most staging memory that one wait for the GPU reads back. */
export const STAGING_BYTES = 256 << 20;

// The largest and the smallest bindings that a call tries after running out of memory.
const SPILLING_BINDING_BYTES = 64 << 20;
const LEAST_BINDING_BYTES = 64 << 10;

/** What a device shares with the forms of it that have smaller bindings. */
interface State {
  readonly queue: Queue;
  readonly storage: Pool;
  readonly staging: Pool;
  readonly pipelines: Map<string, Pipeline | Promise<Pipeline>>;
  placeholder?: Memory;
  lost?: DeviceLost;
}

function limitsOf({ limits }: GPUDevice): Limits {
  const largest = Math.min(
    limits.maxStorageBufferBindingSize,
    limits.maxBufferSize,
    MOST_BINDING_BYTES,
  );
  return {
    bindingBytes: roundDown(largest, 256),
    bindingAlignment: limits.minStorageBufferOffsetAlignment,
    workgroups: limits.maxComputeWorkgroupsPerDimension,
    workgroupBytes: limits.maxComputeWorkgroupStorageSize,
    memoryBytes: Infinity,
    hardware: true,
    packedDots: true,
  };
}

function stateFor(device: GPUDevice, limits: Limits): State {
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const queue = new Queue(device);
  const usage = STORAGE | COPY_SRC | COPY_DST;
  const state: State = {
    queue,
    storage: new Pool(queue, "fewbits storage", usage, limits.bindingBytes, limits.memoryBytes),
    staging: new Pool(queue, "fewbits readback", MAP_READ | COPY_DST, STAGING_BYTES),
    pipelines: new Map(),
  };
  device.lost.then(({ reason }) => {
    const cause = reason === "destroyed" ? "destroyed" : "lost";
    state.lost = new DeviceLost(`the GPU device was ${cause}, and its tensors with it`);
  });
  return state;
}

const known = new WeakMap<GPUDevice, Gpu>();

/** A device with its queue, buffers and pipelines. */
export class Gpu {
  readonly queue: Queue;
  readonly storage: Pool;
  readonly staging: Pool;

  /** Whether `device` has been used. */
  static knows(device: GPUDevice): boolean {
    return known.has(device);
  }

  /** The state for `device`. On first use, `lowered` replaces some of its own limits. */
  static of(device: GPUDevice, lowered: Partial<Limits> = {}): Gpu {
    if (!known.has(device)) {
      const limits = { ...limitsOf(device), ...lowered };
      known.set(device, new Gpu(device, limits, stateFor(device, limits), false));
    }
    return known.get(device)!;
  }

  private constructor(
    readonly device: GPUDevice,
    readonly limits: Limits,
    private readonly state: State,
    /** Whether memory that is larger than a binding stays on the host. */
    readonly spills: boolean,
  ) {
    ({ queue: this.queue, storage: this.storage, staging: this.staging } = state);
  }

  /** Why the device no longer works, once it does not. */
  get lost(): DeviceLost | undefined {
    return this.state.lost;
  }

  /** The same device with smaller bindings, unless they are as small as they can be. */
  withLessMemory(): Gpu | undefined {
    const bindingBytes = Math.min(
      roundDown(this.limits.bindingBytes / 4, 1024),
      SPILLING_BINDING_BYTES,
    );
    if (bindingBytes < LEAST_BINDING_BYTES) return undefined;
    return new Gpu(this.device, { ...this.limits, bindingBytes }, this.state, true);
  }

  /** Something to bind where a compiled kernel declares a buffer that it will not read. */
  get placeholder(): Memory {
    return this.state.placeholder!;
  }

  /** The pipeline for `kernel`, if it is ready. */
  compiled(kernel: Kernel): Pipeline | undefined {
    const pipeline = this.state.pipelines.get(kernel.key);
    return pipeline instanceof Promise ? undefined : pipeline;
  }

  /** The pipeline for `kernel`, compiled once. */
  async compile(kernel: Kernel): Promise<Pipeline> {
    const { state, state: { pipelines } } = this;
    if (!state.placeholder) {
      const memory = await Memory.allocate(this.storage, 16, 256);
      if (state.placeholder) memory.free(); // Another call came first.
      state.placeholder ??= memory;
    }
    if (!pipelines.has(kernel.key)) pipelines.set(kernel.key, compile(this.device, kernel));
    try {
      const pipeline = await pipelines.get(kernel.key)!;
      pipelines.set(kernel.key, pipeline);
      return pipeline;
    } catch (error) {
      pipelines.delete(kernel.key);
      throw error;
    }
  }
}
