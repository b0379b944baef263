import assert from "node:assert/strict";
import { download, gemm, quantize, upload } from "../../mod.ts";
import { hardware, testOnGpu } from "../support/backends.ts";
import { assertProduct, matrix, nameOf } from "../support/checks.ts";
import { gaussian } from "../support/inputs.ts";

const quantized = (rows, cols, format) => quantize(matrix(rows, cols), format, { device: "cpu" });

/** Activations that bytes hold exactly, with another unit in each run of 32. */
function inBytes(samples, cols) {
  const data = gaussian(samples * cols, 5).map((value, i) => {
    const [sample, col] = [Math.floor(i / cols), i % cols];
    const integer = col % 16 === 0 ? 127 : Math.round(20 * value);
    return integer * 2 ** ((sample + (col >> 5)) % 5);
  });
  return { data, shape: [samples, cols] };
}

const MORE = ["q8_0", "q2_k", "q5_1", "mxfp4", { name: "int7", symmetric: false }];

for (const format of ["q4_k", "q6_k", "iq4_nl", "int4", ...hardware ? MORE : []]) {
  testOnGpu(`${nameOf(format)} in int8 errs only by rounding the activations`, async (device) => {
    const q = await quantized(131, 301, format);
    const options = { device, allowInt8: true, alpha: 2, bias: gaussian(131, 3) };
    const exact = inBytes(130, 301);
    await assertProduct(await gemm(q, exact, options), q, exact.data, options);

    const x = matrix(130, 301, 2);
    const result = await gemm(q, x, options);
    await assertProduct(result, q, x.data, { ...options, budget: 6e-3 });
    await assert.rejects(assertProduct(result, q, x.data, { ...options, budget: 3e-3 }));
  });
}

testOnGpu(
  "allowInt8 rounds nothing for few samples, or levels that are no bytes",
  async (device) => {
    const wide = { name: "int8", symmetric: false };
    for (const [format, samples] of [["q4_0", 64], ["nf4", 65], [wide, 65]]) {
      const [q, x] = [await quantized(45, 512, format), matrix(samples, 512, 2)];
      await assertProduct(await gemm(q, x, { device, allowInt8: true }), q, x.data);
    }
  },
);

testOnGpu("in int8, a NaN spoils its own sample and zeros give zeros", async (device) => {
  const q = await quantized(131, 301, "int4");
  const x = matrix(130, 301, 2);
  x.data.fill(0, 0, 301).fill(NaN, 400, 401);
  const { data } = await gemm(q, x, { device, allowInt8: true });
  assert(data.subarray(0, 131).every((value) => value === 0));
  assert(data.subarray(131, 262).every(Number.isNaN));
  assert(data.subarray(262).every(Number.isFinite));
});

testOnGpu("a repeated call does not take over the rounding of the one before", async (device) => {
  const [q, x] = [await quantized(131, 301, "int4"), matrix(130, 301, 2)];
  using weights = await upload(q, { device });
  using resident = await upload(x, { device });
  (await gemm(weights, resident, { allowInt8: true })).dispose();
  using exact = await gemm(weights, resident);
  await assertProduct(await download(exact), q, x.data);
});
