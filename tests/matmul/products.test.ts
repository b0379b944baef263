import assert from "node:assert/strict";
import { dequantize, download, formatNames, gemm, gemv, quantize, upload } from "../../mod.ts";
import { hardware, testOnBoth, testOnGpu } from "../support/backends.ts";
import {
  assertProduct,
  assertSameTensor,
  matrix,
  nameOf,
  REPRESENTATIVES,
} from "../support/checks.ts";
import { gaussian, heavyTailed } from "../support/inputs.ts";

const cpu = { device: "cpu" };
const quantized = (rows, cols, format) => quantize(matrix(rows, cols), format, cpu);

for (const format of formatNames) {
  testOnBoth(`${format} serves gemv, gemm and download from one upload`, async (device) => {
    const q = await quantized(45, 512, format);
    using weights = await upload(q, { device });
    const options = { alpha: -0.75, bias: gaussian(45, 4), device };
    const x = matrix(37, 512, 2, heavyTailed);
    await assertProduct(await gemm(weights, x, options), q, x.data, options, "gemm");
    const vector = x.data.subarray(0, 512);
    await assertProduct(await gemv(weights, vector, options), q, vector, options, "gemv");
    assertSameTensor(await download(weights), q);
  });
}

for (const format of [...REPRESENTATIVES, "q4_k"]) {
  testOnGpu(`${nameOf(format)} multiplies at awkward sizes`, async (device) => {
    // Odd rows of each, few and long rows that are split, and one of each kernel's batches.
    // On a real GPU, the kernel for many samples takes only work that fills it.
    const many = hardware ? [[899, 4001, 130]] : [];
    for (const [rows, cols, samples] of [[131, 301, 3], [131, 301, 130], [3, 30001, 1], ...many]) {
      const q = await quantized(rows, cols, format);
      const x = matrix(samples, cols, 2);
      const options = { alpha: 2, bias: gaussian(rows, 3) };
      const result = await gemm(q, x, { device, ...options });
      assert.deepEqual(result.shape, [samples, rows]);
      await assertProduct(result, q, x.data, options, `${rows}×${cols}×${samples}`);
    }
  });
}

testOnGpu("batches on either side of each change of kernel are right", async (device) => {
  const q = await quantized(45, 512, "q4_0");
  for (const samples of [2, 4, 5, 8, 9, 96, 97]) {
    const x = matrix(samples, 512, samples);
    await assertProduct(await gemm(q, x, { device }), q, x.data, {}, `${samples}`);
  }
});

testOnGpu("a few samples multiply at awkward sizes", async (device) => {
  for (const [rows, cols, samples] of [[8209, 70, 4], [131, 301, 7], [3, 9001, 19]]) {
    const [q, x] = [await quantized(rows, cols, "q5_0"), matrix(samples, cols, 2)];
    const options = { alpha: 2, bias: gaussian(rows, 3) };
    await assertProduct(await gemm(q, x, { device, ...options }), q, x.data, options, `${cols}`);
  }
});

testOnGpu(
  "a huge activation against a zero weight, or a large mean, costs no accuracy",
  async (device) => {
    const weights = matrix(45, 512);
    for (let row = 0; row < 45; row++) weights.data[row * 512 + 7] = 0;
    const q = await quantize(weights, "q4_0", cpu);
    for (
      const x of [
        gaussian(512, 2).fill(1e7, 7, 8),
        gaussian(512, 2).map((value) => value + 1000),
      ]
    ) {
      await assertProduct(await gemv(q, x, { device }), q, x);
    }
  },
);

testOnBoth("activations and bias may be f16, bf16 or f64, and sums outgrow f16", async (device) => {
  const q = await quantized(45, 512, "q4_0");
  const large = gaussian(512, 2).map((value) => 1e4 * value);
  for (const output of ["f16", "bf16"]) {
    const [x, bias] = [
      await dequantize(large, { ...cpu, output }),
      Float64Array.from(gaussian(45)),
    ];
    const values = (await dequantize(x, cpu)).data;
    await assertProduct(await gemv(q, x, { device, bias }), q, values, { bias });
    using resident = await upload(x, { device });
    await assertProduct(await gemv(q, resident, { resident: false }), q, values);
  }
});

testOnBoth("the result is rounded once, to the type asked for", async (device) => {
  const q = await quantized(45, 512, "q4_0");
  const x = matrix(3, 512, 2);
  const wide = await gemm(q, x, { device });
  for (const output of ["f16", "bf16"]) {
    const expected = await dequantize(wide, { ...cpu, output });
    assertSameTensor(await gemm(q, x, { device, output }), expected);
    using resident = await gemm(q, x, { device, output, resident: true });
    assertSameTensor(await download(resident), expected);
  }
});

testOnBoth("plain floats serve as weights, unless they are not finite", async (device) => {
  const weights = matrix(45, 512);
  const x = gaussian(512, 2);
  using resident = await upload(weights, { device });
  for (const given of [weights, resident, resident]) {
    await assertProduct(await gemv(given, x, { device }), weights, x);
  }
  weights.data[513] = NaN;
  await assert.rejects(
    gemv(weights, x, { device }),
    /Cannot multiply: the value at \[1, 1\] is NaN/,
  );
});

testOnBoth("leading axes are kept, and empty ones too", async (device) => {
  const stacked = await quantize({ data: gaussian(48 * 512), shape: [2, 24, 512] }, "q4_0", cpu);
  assert.deepEqual((await gemv(stacked, gaussian(512), { device })).shape, [2, 24]);
  const x = { data: gaussian(4 * 512), shape: [4, 1, 512] };
  assert.deepEqual((await gemm(stacked, x, { device })).shape, [4, 1, 2, 24]);

  const none = new Float32Array();
  assert.deepEqual(await gemm(stacked, { data: none, shape: [0, 512] }, { device }), {
    data: none,
    shape: [0, 2, 24],
  });
  assert.deepEqual(await gemv(await quantized(0, 32, "q4_0"), gaussian(32), { device }), {
    data: none,
    shape: [0],
  });
  const [narrow, bias] = [await quantized(2, 0, "q4_0"), Float32Array.of(5, 6)];
  const empty = { data: none, shape: [2, 0] };
  assert.deepEqual((await gemm(narrow, empty, { device, bias })).data, Float32Array.of(5, 6, 5, 6));
  assert.deepEqual((await gemm(narrow, empty, { device })).data, new Float32Array(4));
});

Deno.test("operands that do not go together are refused with both shapes", async () => {
  const q = await quantized(4, 64, "q4_0");
  await assert.rejects(gemv(q, gaussian(63)), /\[4, 64\] need a vector of 64 values.*\[63\]/);
  await assert.rejects(gemv(q, matrix(2, 32)), /gemm takes several/);
  await assert.rejects(gemm(q, matrix(64, 2)), /need activations of shape \[n, 64\].*\[64, 2\]/);
  await assert.rejects(gemv(q, gaussian(64), { bias: gaussian(5) }), /a bias of 4 values/);
  await assert.rejects(gemv(q, gaussian(64), { alpha: NaN }), /alpha must be a finite/);
});
