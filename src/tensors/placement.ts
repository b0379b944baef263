// Where a call runs, and where its result lives.

import { type Backend, backendFor, type Device } from "../gpu/backend.ts";
import type { OptionNames } from "../base/options.ts";
import { PROGRESS_OPTIONS, type ProgressOptions } from "../base/progress.ts";
import type { Downloaded, GpuTensor } from "./gpu_tensor.ts";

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

/** `Host` or its resident form, as the last tensor and the `resident` option decide. */
export type Placed<Host extends Downloaded, Last, Options> = Options extends { resident: true }
  ? GpuTensor<Host>
  : Options extends { resident: false } ? Host
  : Options extends { resident: boolean } ? Host | GpuTensor<Host>
  : Last extends GpuTensor ? GpuTensor<Host>
  : Host;

/** The answer for one call. */
export interface Place {
  readonly backend: Backend;
  readonly resident: boolean;
}

/** Places a call. The last of `operands` decides where the result lives, unless an option does. */
export async function placeOf(
  action: string,
  operands: readonly ({ readonly home?: Backend } | undefined)[],
  { device, resident, signal }: PlacementOptions & ProgressOptions,
): Promise<Place> {
  signal?.throwIfAborted();
  const home = operands.find((operand) => operand?.home)?.home;
  const backend = home && device === undefined ? home : await backendFor(action, device);
  if (operands.some((operand) => operand?.home && operand.home !== backend)) {
    throw new TypeError(
      `Cannot ${action}: a tensor lives on another device. Download it, and upload it to this one`,
    );
  }
  resident ??= operands.at(-1)?.home !== undefined;
  const hostCall = backend !== "cpu" && !home && !resident;
  return { backend: hostCall ? backend.forHostCall() : backend, resident };
}
