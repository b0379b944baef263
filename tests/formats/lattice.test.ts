import assert from "node:assert/strict";
import { dequantize, describeFormat, formatNames, quantize } from "../../mod.ts";
import { ranksOf } from "../../src/formats/lattice/points.ts";
import { PointTree } from "../../src/formats/lattice/tree.ts";
import { traitsOf } from "../../src/formats/table.ts";
import { testOnBoth } from "../support/backends.ts";
import { matrix } from "../support/checks.ts";
import { gaussian, importance } from "../support/inputs.ts";
import { squaredError } from "../support/vectors.ts";
import { warningsOf } from "../support/warnings.ts";

const LATTICES = formatNames.filter((name) => describeFormat(name).family === "lattice");

for (const format of LATTICES) {
  Deno.test(`the tree of ${format} finds the nearest of all its points`, () => {
    const { points: set, indexBits } = traitsOf("test", format).levels;
    const points = ranksOf(set).map((ranks) => ranks.map((rank) => set.levels[rank]));
    assert.equal(points.length, 2 ** indexBits);
    const tree = new PointTree(set);
    for (let seed = 0; seed < 50; seed++) {
      const targets = Float64Array.from(gaussian(set.size, seed), (x) => x * set.levels.at(-1));
      const weights = Float64Array.from(importance(set.size, seed));
      const errors = points.map((point) => squaredError(targets, point, weights));
      const least = Math.min(...errors);
      assert(Math.abs(tree.search(targets, weights, 0, Infinity) / least - 1) < 1e-12);
      assert.equal(errors[tree.found], least);
      assert.equal(tree.search(targets, weights, 0, 0.999 * least), Infinity);
    }
  });
}

Deno.test("a format that needs importance says so once when it has none", async () => {
  const weights = matrix(2, 256), device = "cpu";
  const warnings = (format, options) =>
    warningsOf(() => quantize(weights, format, { device, ...options }));
  assert.deepEqual(await warnings("iq2_xs", { importance: importance(256) }), []);
  assert.deepEqual(await warnings("iq2_xs", { activations: matrix(9, 256) }), []);
  assert.deepEqual(await warnings("iq3_s"), []);
  assert.match((await warnings("iq2_xs")).join(), /iq2_xs with no importance.*--imatrix/);
  assert.deepEqual(await warnings("iq2_xs"), []);
});

for (const [format, tooLarge] of [["iq3_s", 1e9], ["nvfp4", 2785], ["q1_0", 1e9]]) {
  testOnBoth(`${format} refuses a value that would overflow its scale`, async (device) => {
    const weights = matrix(16, 256);
    weights.data[3 * 256 + 77] = -tooLarge;
    await assert.rejects(quantize(weights, format, { device }), /\[3, 77\] is too large/);
  });
}

testOnBoth("the padding of a row does not shrink q1_0's scale", async (device) => {
  const data = gaussian(16 * 132).map(Math.sign);
  const q = await quantize({ data, shape: [16, 132] }, "q1_0", { device });
  assert.deepEqual((await dequantize(q, { device: "cpu" })).data, data);
});
