// The back ends that tests run on. Without an adapter the GPU tests are skipped, except in CI.

import { ADAPTER_REMEDY, adopt, openFastestDevice } from "../../src/gpu/adapters.ts";
import { TINY } from "./limits.ts";

/** A device with its adapter's full limits, unless limits.ts lowers them. */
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

/** A device on which every operation must split its work. */
export const cramped = gpu && await plainDevice(TINY);

/** A test that needs a GPU. `run` gets the device. */
export function testOnGpu(name, run) {
  Deno.test({ name: `${name} (GPU)`, ignore: !gpu, fn: (t) => run(gpu, t) });
}

/** One test on the CPU and one on the GPU. */
export function testOnBoth(name, run) {
  Deno.test(`${name} (CPU)`, (t) => run("cpu", t));
  testOnGpu(name, run);
}

/** Whether the GPU is real. A software adapter takes a second or more to compile each kernel. */
export const hardware = gpu !== undefined && !gpu.adapterInfo.isFallbackAdapter;

/** Whether to try an option on a format: on a software adapter, only on one of each encoder. */
export function worthTrying(device, format) {
  return device === "cpu" || hardware ||
    ["q4_1", "q4_k", "mxfp4", "nf4", "int4"].includes(format.name ?? format);
}

/** The same as `testOnBoth`, for an option on one format. */
export function testOption(format, name, run) {
  Deno.test(`${name} (CPU)`, (t) => run("cpu", t));
  if (worthTrying(gpu, format)) testOnGpu(name, run);
}
