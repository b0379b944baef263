// Where a call runs, and where its result lives.

import { type Backend, backendFor, type Device } from "../gpu/backend.ts";
import type { OptionNames } from "../base/options.ts";
import { PROGRESS_OPTIONS, type ProgressOptions } from "../base/progress.ts";
import type { Downloaded, GpuTensor } from "./gpu_tensor.ts";
import type { Source } from "./source.ts";

/** The option that every function takes. */
export interface DeviceOptions {
  /** Where to run. Default: the device of any resident argument, or else the shared one. */
  device?: Device;
}

/** The options of every function that returns a tensor. */
export interface PlacementOptions extends DeviceOptions {
  /** Whether the result stays on the device. Default: it lives where the last tensor does. */
  resident?: boolean;
}

/** The names of the options of every long call. */
export const CALL_OPTIONS: OptionNames<DeviceOptions & ProgressOptions> = {
  ...PROGRESS_OPTIONS,
  device: true,
};

/** The same for a call whose result may stay on the device. */
export const PLACEMENT_OPTIONS: OptionNames<PlacementOptions & ProgressOptions> = {
  ...CALL_OPTIONS,
  resident: true,
};

/** `Host` or its resident form, as the last tensor and the `resident` option decide. */
export type Placed<Host extends Downloaded, Last, Options> = Options extends { resident: true }
  ? GpuTensor<Host>
  : Options extends { resident: false } ? Host
  : Options extends { resident: boolean } ? Host | GpuTensor<Host>
  : Last extends GpuTensor ? GpuTensor<Host>
  : Host;

/** The one device that the resident ones among `operands` live on, if any is resident. */
export function homeOf(
  action: string,
  operands: readonly (Source | undefined)[],
): Backend | undefined {
  let home: Backend | undefined;
  for (const operand of operands) {
    home ??= operand?.home;
    if (operand?.home && operand.home !== home) throw elsewhere(action);
  }
  return home;
}

/** The CPU codes this many values in less time than a call spends waiting for a GPU to answer. */
export const SMALL_WORKLOAD = 2 ** 18;

/** Whether a call from host to host on so many values goes to the CPU, unless it names a device. */
export function isSmall(workload = Infinity): boolean {
  return workload <= SMALL_WORKLOAD;
}

/** Where a call runs: at its operands' `home`, which a `device` option must agree with. */
export async function backendOf(
  action: string,
  home: Backend | undefined,
  device: Device | undefined,
): Promise<Backend> {
  if (home && device === undefined) return home;
  const backend = await backendFor(action, device);
  if (home && home !== backend) throw elsewhere(action);
  return backend;
}

function elsewhere(action: string): TypeError {
  return new TypeError(
    `Cannot ${action}: a tensor lives on another device. Download it, and upload it to this one`,
  );
}
