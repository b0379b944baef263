import assert from "node:assert/strict";
import {
  compare,
  dequantize,
  estimateQuantiles,
  fitCodebook,
  quantize,
  upload,
} from "../../mod.ts";
import { gaussian, heavyTailed } from "../support/inputs.ts";

const device = "cpu";

async function sqnrThrough(data, format) {
  const quantized = await quantize(data, format, { device });
  return (await compare(data, quantized, { device })).sqnr;
}

function assertIsTable(values) {
  assert.ok(values.length >= 2 && values.length <= 256, `${values.length} values`);
  values.forEach((value, i) => {
    assert.ok(Number.isFinite(value) && value === Math.fround(value), `${value} is no f32`);
    assert.ok(i === 0 || values[i - 1] < value, `entry ${i} does not ascend`);
  });
}

/** The SQNR of a table on the normal distribution itself, by numerical integration. */
function sqnrOnNormal(table) {
  const step = 1e-4;
  let [error, level] = [0, 0];
  for (let x = -8; x < 8; x += step) {
    while (x > (table[level] + table[level + 1]) / 2) level++;
    error += (x - table[level]) ** 2 * Math.exp(-x * x / 2) * step / Math.sqrt(2 * Math.PI);
  }
  return -10 * Math.log10(error);
}

Deno.test("fitCodebook reaches Lloyd-Max's Gaussian figures at 2, 3 and 4 bits", async () => {
  const data = gaussian(2 ** 18);
  for (const [levels, optimum] of [[4, 9.30], [8, 14.62], [16, 20.22]]) {
    const values = await fitCodebook(data, { levels });
    assertIsTable(values);
    assert.equal(values.length, levels);
    assert.ok(sqnrOnNormal(values) > optimum - 0.01, `${levels}: ${sqnrOnNormal(values)} dB`);
  }
});

Deno.test("fitCodebook reaches the 8-bit figure on a tensor large enough to be sampled", async () => {
  const values = await fitCodebook(gaussian(2 ** 22), { levels: 256 });
  assertIsTable(values);
  assert.equal(values.length, 256);
  assert.ok(sqnrOnNormal(values) > 43.85 - 0.02, `${sqnrOnNormal(values)} dB`);
});

Deno.test("fitCodebook finds the best of all tables for a short list", async () => {
  const data = heavyTailed(24).sort();
  const errorOf = (part) => {
    const mean = part.reduce((sum, x) => sum + x, 0) / part.length;
    return part.reduce((sum, x) => sum + (x - mean) ** 2, 0);
  };
  const best = (part, levels) =>
    levels === 1 ? errorOf(part) : Math.min(
      ...Array.from(part.subarray(1), (_, i) => {
        return errorOf(part.subarray(0, i + 1)) + best(part.subarray(i + 1), levels - 1);
      }),
    );
  const values = await fitCodebook(data, { levels: 4 });
  const error = data.reduce((sum, x) => sum + Math.min(...values.map((v) => (x - v) ** 2)), 0);
  assert.ok(Math.abs(error / best(data, 4) - 1) < 1e-12);
});

Deno.test("outliers get levels of their own, and the rest are fitted as without them", async () => {
  for (const count of [2 ** 17, 2 ** 22]) {
    const data = gaussian(count);
    data.set([-1e30, 1e4, 3e38], 12_345);
    const values = await fitCodebook(data, { levels: 19 });
    assert.deepEqual([values[0], values[17], values[18]], [...data.subarray(12_345, 12_348)]);
    assert.ok(sqnrOnNormal(values.slice(1, 17)) > 20.22 - 0.02);
  }
});

Deno.test("a fit follows its data to any offset and scale", async () => {
  for (const [offset, scale] of [[1000, 0.1], [0, 1e-30], [0, 1e30]]) {
    const values = await fitCodebook(gaussian(2 ** 16).map((x) => offset + scale * x), {
      levels: 8,
    });
    assert.ok(sqnrOnNormal(values.map((value) => (value - offset) / scale)) > 14.62 - 0.02);
  }
});

Deno.test("a table fitted per block beats nf4 and the quantiles, in the same bytes", async () => {
  const [data, blockSize] = [heavyTailed(2 ** 15), 64];
  const sqnrOf = async (makeTable) => {
    const values = await makeTable(data, { levels: 16, blockSize });
    assert.ok(values[0] >= -1 && values[15] <= 1);
    return await sqnrThrough(data, { name: "codebook", values, blockSize });
  };
  const fitted = await sqnrOf(fitCodebook);
  assert.ok(fitted > await sqnrThrough(data, { name: "nf4", blockSize }) + 0.5);
  assert.ok(fitted > await sqnrOf(estimateQuantiles));
});

Deno.test("a fit per block favours large blocks, and ignores those of zeros", async () => {
  const data = Float32Array.of(100, 50, 0, 0, 1, -1, -1);
  const [low, high] = await fitCodebook(data, { levels: 2, blockSize: 2 });
  assert.equal(low, Math.fround((0.5 * 100 ** 2 - 2) / (100 ** 2 + 2)));
  assert.equal(high, 1);
});

Deno.test("estimateQuantiles gives the middle of each equally full bin", async () => {
  const ramp = Float32Array.from({ length: 1000 }, (_, i) => 999 - i);
  assert.deepEqual(await estimateQuantiles(ramp, { levels: 4 }), [124.5, 374.5, 624.5, 874.5]);

  const normalQuantiles = [-1.1503, -0.3186, 0.3186, 1.1503];
  const values = await estimateQuantiles(gaussian(3_000_000), { levels: 4 });
  values.forEach((value, i) => assert.ok(Math.abs(value - normalQuantiles[i]) < 0.005, `${value}`));
});

Deno.test("estimateQuantiles lists a repeated quantile once", async () => {
  const sparse = gaussian(10_000).map((x) => Math.abs(x) > 1 ? x : 0);
  const values = await estimateQuantiles(sparse, { levels: 16 });
  assertIsTable(values);
  assert.ok(values.includes(0) && values.length < 16);

  const nearlyConstant = gaussian(10_000).fill(3, 100);
  assertIsTable(await estimateQuantiles(nearlyConstant, { levels: 4 }));
});

for (const makeTable of [fitCodebook, estimateQuantiles]) {
  const { name } = makeTable;

  Deno.test(`${name} keeps few distinct values exactly`, async () => {
    const data = Float32Array.of(2, -0, 0, 0.1, 2, 2, 2, 2, -7);
    assert.deepEqual(await makeTable(data, { levels: 4 }), [-7, 0, Math.fround(0.1), 2]);
    for (const constant of [0, -3, 1e30]) {
      for (const blockSize of [undefined, 32]) {
        const flat = new Float32Array(100).fill(constant);
        const values = await makeTable(flat, { blockSize });
        assert.equal(await sqnrThrough(flat, { name: "codebook", values, blockSize }), Infinity);
      }
    }
  });

  Deno.test(`${name} takes any kind of tensor, and leaves it as it was`, async () => {
    const quantized = await quantize({ data: gaussian(2048), shape: [8, 256] }, "q8_0", { device });
    const { data } = await dequantize(quantized, { device });
    const before = data.slice();
    const expected = await makeTable(data, { levels: 16 });
    assert.deepEqual(data, before);
    using resident = await upload(quantized);
    for (const tensor of [quantized, resident, { data: new Float64Array(data), shape: [2048] }]) {
      assert.deepEqual(await makeTable(tensor, { levels: 16 }), expected);
    }
  });

  Deno.test(`${name} names what is wrong with its input`, async () => {
    const data = gaussian(6);
    await assert.rejects(makeTable(new Float32Array(0)), /Cannot .*empty/);
    await assert.rejects(makeTable({ data: data.with(4, NaN), shape: [2, 3] }), /NaN.*\[1, 1\]/);
    await assert.rejects(makeTable(Float64Array.of(1, 1e300)), /1e\+300.*\[1\]/);
    await assert.rejects(makeTable({ data, shape: [2, 4] }), /shape/);
    for (const levels of [1, 257, 2.5, "16"]) {
      await assert.rejects(makeTable(data, { levels }), /levels must be .* 2 to 256/);
    }
    await assert.rejects(makeTable(data, { blockSize: 0 }), /blockSize/);
  });
}
