// Work that is larger than a binding or a dispatch, on a device whose limits were lowered.

import assert from "node:assert/strict";
import { dequantize, download, gemm, gemv, quantize, upload } from "../../mod.ts";
import { Gpu } from "../../src/gpu/gpu.ts";
import { cramped, testOnGpu } from "../support/backends.ts";
import {
  assertProduct,
  assertSame,
  assertSameTensor,
  matrix,
  nameOf,
  REPRESENTATIVES,
  roundTrip,
} from "../support/checks.ts";
import { gaussian, importance } from "../support/inputs.ts";
import { chosenLimits, TINY } from "../support/limits.ts";

const cpu = { device: "cpu" };
const device = cramped;

if (chosenLimits) {
  testOnGpu(`the suite runs under ${chosenLimits} limits`, (shared) => {
    const { bindingBytes, workgroupBytes } = Gpu.of(shared).limits;
    assert.equal(bindingBytes, chosenLimits === "tiny" ? TINY.bindingBytes : 128 << 20);
    assert.equal(workgroupBytes, 16384);
    assert(!shared.features.has("timestamp-query"));
  });
}

for (const format of REPRESENTATIVES) {
  for (const [what, rows, cols] of [["many rows", 701, 301], ["long rows", 2, 150_001]]) {
    testOnGpu(`${nameOf(format)} with ${what} is split without a trace`, async () => {
      const tensor = matrix(rows, cols);
      const expected = await quantize(tensor, format, cpu);
      assertSameTensor(await quantize(tensor, format, { device }), expected, "from the host");

      using floats = await upload(tensor, { device });
      using weights = await quantize(floats, format);
      using copy = await upload(weights);
      assertSameTensor(await download(copy), expected, "resident");
      using back = await dequantize(weights, { output: "f16" });
      assertSameTensor(await download(back), await dequantize(expected, { ...cpu, output: "f16" }));
      assertSameTensor(await dequantize(expected, { device }), await dequantize(expected, cpu));

      const options = { alpha: 3, bias: gaussian(rows, 3) };
      const x = gaussian(cols, 2);
      await assertProduct(await gemv(weights, x, options), expected, x, options);
    });
  }
}

testOnGpu("activations and results larger than a binding are split", async () => {
  for (const [rows, cols, samples] of [[701, 301, 40], [20_001, 5, 2], [3, 20_001, 2]]) {
    const q = await quantize(matrix(rows, cols), "q4_0", cpu);
    const x = matrix(samples, cols, 2);
    const options = { bias: gaussian(rows, 3) };
    await assertProduct(await gemm(q, x, { device, ...options }), q, x.data, options);
  }
});

testOnGpu("stochastic rounding and importance do not depend on the split", async (roomy) => {
  const tensor = matrix(70, 512);
  const options = { rounding: "stochastic", seed: 3 };
  const expected = await quantize(tensor, "nf4", { ...cpu, ...options });
  assertSameTensor(await quantize(tensor, "nf4", { device, ...options }), expected);
  for (
    const [weights, format] of [[tensor, "nf4"], [matrix(2, 40_000), "q4_0"], [
      matrix(2, 40_000),
      "int4",
    ], [matrix(2, 40_000), "nf4"]]
  ) {
    const weighted = { importance: importance(weights.shape[1]) };
    const whole = await roundTrip(weights, format, { device: roomy, ...weighted });
    assertSame(await roundTrip(weights, format, { device, ...weighted }), whole, format);
  }
});

testOnGpu("a fault in a later piece keeps its position", async () => {
  const tensor = matrix(701, 301);
  tensor.data[650 * 301 + 17] = 1e30;
  for (const format of ["q4_0", REPRESENTATIVES[2]]) {
    await assert.rejects(quantize(tensor, format, { device }), /\[650, 17\] is too large/);
  }
});
