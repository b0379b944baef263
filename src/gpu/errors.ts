// Turns the errors that WebGPU reports out of band into rejections.

import { withCode } from "../base/errors.ts";

/** A failure of the GPU or its driver. */
export class GpuFailure extends Error {
  /** The error that the caller gets. */
  during(action: string): Error {
    return new Error(`Cannot ${action}: ${this.message}`, { cause: this });
  }
}

/** The device was lost or destroyed. */
export class DeviceLost extends GpuFailure {
  override during(action: string): Error {
    return withCode(super.during(action), "DEVICE_LOST");
  }
}

/** The GPU has no room for an allocation. */
export class OutOfGpuMemory extends GpuFailure {
  constructor(message: string = "the GPU is out of memory") {
    super(message);
  }

  override during(action: string): Error {
    const error = new RangeError(`Cannot ${action}: ${this.message}`, { cause: this });
    return withCode(error, "OUT_OF_MEMORY");
  }
}

/** Runs `work` at once, and rejects if the device objects to anything that it did. */
export async function guarded<T>(device: GPUDevice, work: () => T): Promise<T> {
  device.pushErrorScope("out-of-memory");
  device.pushErrorScope("validation");
  let result: T;
  let reports: Promise<(GPUError | null)[]>;
  try {
    result = work();
  } finally {
    reports = Promise.all([device.popErrorScope(), device.popErrorScope()]);
  }
  const [invalid, outOfMemory] = await reports;
  if (outOfMemory) throw new OutOfGpuMemory();
  if (invalid) throw new GpuFailure(`the GPU refused the work: ${invalid.message.trim()}`);
  return result;
}
