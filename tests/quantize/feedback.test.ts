// Rounding with error feedback, judged by a layer's outputs on tokens that it has not seen.

import assert from "node:assert/strict";
import { dequantize, describeFormat, formatNames, gemm, quantize, upload } from "../../mod.ts";
import { InputStatistics } from "../../src/quantize/feedback/statistics.ts";
import { cramped, testOnBoth, testOnGpu, testOption } from "../support/backends.ts";
import { assertSameTensor, decibels, matrix, nameOf, roundTrip, sqnr } from "../support/checks.ts";
import { gaussian } from "../support/inputs.ts";
import { squaredError } from "../support/vectors.ts";

const [ROWS, COLS] = [17, 150];
const weights = matrix(ROWS, COLS, 1);

/** Tokens whose columns are of unequal strength, and are mostly made of eight common factors. */
function tokens(count, seed, change = (value) => value, cols = COLS) {
  const [loadings, factors] = [gaussian(8 * cols, 99), gaussian(8 * count, seed)];
  const data = gaussian(count * cols, seed + 50).map((noise, at) => {
    const [token, col] = [Math.floor(at / cols), at % cols];
    let value = 0.5 * noise;
    for (let k = 0; k < 8; k++) value += loadings[8 * col + k] * factors[8 * token + k];
    return change(value * (1 + col % 3), col);
  });
  return { data, shape: [count, cols] };
}

const [activations, unseen] = [tokens(300, 2), tokens(100, 3)];
const outputs = async (w, x) => (await gemm(w, x, { device: "cpu" })).data;
const valuesOf = async (q) => await dequantize(q, { resident: false });

/** How much less output error feedback leaves than the same columns' importance does, in dB. */
async function gainOf(format, device, sample = activations, test = unseen, w = weights) {
  const cols = w.shape[1];
  const importance = new Float64Array(cols);
  sample.data.forEach((value, at) => importance[at % cols] += value ** 2);
  const expected = await outputs(w, test);
  const errorWith = async (options) =>
    squaredError(expected, await outputs(await quantize(w, format, options), test));
  const baseline = await errorWith({ importance, device: "cpu" });
  return decibels(baseline / await errorWith({ activations: sample, device }));
}

const FORMATS = [
  ...formatNames.filter((name) => describeFormat(name).family !== "float"),
  { name: "nf4", doubleQuant: true },
  { name: "int4", symmetric: false, blockSize: 50 },
  { name: "codebook", values: Array.from({ length: 16 }, (_, i) => (i - 7.5) / 2) },
];

for (const format of FORMATS) {
  testOption(format, `feedback cuts the output error of ${nameOf(format)}`, async (device) => {
    const gain = await gainOf(format, device);
    assert(gain > 3, `${gain} dB`);
  });
}

testOnGpu("feedback by octets gains what its definition does", async (device) => {
  for (const format of ["iq1_s", "iq3_xxs"]) {
    const [found, expected] = [await gainOf(format, device), await gainOf(format, "cpu")];
    assert(Math.abs(found - expected) < 0.3, `${format}: ${found} dB, not ${expected}`);
  }
});

testOnGpu("feedback gives the definition's result, however the work is split", async (device) => {
  const expected = await valuesOf(await quantize(weights, "q4_1", { activations, device: "cpu" }));
  for (const each of [device, cramped]) {
    const found = await valuesOf(await quantize(weights, "q4_1", { activations, device: each }));
    // One tie that falls the other way changes the rest of its row.
    const same = found.data.filter((value, i) => value === expected.data[i]).length;
    assert(same >= (ROWS - 2) * COLS, `${same} values`);
  }
});

testOnBoth("uncorrelated inputs leave each weight at its nearest level", async (device) => {
  const data = new Float32Array(COLS * COLS).map((_, at) => Number(at % (COLS + 1) === 0));
  const accuracyWith = async (options) =>
    sqnr(weights.data, await roundTrip(weights, "q4_1", { ...options, device }));
  const found = await accuracyWith({ activations: { data, shape: [COLS, COLS] } });
  const nearest = await accuracyWith({ importance: new Float32Array(COLS).fill(1) });
  assert(Math.abs(found - nearest) < 0.01, `${found} dB, not ${nearest}`);
});

const AWKWARD = {
  "dead inputs": (value, col) => col % 4 === 0 ? value : 0,
  "outlier channels": (value, col) => col % 40 === 7 ? 30 * value : value,
  "inputs of 1e-12": (value) => 1e-12 * value,
  "inputs of 1e12": (value) => 1e12 * value,
};

for (const [name, change] of Object.entries(AWKWARD)) {
  testOnBoth(`feedback still gains with ${name}`, async (device) => {
    const gain = await gainOf("q4_1", device, tokens(300, 2, change), tokens(100, 3, change));
    assert(gain > 1, `${gain} dB`);
  });
}

testOnBoth("channels thousands of times the rest come out almost exact", async (device) => {
  const change = (value, col) => col % 40 === 7 ? 5000 * (value + 20) : value;
  const q = await quantize(weights, "q4_1", { activations: tokens(300, 2, change), device });
  const test = tokens(100, 3, change);
  const expected = await outputs(weights, test);
  const nearest = await quantize(weights, "q4_1", { effort: "best", device: "cpu" });
  const gain = sqnr(expected, await outputs(q, test)) -
    sqnr(expected, await outputs(nearest, test));
  assert(gain > 30, `${gain} dB`);
});

testOnBoth("a singular Hessian or too few tokens do no harm", async (device) => {
  const samples = [tokens(1, 2), tokens(9, 2), tokens(300, 2, () => 1), tokens(40, 2, () => 0)];
  for (const sample of samples) {
    const gain = await gainOf("q4_1", device, sample);
    assert(gain > -0.5, `${gain} dB with ${sample.shape[0]} tokens`);
  }
});

testOnBoth("activations that cannot be used are refused with the cause", async (device) => {
  const attempt = (activations, options) =>
    quantize(weights, "q4_1", { activations, device, ...options });
  for (const bad of [NaN, -Infinity, 1e30]) {
    await assert.rejects(
      attempt(tokens(9, 2, (value, col) => col === 77 || col === 90 ? bad : value)),
      { code: "VALUE_OUT_OF_RANGE", message: /column 77 of the activations .* NaN, infinite/ },
    );
  }
  await assert.rejects(attempt(tokens(0, 2)), /hold no tokens/);
  await assert.rejects(attempt(matrix(COLS, 9)), /shape \[tokens, 150\], not \[150, 9\]/);
  await assert.rejects(attempt(new Float32Array(2 ** 17)), /past the limit of 65536/);
  await assert.rejects(attempt(unseen, { rounding: "stochastic" }), /Leave out stochastic/);
  await assert.rejects(attempt(unseen, { importance: gaussian(COLS) }), /Leave out importance/);
  const data = weights.data.with(COLS + 5, NaN);
  await assert.rejects(
    quantize({ ...weights, data }, "q4_1", { activations, device }),
    /the value at \[1, 5\] is NaN/,
  );
});

testOnBoth("float formats and empty weights take no notice of activations", async (device) => {
  const cases = [
    [weights, "f16", unseen],
    [matrix(0, COLS), "q4_1", unseen],
    [matrix(3, 0), "q4_1", matrix(5, 0)],
  ];
  for (const [w, format, activations] of cases) {
    assertSameTensor(
      await quantize(w, format, { activations, device }),
      await quantize(w, format, { device }),
    );
  }
});

const rowsOf = ({ data, shape: [, cols] }, start, end) => (
  { data: data.subarray(start * cols, end * cols), shape: [end - start, cols] }
);
const scaled = ({ data, shape }, by) => ({ data: data.map((value) => by * value), shape });

/** The weights that resident batches of these arrays lead to. */
async function calibrated(device, arrays) {
  using statistics = new InputStatistics({ device });
  for (const range of [[0, 100], [100, 300]]) {
    const batch = {};
    for (const [name, all] of Object.entries(arrays)) {
      batch[name] = await upload(rowsOf(all, ...range), { device });
    }
    await statistics.add(batch);
    for (const tensor of Object.values(batch)) tensor.dispose();
  }
  (await statistics.quantize(matrix(ROWS, COLS, 8), "q4_1")).dispose();
  using result = await statistics.quantize(weights, "q4_1");
  return await valuesOf(result);
}

/** The multiple of the original outputs that comes nearest to those of `w`. */
async function gainIn(w) {
  const [found, original] = [await outputs(w, unseen), await outputs(weights, unseen)];
  const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
  return dot(found, original) / dot(original, original);
}

testOnBoth("statistics gathered in batches give what one call gives", async (device) => {
  const whole = await valuesOf(await quantize(weights, "q4_1", { activations, device }));
  assert(sqnr(whole.data, (await calibrated(device, { inputs: activations })).data) > 28);
});

testOnBoth("weights move halfway to undo the drift of inputs and residuals", async (device) => {
  const residual = matrix(300, ROWS, 6);
  const data = (await outputs(weights, activations)).map((y, i) => residual.data[i] + 0.2 * y);
  const drifts = [
    [{ originalInputs: scaled(activations, 1.4) }, 1.2],
    [{ residual, originalResidual: { ...residual, data } }, 1.1],
  ];
  drifts.push([{ ...drifts[0][0], ...drifts[1][0] }, 1.3]);
  for (const [arrays, expected] of drifts) {
    const gain = await gainIn(await calibrated(device, { inputs: activations, ...arrays }));
    assert(Math.abs(gain - expected) < 0.015, `${gain}, not ${expected}`);
  }
});

testOnBoth("a token counts in inverse proportion to its residual stream", async (device) => {
  const residual = matrix(300, ROWS, 6);
  const withSinks = ({ data, shape }) => (
    { data: data.map((x, at) => Math.floor(at / shape[1]) % 50 === 0 ? 1024 * x : x), shape }
  );
  const [plain, sunk] = [(tensor) => tensor, withSinks].map((change) => ({
    inputs: change(activations),
    residual: change(residual),
    originalResidual: change(residual),
  }));
  const expected = await calibrated("cpu", plain);
  assert(sqnr(expected.data, (await calibrated(device, sunk)).data) > 28);
});

testOnBoth("statistics refuse batches and weights that do not match", async (device) => {
  using statistics = new InputStatistics({ device });
  await assert.rejects(statistics.quantize(weights, "q4_1"), /hold no tokens/);
  const residual = matrix(100, ROWS);
  const batch = { inputs: unseen, residual, originalResidual: residual };
  await assert.rejects(statistics.add({ ...batch, inputs: activations }), /residual has shape/);
  await statistics.add(batch);
  await assert.rejects(statistics.add({ inputs: unseen }), /the first had .* residuals of 17/);
  await assert.rejects(statistics.quantize(matrix(3, COLS), "q4_1"), /stream of width 17/);
  (await statistics.quantize(weights, "q4_1")).dispose();
  await assert.rejects(statistics.add(batch), /a batch came after the first matrix/);
});
