// Measures and assertions that several test files share.

import assert from "node:assert/strict";
import { dequantize, quantize } from "../../mod.ts";
import { traitsOf } from "../../src/formats/table.ts";
import { gaussian } from "./inputs.ts";
import { squaredError } from "./vectors.ts";

/** One of each kind: self-contained blocks, blocks that cross rows, and zero points. */
export const REPRESENTATIVES = ["q4_0", "nf4", { name: "int3", symmetric: false, blockSize: 32 }];

export const nameOf = (format) => format.name ?? format;

export function matrix(rows, cols, seed = 1, generate = gaussian) {
  return { data: generate(rows * cols, seed), shape: [rows, cols] };
}

export const decibels = (ratio) => 10 * Math.log10(ratio);

export function sqnr(original, restored) {
  const signal = squaredError(original, new Float32Array(original.length));
  return decibels(signal / squaredError(original, restored));
}

/** The values that come back from a format. */
export async function roundTrip(tensor, format, options) {
  const { device } = options;
  return (await dequantize(await quantize(tensor, format, options), { device })).data;
}

/** Bit for bit, and with a message short enough to read. */
export function assertSame(actual, expected, what = "") {
  assert.equal(actual.constructor, expected.constructor, `${what}: type`);
  assert.equal(actual.length, expected.length, `${what}: length`);
  const at = actual.findIndex((value, i) => !Object.is(value, expected[i]));
  assert(at < 0, `${what}: ${actual[at]} is not ${expected[at]} at ${at}`);
}

export function assertSameTensor(actual, expected, what = "") {
  assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort(), what);
  for (const [key, value] of Object.entries(expected)) {
    if (ArrayBuffer.isView(value)) assertSame(actual[key], value, `${what} ${key}`);
    else assert.deepEqual(actual[key], value, `${what} ${key}`);
  }
}

/**
 * The relative L2 error that each kind of product may have on ordinary values: two to four times
 * what lavapipe and an H100 give. Past `upTo` columns it grows with the root of their number.
 */
const PRODUCT_BUDGETS = {
  cpu: { error: 1e-7, upTo: Infinity }, // Sums in f64, and rounds once.
  floats: { error: 6e-7, upTo: 4096 }, // gemv_floats.wgsl sums each group apart.
  limbs: { error: 1e-6, upTo: 4096 }, // gemv_limbs.wgsl also rounds the activations.
  few: { error: 8e-7, upTo: 2048 }, // gemm_few.wgsl shares a row among four threads or more.
  many: { error: 8e-7, upTo: 512 }, // gemm.wgsl makes one long sum.
};

/** The budget of the kernel that multiplies `weights` by so many samples. */
export function productBudget({ format = "f32", shape }, samples, device) {
  const inLimbs = samples === 1 && traitsOf("test", format).hasOffset;
  const kernel = samples > 96 ? "many" : samples > 4 ? "few" : inLimbs ? "limbs" : "floats";
  const { error, upTo } = PRODUCT_BUDGETS[device === "cpu" ? "cpu" : kernel];
  return error * Math.sqrt(Math.max(shape.at(-1) / upTo, 1));
}

/** Checks a product against f64 arithmetic on the dequantized weights. */
export async function assertProduct(result, weights, x, options = {}, what = "") {
  const w = (await dequantize(weights, { device: "cpu" })).data;
  const cols = weights.shape.at(-1), rows = w.length / cols;
  const { alpha = 1, bias, device } = options;
  const { budget = productBudget(weights, x.length / cols, device) } = options;
  const exact = Float64Array.from({ length: x.length / cols * rows }, (_, at) => {
    const row = at % rows, first = (at - row) / rows * cols;
    let sum = 0;
    for (let col = 0; col < cols; col++) sum += w[row * cols + col] * x[first + col];
    return alpha * sum + (bias?.[row] ?? 0);
  });
  assert.equal(result.data.length, exact.length, what);
  const error = 10 ** (-sqnr(exact, result.data) / 20);
  assert(error < budget, `${what}: relative error ${error}`);
}
