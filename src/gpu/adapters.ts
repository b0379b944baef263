// Finds the machine's adapters, and opens devices on them.

import { checkOptions, type OptionNames } from "../base/options.ts";
import { Gpu, type Limits } from "./gpu.ts";

/** An adapter that WebGPU offers. */
export interface AdapterDescription {
  /** Its place in {@link listAdapters}. */
  index: number;
  /** The driver's name for it. */
  name: string;
  /** Whether it runs on the CPU, as Mesa's lavapipe does. */
  software: boolean;
  /** The size of the largest buffer that one kernel can see at once. */
  bindingBytes: number;
}

/** Options of {@link openDevice}. */
export interface OpenDeviceOptions {
  /** An index into {@link listAdapters}, or part of a name in any case. Default: the fastest. */
  adapter?: number | string;
}

const OPTIONS: OptionNames<OpenDeviceOptions> = { adapter: true };

/** What to do about having no adapter. */
export const ADAPTER_REMEDY: string = "Install your GPU's driver (on Linux, with Vulkan), or a " +
  "software adapter such as Debian's mesa-vulkan-drivers";

// WebGPU cannot enumerate adapters. These requests reach all that it is willing to offer.
const REQUESTS: readonly GPURequestAdapterOptions[] = [
  { powerPreference: "high-performance" },
  { powerPreference: "low-power" },
  { forceFallbackAdapter: true },
];

const RAISED_LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxComputeWorkgroupStorageSize",
] as const;

function nameOf({ info }: GPUAdapter): string {
  return info.description || `${info.vendor} ${info.architecture}`;
}

async function findAdapters(): Promise<GPUAdapter[]> {
  const found = new Map<string, GPUAdapter>();
  for (const request of REQUESTS) {
    const adapter = await navigator.gpu?.requestAdapter(request);
    if (adapter && !found.has(nameOf(adapter))) found.set(nameOf(adapter), adapter);
  }
  return [...found.values()];
}

// Reading `device.adapterInfo` kills Deno once the adapter has been garbage collected. So fewbits
// keeps the adapters of the devices that it opens, and never reads that of anyone else's device.
const adapterOf = new WeakMap<GPUDevice, GPUAdapter>();

/** The limits that follow from what kind of adapter it is. */
export function abilitiesOf({ info }: GPUAdapter): Partial<Limits> {
  // Deno names the maker in the description, and browsers in the vendor.
  const apple = /apple/i.test(`${info.vendor} ${info.description}`);
  return { hardware: !info.isFallbackAdapter, packedDots: !apple };
}

async function requestDevice(adapter: GPUAdapter): Promise<GPUDevice> {
  const device = await adapter.requestDevice({
    label: "fewbits",
    requiredFeatures: adapter.features.has("timestamp-query") ? ["timestamp-query"] : [],
    requiredLimits: Object.fromEntries(RAISED_LIMITS.map((name) => [name, adapter.limits[name]])),
  });
  adapterOf.set(device, adapter);
  Gpu.of(device, abilitiesOf(adapter));
  return device;
}

/** The state for any device. One that the caller opened is assumed to be on the fastest adapter. */
export async function adopt(device: GPUDevice, lowered: Partial<Limits> = {}): Promise<Gpu> {
  if (Gpu.knows(device)) return Gpu.of(device);
  const fastest = await navigator.gpu.requestAdapter(REQUESTS[0]);
  return Gpu.of(device, { ...fastest && abilitiesOf(fastest), ...lowered });
}

/** A device on the fastest adapter, if there is any adapter. */
export async function openFastestDevice(): Promise<GPUDevice | undefined> {
  const adapter = await navigator.gpu?.requestAdapter(REQUESTS[0]);
  return adapter ? requestDevice(adapter) : undefined;
}

/**
 * Lists the adapters, fastest first: at most a discrete, an integrated and a software one.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { listAdapters } from "@fewbits/fewbits";
 *
 * assert((await listAdapters()).every(({ name }) => name !== ""));
 * ```
 */
export async function listAdapters(): Promise<AdapterDescription[]> {
  return (await findAdapters()).map((adapter, index) => ({
    index,
    name: nameOf(adapter),
    software: adapter.info.isFallbackAdapter,
    bindingBytes: adapter.limits.maxStorageBufferBindingSize!,
  }));
}

/**
 * Opens a device with its adapter's full limits, to pass as `{ device }`. The caller owns it.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { listAdapters, openDevice, quantize } from "@fewbits/fewbits";
 *
 * for (const { index } of await listAdapters()) {
 *   const device = await openDevice({ adapter: index });
 *   assert.equal((await quantize(new Float32Array(32), "q4_0", { device })).data.length, 18);
 *   device.destroy();
 * }
 * ```
 */
export async function openDevice(options: OpenDeviceOptions = {}): Promise<GPUDevice> {
  checkOptions("open a device", options, OPTIONS);
  const { adapter = 0 } = options;
  const adapters = await findAdapters();
  if (adapters.length === 0) {
    throw new Error(`Cannot open a device: there is no WebGPU adapter. ${ADAPTER_REMEDY}`);
  }
  const chosen = typeof adapter === "string"
    ? adapters.find((each) => nameOf(each).toLowerCase().includes(adapter.toLowerCase()))
    : adapters[adapter];
  if (chosen) return requestDevice(chosen);
  const names = adapters.map((each, index) => `${index} (${nameOf(each)})`).join(", ");
  throw new RangeError(
    `Cannot open a device: there is no adapter ${JSON.stringify(adapter)}. Choose from ${names}`,
  );
}
