// The stopwatch, against timestamps that are known.

import assert from "node:assert/strict";
import { gemv, quantize } from "../../mod.ts";
import { Gpu } from "../../src/gpu/gpu.ts";
import { productError } from "../../src/metrics/timing/speed.ts";
import { Stopwatch } from "../../src/metrics/timing/stopwatch.ts";
import { gpuSeconds } from "../../src/metrics/timing/timer.ts";
import { plainDevice, testOnGpu } from "../support/backends.ts";
import { testWithClock } from "../support/known_clock.ts";

const ONES = new Float32Array(32).fill(1);

/** The nanoseconds of the products to come, and then of all others. */
let upcoming = [];
const clock = (label) => label.includes("gemv") ? upcoming.shift() ?? 3000 : 1e7;

/** A function that queues one product. */
async function productOn(device) {
  const weights = await quantize({ data: ONES, shape: [1, 32] }, "q4_0", {
    device,
    resident: true,
  });
  return async () => (await gemv(weights, ONES, { resident: true })).dispose();
}

testWithClock("GPU time is that of the passes, without the gaps", clock, async (device) => {
  const [gpu, product] = [Gpu.of(device), await productOn(device)];
  await product();
  upcoming = [1, 20, 300];
  const seconds = await gpuSeconds(gpu, async () => {
    await product();
    await gpu.queue.drain();
    await product();
    await product();
  });
  assert.equal(seconds, 321e-9);
});

testWithClock("a step takes the median of the passes after the warm-up", clock, async (device) => {
  const product = await productOn(device);
  await Stopwatch.run({ device, warmUpMs: 0, passMs: 1e-6, passes: 3 }, async (watch) => {
    upcoming = [[1, 1], [9000, 1000], [100, 300], [500, 700]].flat();
    assert.equal(await watch.gpuTime(product, 2), 600e-9);
    upcoming = [9000, 200, 600];
    assert.equal((await watch.callTime(product)).seconds, 600e-9);
  });
});

testWithClock("a pass lasts as long as asked, in whole laps", clock, async (device) => {
  const product = await productOn(device);
  const indices = [];
  const step = (index) => product(indices.push(index));
  const schedule = { device, warmUpMs: 0, passMs: 0.013, passes: 1 };
  assert.equal(await Stopwatch.run(schedule, (watch) => watch.gpuTime(step, 2)), 3e-6);
  assert.deepEqual(indices.slice(-6), [0, 1, 2, 3, 4, 5]);
});

testOnGpu("a device without timestamps cannot be timed", async () => {
  const device = await plainDevice();
  assert.throws(() => gpuSeconds(Gpu.of(device), () => {}), /no timestamp-query feature/);
});

Deno.test("the check of a timed product finds its error", async () => {
  const weights = await quantize({ data: Float32Array.of(3, 4), shape: [2, 1] }, "f16", {
    device: "cpu",
  });
  assert.equal(productError(weights, Float32Array.of(2), Float32Array.of(6, 8)), 0);
  assert.equal(productError(weights, Float32Array.of(2), Float32Array.of(6, 13)), 0.5);
});
