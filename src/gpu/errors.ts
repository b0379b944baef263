// Turns the errors that WebGPU reports out of band into rejections.

/** A failure of the GPU or its driver. A job puts `Cannot <action>:` before the message. */
export class GpuFailure extends Error {}

/** The GPU has no room for an allocation. */
export class OutOfGpuMemory extends GpuFailure {
  constructor(message: string = "the GPU is out of memory") {
    super(message);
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
