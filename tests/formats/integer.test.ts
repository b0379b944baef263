import assert from "node:assert/strict";
import { dequantize, quantize } from "../../mod.ts";
import { testOnBoth } from "../support/backends.ts";
import { matrix, roundTrip, sqnr } from "../support/checks.ts";

testOnBoth("int4 has eight codes a word, low nibble first, around a zero of 8", async (device) => {
  const data = Float32Array.of(-4, -3.5, -0.5, 0, 0.5, 1, 3, 3.5, 2);
  const q = await quantize(data, "int4", { device });
  assert.deepEqual(q.format, { name: "int4", blockSize: 128, symmetric: true });
  assert.deepEqual(new Uint32Array(q.data.buffer), Uint32Array.of(0xfea98710, 0xc));
  assert.deepEqual(q.scales, Float16Array.of(0.5));
  assert.deepEqual((await dequantize(q, { device })).data, data);
});

testOnBoth("zero points are packed across rows, one block's run after another", async (device) => {
  const data = Float32Array.of(-1, 14, -2, 13, -3, 12, -4, 11);
  const format = { name: "int4", blockSize: 2, symmetric: false };
  const q = await quantize({ data, shape: [2, 4] }, format, { device });
  assert.deepEqual(new Uint32Array(q.zeros.buffer), Uint32Array.of(0x31, 0x42));
  assert.deepEqual((await dequantize(q, { device })).data, data);
});

testOnBoth("int4 in groups of 128 reaches the expected Gaussian SQNR", async (device) => {
  const weights = matrix(256, 2048);
  for (const [symmetric, expected] of [[true, 19.11], [false, 19.95]]) {
    const found = sqnr(
      weights.data,
      await roundTrip(weights, { name: "int4", symmetric }, { device }),
    );
    assert(found > expected - 0.02, `${found} dB`);
  }
});

testOnBoth("no integer width errs by more than half its scale", async (device) => {
  const weights = matrix(16, 512);
  for (const format of ["int2", "int3", "int4", "int5", "int6", "int7", "int8", "q8_split"]) {
    const q = await quantize(weights, format, { device });
    (await dequantize(q, { device })).data.forEach((value, i) => {
      const scale = q.scales[Math.floor(i / q.format.blockSize)];
      assert(Math.abs(value - weights.data[i]) <= 0.50001 * Math.abs(scale), `${format} at ${i}`);
    });
  }
});

testOnBoth('blockSize "row" gives each row one scale', async (device) => {
  const weights = matrix(3, 9001);
  const q = await quantize(weights, { name: "int8", blockSize: "row" }, { device });
  assert.equal(q.scales.length, 3);
  assert(sqnr(weights.data, (await dequantize(q, { device })).data) > 41);
});

testOnBoth("q8_split keeps signed bytes, and an f32 scale for each 32", async (device) => {
  const data = Float32Array.from({ length: 64 }, (_, i) => i < 32 ? i - 127 : (i + 64) / 4);
  const q = await quantize(data, "q8_split", { device });
  assert.deepEqual(q.scales, Float32Array.of(1, 0.25));
  assert.deepEqual([...new Int8Array(q.data.buffer)], [...data].map((v, i) => i < 32 ? v : 4 * v));
});
