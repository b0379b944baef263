// The back ends that tests run on. Without an adapter the GPU tests are skipped, except in CI.

import { ADAPTER_REMEDY, adopt, openFastestDevice } from "../../src/gpu/adapters.ts";

/** A device with its adapter's full limits. */
export const gpu = await openFastestDevice();

if (!gpu) {
  if (Deno.env.get("FEWBITS_REQUIRE_GPU")) throw new Error("There is no WebGPU adapter");
  console.warn(`No WebGPU adapter, so the GPU tests are skipped. ${ADAPTER_REMEDY}.`);
}

/** A new device with WebGPU's default limits and no optional feature, its limits lowered as given. */
export async function plainDevice(lowered = {}) {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  await adopt(device, lowered);
  return device;
}

/** A device on which every operation must split its work: 64 KiB a binding, 3 workgroups a dispatch. */
export const cramped = gpu && await plainDevice({ bindingBytes: 65536, workgroups: 3 });

/** A test that needs a GPU. `run` gets the device. */
export function testOnGpu(name, run) {
  Deno.test({ name: `${name} (GPU)`, ignore: !gpu, fn: (t) => run(gpu, t) });
}

/** One test on the CPU and one on the GPU. */
export function testOnBoth(name, run) {
  Deno.test(`${name} (CPU)`, (t) => run("cpu", t));
  testOnGpu(name, run);
}
