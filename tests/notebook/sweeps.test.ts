import assert from "node:assert/strict";
import { compare, compress, dualQuantize, gemm, quantize, upload } from "../../mod.ts";
import { sweepBounds, sweepFormats, sweepSpeed } from "../../src/notebook/mod.ts";
import { testOnBoth } from "../support/backends.ts";
import { testWithClock } from "../support/known_clock.ts";
import { matrix, savedModel } from "./support.ts";

const cpu = { device: "cpu" };

function assertClose(actual, expected) {
  assert(Math.abs(actual / expected - 1) < 1e-5, `${actual} is not ${expected}`);
}

testOnBoth("a sweep reports what quantize, gemm and compare give", async (device) => {
  const [weights, activations] = [matrix(8, 64), matrix(1, 64, 2)];
  using resident = await upload(weights, { device });
  const [row] = await sweepFormats(resident, { formats: ["q4_0"], activations });

  const quantized = await quantize(weights, "q4_0", cpu);
  const { sqnr, maxAbs } = await compare(weights, quantized);
  const [exact, output] = await Promise.all(
    [weights, quantized].map((each) => gemm(each, activations, cpu)),
  );
  assert.deepEqual([row.format, row.family, row.bitsPerWeight], ["q4_0", "ggml", 4.5]);
  assertClose(row.sqnr, sqnr);
  assertClose(row.maxAbs, maxAbs);
  assertClose(row.outputSqnr, (await compare(exact, output)).sqnr);
});

Deno.test("the Pareto front leaves out formats that a smaller or equal one beats", async () => {
  const formats = ["q8_0", "q4_1", "q4_k", "fp4", "q2_k"];
  const table = await sweepFormats(matrix(16, 256), { formats, ...cpu });
  assert.deepEqual(table.array("format"), ["q2_k", "fp4", "q4_k", "q4_1", "q8_0"]);
  assert.deepEqual(table.array("pareto"), [true, false, true, false, true]);
});

Deno.test("a format that cannot hold the values gives its reason and is off the front", async () => {
  const table = await sweepFormats(matrix(2, 32, 1, 1e6), { formats: ["f16", "f32"], ...cpu });
  assert.deepEqual(table.array("pareto"), [false, true]);
  assert.match(table.get("refusal", 0), /^Cannot quantize/);
});

Deno.test("a model's sweep pools its matrices as if they were one tensor", async () => {
  const [a, b, inputs] = [matrix(4, 64, 1), matrix(12, 64, 2, 5), matrix(3, 64, 3)];
  using model = await savedModel({ "a.weight": a, "b.weight": b, "b.bias": a.data });
  const options = { formats: ["q4_0"], ...cpu };
  const reports = [];
  const [pooled] = await sweepFormats(model.file, {
    ...options,
    activations: { "a.weight": inputs, "b.weight": inputs },
    onProgress: (progress) => reports.push(progress),
  });
  const stacked = { data: Float32Array.of(...a.data, ...b.data), shape: [16, 64] };
  const [whole] = await sweepFormats(stacked, { ...options, activations: inputs });
  for (const column of ["sqnr", "maxAbs", "outputSqnr"]) assertClose(pooled[column], whole[column]);
  assert.deepEqual(reports, [{ done: 256, total: 1024 }, { done: 1024, total: 1024 }]);

  const apart = await sweepFormats(model.file, { ...options, byTensor: true, tensors: /^b/g });
  assert.deepEqual(apart.array("tensor"), ["b.weight"]);
});

Deno.test("a sweep refuses what it cannot measure, naming the cause", async () => {
  using model = await savedModel({ "a.weight": matrix(2, 32), "b.weight": matrix(2, 32) });
  const refuses = (source, options, cause) =>
    assert.rejects(sweepFormats(source, { ...cpu, ...options }), cause);
  await refuses(model.file, { tensors: ["c"] }, /has no tensor "c"/);
  await refuses(model.file, { tensors: /c/ }, /no weight matrix that matches \/c\//);
  await refuses(model.file, { importance: { "a.weight": matrix(1, 32) } }, /entry for "b.weight"/);
  await refuses(matrix(2, 32), { formats: "q4_0" }, /formats must be a list/);
  await refuses(new Float32Array(0), {}, /is empty/);
  await refuses({ data: Float32Array.of(1, -999), shape: [2], fillValue: -999 }, {}, /missing/);
  await refuses([1, 2], {}, TypeError);
  await refuses(matrix(2, 32), { signal: AbortSignal.abort() }, { name: "AbortError" });
});

Deno.test("a sweep of bounds measures real streams, and skips missing values", async () => {
  const wave = (_, i) => i % 64 < 8 ? 1e20 : Math.sin(i / 9) + (i >> 6) / 8;
  const field = {
    data: Float32Array.from({ length: 2048 }, wave),
    shape: [32, 64],
    fillValue: 1e20,
  };
  const table = await sweepBounds(field, { abs: [0.1, 0.001], radii: [4, 32768], ...cpu });
  assert.deepEqual(table.array("mode"), ["small", "fast", "small", "fast"]);
  for (const { bound: abs, mode, ...row } of table) {
    const { length } = await compress(field, { abs, mode, ...cpu });
    assert.deepEqual([row.bitsPerValue, row.ratio], [8 * length / 2048, 8192 / length]);
    assert(row.maxAbs > abs / 2 && row.maxAbs <= abs && row.allowed === abs);
    const { codes } = await dualQuantize(field, { abs, radius: 4, ...cpu });
    const atSea = codes.filter((_, i) => i % 64 >= 8);
    assert.equal(row.outliersAt4, atSea.filter((code) => code === 0).length / atSea.length);
    assert.equal(row.outliersAt32768, 0);
  }
});

Deno.test("a sweep of bounds takes one list of bounds", async () => {
  await assert.rejects(sweepBounds(matrix(2, 2), { abs: [1], rel: [1] }), /abs and rel were given/);
  await assert.rejects(sweepBounds(matrix(2, 2), { rel: 1e-3 }), /rel must be a list/);
});

// A workgroup that only reads takes 32,768 bytes, so this is a ceiling of 4 GB/s.
const clock = (label, workgroups) => label.includes("metrics/read") ? 8192 * workgroups : 12_000;

testWithClock("a sweep of speed reports the GPU's time and what follows", clock, async (device) => {
  const glance = { warmUpMs: 0, passMs: 0.05 };
  const [row] = await sweepSpeed({ formats: ["q4_0"], shape: [256, 256], ...glance, device });
  const expected = {
    microseconds: 12,
    gigabytesPerSecond: 3.072,
    ceiling: 4,
    shareOfCeiling: 0.768,
  };
  for (const [column, value] of Object.entries(expected)) assertClose(row[column], value);
});

Deno.test("a sweep of speed needs a matrix and a GPU", async () => {
  await assert.rejects(sweepSpeed({ shape: [0, 4] }), /shape must be \[rows, cols\]/);
  await assert.rejects(sweepSpeed(cpu), /takes a GPU/);
});
