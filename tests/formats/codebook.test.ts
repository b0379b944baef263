import assert from "node:assert/strict";
import { dequantize, quantize } from "../../mod.ts";
import { testOnBoth } from "../support/backends.ts";
import { assertSame, matrix, roundTrip } from "../support/checks.ts";
import { gaussian } from "../support/inputs.ts";

for (const [length, bits] of [[2, 1], [5, 3], [256, 8]]) {
  testOnBoth(
    `a table of ${length} takes ${bits} bits, and gives the nearest entry`,
    async (device) => {
      const values = gaussian(length, 3).sort();
      const weights = matrix(17, 37);
      const q = await quantize(weights, { name: "codebook", values }, { device });
      assert.deepEqual(q.format, { name: "codebook", values: [...values] });
      assert.deepEqual(Object.keys(q), ["format", "shape", "data"]);
      assert.equal(q.data.length, Math.ceil(17 * 37 * bits / 8));
      const nearest = (x) => values.reduce((a, b) => Math.abs(b - x) < Math.abs(a - x) ? b : a);
      assertSame((await dequantize(q, { device })).data, weights.data.map(nearest));
    },
  );
}

testOnBoth("with a blockSize, each block is divided by its largest magnitude", async (device) => {
  const format = { name: "codebook", values: [-1, 0, 0.5, 1], blockSize: 3 };
  const back = await roundTrip(Float32Array.of(-8, 3, 1, 0.2, 0.25, 0.13, 0), format, { device });
  assert.deepEqual(back, Float32Array.of(-8, 4, 0, 0.25, 0.25, 0.125, 0));
});

Deno.test("a table that is too short, too long, unsorted or not finite is refused", async () => {
  const refuses = (values, message) =>
    assert.rejects(quantize(gaussian(4), { name: "codebook", values }), message);
  await refuses(undefined, /needs 2 to 256 values, not 0/);
  await refuses([1], /needs 2 to 256 values, not 1/);
  await refuses(gaussian(257).sort(), /not 257/);
  await refuses([0, 2, 1], /value 2 is less than the one before it/);
  await refuses([0, NaN], /value 1 is NaN/);
});
