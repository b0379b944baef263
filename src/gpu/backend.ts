// Decides where a call runs.

import { ADAPTER_REMEDY, adopt, openFastestDevice } from "./adapters.ts";
import { Gpu } from "./gpu.ts";

/** Where work runs: on a WebGPU device, or in plain TypeScript. */
export type Device = GPUDevice | "cpu";

/** A {@link Device} with the state that fewbits keeps for it. */
export type Backend = Gpu | "cpu";

let shared: Promise<Backend> | undefined;

async function openShared(): Promise<Backend> {
  const device = await openFastestDevice();
  if (device) return Gpu.of(device);
  console.warn(`fewbits found no WebGPU adapter and runs on the CPU, slowly. ${ADAPTER_REMEDY}.`);
  return "cpu";
}

async function sharedBackend(): Promise<Backend> {
  const opening = shared ??= openShared();
  const backend = await opening.catch((error) => {
    shared = undefined;
    throw error;
  });
  if (backend === "cpu" || !backend.lost) return backend;
  if (shared === opening) shared = undefined;
  return sharedBackend();
}

/** A back end as callers know it. */
export function asDevice(backend: Backend): Device {
  return backend === "cpu" ? backend : backend.device;
}

/** The back end for a `device` option. */
export async function backendFor(action: string, device?: Device): Promise<Backend> {
  if (device === undefined) return await sharedBackend();
  if (device === "cpu") return device;
  if (typeof device?.createBuffer === "function") return await adopt(device);
  throw new TypeError(`Cannot ${action}: device must be a GPUDevice or "cpu", not ${device}`);
}

/**
 * The device that calls use when given none: opened on first use, and again if it is lost. It is
 * `"cpu"` only on a machine with no adapter.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { defaultDevice } from "@fewbits/fewbits";
 *
 * assert.equal(await defaultDevice(), await defaultDevice());
 * ```
 */
export async function defaultDevice(): Promise<Device> {
  return asDevice(await sharedBackend());
}
