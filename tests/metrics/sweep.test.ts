import assert from "node:assert/strict";
import { quantize, upload } from "../../mod.ts";
import { compare } from "../../src/metrics/compare/compare.ts";
import { sweep } from "../../src/metrics/sweep/sweep.ts";
import { plainDevice, testOnBoth, testOnGpu } from "../support/backends.ts";
import { gaussian } from "../support/inputs.ts";

const weights = { data: gaussian(4 * 256), shape: [4, 256] };

testOnBoth("a sweep finds the errors of quantizing on the host", async (device) => {
  for (const row of await sweep(weights, { formats: ["q4_0", "nf4"], device })) {
    const expected = await compare(weights, await quantize(weights, row.format, { device }));
    assert.equal(row.bitsPerWeight, 4.5);
    assert(Math.abs(row.sqnr - expected.sqnr) < 1e-5);
    assert(Math.abs(row.maxAbs / expected.maxAbs - 1) < 1e-6);
  }
});

testOnBoth(
  "a format that overflows is marked, and the others are still measured",
  async (device) => {
    const pressures = weights.data.map((value) => 1e5 + value);
    const [f16, bf16] = await sweep(pressures, { formats: ["f16", "bf16"], device });
    assert.match(f16.refusal, /^Cannot quantize/);
    assert(Number.isNaN(f16.sqnr) && bf16.sqnr > 40);
  },
);

Deno.test("a mistake that no format could get past rejects the sweep", async () => {
  const device = "cpu";
  await assert.rejects(sweep(weights.data.with(1, NaN), { device }), /NaN or infinite/);
  await assert.rejects(sweep(weights, { device, importance: gaussian(3) }), /importance/);
});

testOnGpu("a sweep that runs out of memory fails, and blames no format", async () => {
  const device = await plainDevice({ memoryBytes: 2_000_000 });
  const tall = { data: gaussian(256 * 256), shape: [256, 256] };
  const hog = (quantized) => upload(new Float32Array(1e6), { device: quantized.device });
  const measure = (quantized) => quantized.format.name === "q8_0" ? hog(quantized) : 0;
  await assert.rejects(sweep(tall, { formats: ["q4_0", "q8_0"], device, measure }), {
    name: "RangeError",
    code: "OUT_OF_MEMORY",
    message: /^Cannot upload/,
  });
  device.destroy();
});
