// A real device whose timestamps come from a clock that the test controls.

import { openDevice } from "../../mod.ts";
import { gpu } from "./backends.ts";

/** The GPU is idle for so many nanoseconds before each pass, which no timing may count. */
const IDLE = 1_000_000n;

/** Makes `object[method]` call `wrapper` with the original method and the arguments. */
function wrap(object, method, wrapper) {
  const original = object[method].bind(object);
  object[method] = (...args) => wrapper(original, ...args);
}

/** Each dispatch takes `nanosecondsOf(label, workgroups)`, by its pipeline's label. */
function setClock(device, nanosecondsOf) {
  const stamps = new BigUint64Array(4096);
  let now = 2n ** 60n; // Past what a double counts exactly.

  function timePass(pass, { beginningOfPassWriteIndex, endOfPassWriteIndex }) {
    let label;
    stamps[beginningOfPassWriteIndex] = stamps[endOfPassWriteIndex] = now += IDLE;
    wrap(pass, "setPipeline", (set, pipeline) => {
      label = pipeline.label;
      set(pipeline);
    });
    wrap(pass, "dispatchWorkgroups", (dispatch, workgroups) => {
      stamps[endOfPassWriteIndex] = now += BigInt(nanosecondsOf(label, workgroups));
      dispatch(workgroups);
    });
  }

  wrap(device, "createBuffer", (create, { usage, ...rest }) => {
    const writable = usage & GPUBufferUsage.QUERY_RESOLVE ? GPUBufferUsage.COPY_DST : 0;
    return create({ ...rest, usage: usage | writable });
  });
  wrap(device, "createCommandEncoder", (create, descriptor) => {
    const encoder = create(descriptor);
    wrap(encoder, "beginComputePass", (begin, descriptor) => {
      const pass = begin();
      if (descriptor?.timestampWrites) timePass(pass, descriptor.timestampWrites);
      return pass;
    });
    encoder.resolveQuerySet = (_, first, count, buffer, offset) =>
      device.queue.writeBuffer(buffer, offset, stamps.slice(first, first + count));
    return encoder;
  });
}

/** A test on a device with such a clock. It is skipped where there are no timestamps. */
export function testWithClock(name, nanosecondsOf, run) {
  const ignore = !gpu?.features.has("timestamp-query");
  Deno.test(`${name} (GPU)`, { ignore }, async () => {
    const device = await openDevice();
    setClock(device, nanosecondsOf);
    await run(device);
    device.destroy();
  });
}
