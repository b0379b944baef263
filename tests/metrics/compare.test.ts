import assert from "node:assert/strict";
import { compare, dequantize, quantize, upload } from "../../mod.ts";
import { cramped, plainDevice, testOnGpu } from "../support/backends.ts";
import { gaussian, heavyTailed } from "../support/inputs.ts";

/** Relative error budgets against the textbook formulas. */
const BUDGET = { host: 1e-10, gpu: 1e-6 };

/** Every figure by its textbook formula, for moderate values with no mask. */
function textbook(x, y) {
  const [xs, ys] = [Array.from(x), Array.from(y)];
  const mean = (term) => xs.reduce((sum, a, i) => sum + term(a, ys[i]), 0) / xs.length;
  const peak = (term) =>
    xs.map((a, i) => [term(a, ys[i]), i]).reduce((best, next) => next[0] > best[0] ? next : best);
  const [min, max] = [-peak((a) => -a)[0], peak((a) => a)[0]];
  const [maxAbs, maxAbsIndex] = peak((a, b) => Math.abs(b - a));
  const [maxRel, maxRelIndex] = peak((a, b) => a === 0 ? -1 : Math.abs((b - a) / a));
  const rmse = Math.sqrt(mean((a, b) => (b - a) ** 2));
  const cosineAbout = (p, q) =>
    mean((a, b) => (a - p) * (b - q)) /
    Math.sqrt(mean((a) => (a - p) ** 2) * mean((_, b) => (b - q) ** 2));
  return {
    count: xs.length,
    masked: 0,
    nonFinite: 0,
    min,
    max,
    maxAbs,
    maxAbsIndex,
    maxRel,
    maxRelIndex,
    meanAbs: mean((a, b) => Math.abs(b - a)),
    bias: mean((a, b) => b - a),
    rmse,
    nrmse: rmse / (max - min),
    sqnr: 10 * Math.log10(mean((a) => a * a) / rmse ** 2),
    psnr: 20 * Math.log10((max - min) / rmse),
    pearson: cosineAbout(mean((a) => a), mean((_, b) => b)),
    cosine: cosineAbout(0, 0),
  };
}

function assertAgrees(actual, expected, budget) {
  // What the budget is relative to, for the figures that may themselves be near zero.
  const yardsticks = { bias: expected.meanAbs, sqnr: 10, psnr: 10, pearson: 1, cosine: 1 };
  for (const [name, value] of Object.entries(expected)) {
    const allowed = budget * (yardsticks[name] ?? Math.abs(value));
    const agrees = actual[name] === value || Math.abs(actual[name] - value) <= allowed;
    assert.ok(agrees, `${name} is ${actual[name]}, not ${value}`);
  }
}

function withNoise(values, size) {
  const noise = gaussian(values.length, 11);
  return values.map((x, i) => x + size * noise[i]);
}

/** Tests the host's reduction, and the GPU's with a resident approximation. */
function testBoth(name, body) {
  Deno.test(`${name} (host)`, () => body(compare, BUDGET.host));
  testOnGpu(name, (device) =>
    body(async (reference, approximation, options) => {
      using resident = await upload(approximation, { device });
      return await compare(reference, resident, options);
    }, BUDGET.gpu));
}

testBoth("a small case gives the figures worked out by hand", async (compare, budget) => {
  const stats = await compare(Float32Array.of(1, -2, 0, 5), Float32Array.of(2, -2, -3, 5));
  assertAgrees(stats, {
    count: 4,
    maxAbs: 3,
    maxAbsIndex: 2,
    maxRel: 1,
    maxRelIndex: 0,
    meanAbs: 1,
    bias: -0.5,
    rmse: Math.sqrt(2.5),
    nrmse: Math.sqrt(2.5) / 7,
    sqnr: 10 * Math.log10(3),
    psnr: 10 * Math.log10(49 / 2.5),
    pearson: 29 / Math.sqrt(26 * 41),
    cosine: 31 / Math.sqrt(30 * 42),
  }, budget);
});

testBoth("every figure follows its formula, at any length", async (compare, budget) => {
  for (const count of [2, 129, 8192, 8193, 50_001]) {
    const x = heavyTailed(count);
    for (const y of [withNoise(x, 0.01), gaussian(count), x.map((a) => -1e-6 * a + 1e-5)]) {
      const { maxAbsIndex: _, ...expected } = textbook(x, y);
      assertAgrees(await compare(x, y), expected, budget);
    }
    const y = withNoise(x, 0.1);
    assertAgrees(await compare(x, y), textbook(x, y), budget);
  }
});

testBoth("tiny, huge and far-offset values lose no accuracy", async (compare, budget) => {
  for (const [offset, scale] of [[0, 1e-19], [0, 1e30], [0, 5e37], [0, 1e-41], [1e6, 1]]) {
    const x = gaussian(20_000).map((a) => offset + scale * a);
    const y = withNoise(x, 0.1 * scale);
    assertAgrees(await compare(x, y), textbook(x, y), budget);
  }
});

testBoth("a huge exact value does not drown tiny errors beside it", async (compare, budget) => {
  const x = gaussian(1000).map((a) => a * 1e-19).with(500, 1e30);
  const y = withNoise(x, 1e-21);
  assertAgrees(await compare(x, y), textbook(x, y), budget);
});

testBoth("an error beyond the largest f32 is still finite", async (compare, budget) => {
  const [x, y] = [Float32Array.of(3e38, 1e-40, 1), Float32Array.of(-3e38, 1e38, 2)];
  assertAgrees(await compare(x, y), textbook(x, y), budget);
});

testBoth("pearson and cosine keep their distance from 1", async (compare) => {
  const x = gaussian(20_000);
  const y = withNoise(x, 1e-4);
  const [stats, expected] = [await compare(x, y), textbook(x, y)];
  for (const name of ["pearson", "cosine"]) {
    assert.ok(Math.abs((1 - stats[name]) / (1 - expected[name]) - 1) < 1e-4, name);
  }
});

testBoth("of equal errors the first is reported", async (compare) => {
  const x = new Float32Array(30_000).fill(3);
  const y = x.map((a, i) => i >= 9001 && i % 7 === 6 ? 0 : a);
  const { maxAbsIndex, maxRelIndex } = await compare(x, y);
  assert.deepEqual([maxAbsIndex, maxRelIndex], [9001, 9001]);
});

testBoth("masked values are skipped and counted", async (compare, budget) => {
  const isMasked = (i) => i < 10_000 || i % 5 === 0;
  const x = gaussian(30_000).map((a, i) => isMasked(i) ? [NaN, -Infinity, 1e20][i % 3] : a);
  const y = withNoise(x, 0.01).with(0, 7).with(2, NaN);
  const kept = Array.from(x.keys()).filter((i) => !isMasked(i));
  const expected = textbook(kept.map((i) => x[i]), kept.map((i) => y[i]));
  expected.masked = x.length - kept.length;
  expected.maxAbsIndex = kept[expected.maxAbsIndex];
  expected.maxRelIndex = kept[expected.maxRelIndex];
  assertAgrees(await compare(x, y, { fillValue: 1e20 }), expected, budget);
  assertAgrees(await compare({ data: x, shape: [x.length], fillValue: 1e20 }, y), expected, budget);
});

testBoth("the fill value is rounded to the reference's type, and 0 matches −0", async (compare) => {
  const y = Float32Array.of(1, 2, 3);
  assert.equal((await compare(Float16Array.of(-999.9, 2, 3), y, { fillValue: -999.9 })).masked, 1);
  assert.equal((await compare(Float32Array.of(0, -0, 3), y, { fillValue: 0 })).masked, 2);
  const own = { data: Float32Array.of(1, 1, 3), shape: [3], fillValue: 1 };
  assert.equal((await compare(own, y, { fillValue: 3 })).masked, 1);
});

testBoth("a NaN or infinity in the approximation is an infinite error", async (compare) => {
  const x = gaussian(20_000);
  const stats = await compare(x, x.with(9000, NaN).with(9001, Infinity).with(19_999, -Infinity));
  assertAgrees(stats, { nonFinite: 3, masked: 0, maxAbsIndex: 9000, maxRelIndex: 9000 }, 0);
  assert.deepEqual([stats.maxAbs, stats.rmse, stats.sqnr], [Infinity, Infinity, -Infinity]);
  assert.deepEqual([stats.bias, stats.pearson, stats.cosine], [NaN, NaN, NaN]);
});

testBoth("equal tensors are a perfect match, even constant ones", async (compare) => {
  for (const x of [gaussian(100), new Float32Array(100), Float32Array.of(0.1)]) {
    const perfect = { maxAbs: 0, nrmse: 0, sqnr: Infinity, psnr: Infinity, pearson: 1, cosine: 1 };
    assertAgrees(await compare(x, x), perfect, 0);
  }
});

testBoth("a constant reference has no range and no correlation", async (compare) => {
  const x = new Float32Array(20_001).fill(0.1);
  const { nrmse, psnr, pearson } = await compare(x, withNoise(x, 0.01));
  assert.deepEqual([nrmse, psnr, pearson], [Infinity, -Infinity, NaN]);
});

testBoth("with nothing to compare, the averages are NaN", async (compare) => {
  for (const x of [new Float32Array(0), Float32Array.of(NaN, Infinity)]) {
    const { count, masked, maxAbs, maxAbsIndex, rmse, sqnr } = await compare(x, x);
    assert.deepEqual(
      [count, masked, maxAbs, maxAbsIndex, rmse, sqnr],
      [0, x.length, 0, -1, NaN, NaN],
    );
  }
});

testBoth(
  "quantized, f16, f64 and subarray operands stand for their values",
  async (compare, budget) => {
    const x = { data: gaussian(3 * 100 + 1).subarray(1), shape: [3, 100] };
    for (const format of ["q4_0", "bf16"]) {
      const quantized = await quantize(x, format, { device: "cpu" });
      const { data } = await dequantize(quantized, { device: "cpu" });
      assertAgrees(await compare(x, quantized), textbook(x.data, data), budget);
      assertAgrees(await compare(quantized, x), textbook(data, x.data), budget);
    }
    const half = new Float16Array(x.data);
    assertAgrees(await compare(x.data, half), textbook(x.data, half), budget);
    const double = Float64Array.from(x.data, (a) => a + 1e-12);
    assertAgrees(await compare(double, x.data), textbook(double, x.data), BUDGET.host);
  },
);

testBoth("mismatched operands are refused", async (compare) => {
  const data = gaussian(6);
  await assert.rejects(compare(data, gaussian(5)), /Cannot compare: .*\[6\].*\[5\]/);
  await assert.rejects(
    compare({ data, shape: [2, 3] }, { data, shape: [3, 2] }),
    /Cannot compare: .*\[2, 3\].*\[3, 2\]/,
  );
  await assert.rejects(compare({ data, shape: [7] }, data), /Cannot compare: .*shape/);
  await assert.rejects(compare(data, data, { fillValue: "0" }), /Cannot compare: .*fillValue/);
});

testBoth("a call reports progress and can be aborted", async (compare) => {
  const x = gaussian(100);
  const reports = [];
  await compare(x, x, { onProgress: (report) => reports.push(report) });
  assert.deepEqual(reports.at(-1), { done: 100, total: 100 });
  await assert.rejects(compare(x, x, { signal: AbortSignal.abort() }), { name: "AbortError" });
});

Deno.test("f64 values whose squares no f64 holds are compared accurately", async () => {
  const x = new Float64Array(gaussian(10_000));
  const y = withNoise(x, 1e-9);
  const { rmse, sqnr, psnr, pearson, cosine } = textbook(x, y);
  for (const scale of [2 ** -900, 2 ** 900]) {
    const stats = await compare(x.map((a) => a * scale), y.map((b) => b * scale));
    assertAgrees(stats, { rmse: rmse * scale, sqnr, psnr, pearson, cosine }, BUDGET.host);
  }
});

testOnGpu("tensors beyond one binding and one dispatch are compared whole", async () => {
  const x = gaussian(100_001);
  const y = withNoise(x, 0.01).with(99_000, 9);
  const fewWorkgroups = await plainDevice({ workgroups: 3 });
  for (const device of [cramped, fewWorkgroups]) {
    using reference = await upload(x, { device });
    using approximation = await upload(y, { device });
    assertAgrees(await compare(reference, approximation), textbook(x, y), BUDGET.gpu);
    assertAgrees(await compare(reference, y), textbook(x, y), BUDGET.gpu);
  }
  fewWorkgroups.destroy();
});

testOnGpu("disposed tensors, mixed devices and failed results are refused", async (device) => {
  const x = gaussian(64);
  using here = await upload(x, { device });
  using there = await upload(x, { device: cramped });
  await assert.rejects(compare(here, there), /Cannot compare: .*another device/);
  using failed = await quantize(x.with(3, NaN), "q4_0", { device, resident: true });
  await assert.rejects(compare(x, failed), /Cannot quantize: .*NaN/);
  here.dispose();
  await assert.rejects(compare(x, here), /Cannot compare: .*disposed/);
});

Deno.test('tensors resident on "cpu" are compared on the host', async () => {
  const x = gaussian(100);
  using resident = await upload(withNoise(x, 0.1), { device: "cpu" });
  assert.deepEqual(await compare(x, resident), await compare(x, withNoise(x, 0.1)));
});
