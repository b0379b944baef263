// Lets the whole suite run on a lesser device.
//
//   FEWBITS_LIMITS=default   WebGPU's default limits, and no optional feature
//   FEWBITS_LIMITS=tiny      the same, lowered until every operation must split its work

import { adopt } from "../../src/gpu/adapters.ts";

/** 64 KiB a binding, and 3 workgroups a dispatch. */
export const TINY = { bindingBytes: 65536, workgroups: 3 };

/** The limits that this run was asked for, if any. */
export const chosenLimits = Deno.env.get("FEWBITS_LIMITS");

// The stream's format fixes the size of a chunk, so tests of fields need a binding that holds one.
const ONE_CHUNK = /bounded|README/.test(Deno.mainModule) ? { bindingBytes: 5 << 18 } : {};

if (chosenLimits) {
  const lowered = { default: {}, tiny: { ...TINY, ...ONE_CHUNK } }[chosenLimits];
  if (!lowered) throw new Error(`FEWBITS_LIMITS is default or tiny, not ${chosenLimits}`);
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function ({ label } = {}) {
    const device = await requestDevice.call(this, { label });
    // Only fewbits labels its devices. A test that opens its own lowers the limits itself.
    if (label) await adopt(device, lowered);
    return device;
  };
}
