import assert from "node:assert/strict";
import { quantize } from "../../mod.ts";
import { testOnBoth, testOnGpu } from "../support/backends.ts";
import { assertSameTensor, matrix, nameOf, roundTrip } from "../support/checks.ts";

const FORMATS = [
  { name: "fp4", blockSize: 32 },
  { name: "codebook", values: [-1, -0.1, 0.3, 0.9, 1] },
  { name: "int3", symmetric: false, blockSize: 32 },
];
const rounding = "stochastic";

for (const format of FORMATS) {
  testOnBoth(`stochastic ${nameOf(format)} is unbiased`, async (device) => {
    const row = Float32Array.from({ length: 32 }, (_, i) => i === 31 ? 1 : Math.sin(i) * 0.7);
    const rows = 4096;
    const data = Float32Array.from({ length: rows * 32 }, (_, i) => row[i % 32]);
    const back = await roundTrip({ data, shape: [rows, 32] }, format, {
      device,
      rounding,
      seed: 1,
    });
    // The last value is the largest, and rounding the zero point may leave it beyond the levels.
    for (let col = 0; col < 31; col++) {
      const column = back.filter((_, i) => i % 32 === col);
      const gap = Math.max(...column) - Math.min(...column);
      const bias = column.reduce((sum, value) => sum + value) / rows - row[col];
      const beyond = gap === 0 && Math.abs(row[col]) > 0.6;
      assert(beyond || Math.abs(bias) <= 4 * gap / 2 / Math.sqrt(rows) + 1e-6, `${bias} in ${col}`);
    }
  });

  testOnGpu(`stochastic ${nameOf(format)} repeats across back ends`, async (device) => {
    const weights = matrix(2048, 32);
    const seeded = (device, seed) => quantize(weights, format, { device, rounding, seed });
    const expected = await seeded("cpu", 7);
    assertSameTensor(await seeded(device, 7), expected);
    assert.notDeepEqual((await seeded(device, 8)).data, expected.data);
    assert.notDeepEqual((await seeded(device, 7 + 2 ** 32)).data, expected.data);
  });
}
