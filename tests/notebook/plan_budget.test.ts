import assert from "node:assert/strict";
import fc from "fast-check";
import { dequantize, quantize } from "../../mod.ts";
import { quantizeModel } from "../../src/io/mod.ts";
import { planBudget } from "../../src/notebook/mod.ts";
import { cheapestChoice, leastBytes } from "../../src/base/knapsack.ts";
import { matrix, savedModel } from "./support.ts";

const cpu = { device: "cpu" };
const formats = ["q4_0", "q8_0"];
const tensors = {
  "quiet.weight": matrix(4, 64, 1),
  "loud.weight": matrix(4, 64, 2, 10),
  "norm.weight": new Float32Array(100),
};

const total = (items, key) => items.reduce((sum, item) => sum + item[key], 0);

function everyChoice([first, ...rest]) {
  return first ? everyChoice(rest).flatMap((tail) => first.map((head) => [head, ...tail])) : [[]];
}

Deno.test("the knapsack finds what trying every choice finds", () => {
  const option = fc.record({ bytes: fc.nat(1000), error: fc.nat(1000) });
  const groups = fc.array(fc.array(option, { minLength: 1, maxLength: 4 }), { maxLength: 5 });
  const property = fc.property(groups, fc.nat(3000), (groups, spare) => {
    const limit = groups.reduce((sum, group) => sum + leastBytes(group), spare);
    const errors = everyChoice(groups).filter((choice) => total(choice, "bytes") <= limit)
      .map((choice) => total(choice, "error"));
    const chosen = cheapestChoice(groups, spare);
    assert(chosen.length === groups.length && total(chosen, "bytes") <= limit);
    assert.equal(total(chosen, "error"), Math.min(...errors));
  });
  fc.assert(property, { seed: 1 });
});

Deno.test("the knapsack keeps to a budget of gigabytes to the byte", () => {
  const groups = [0, 1].map(() => [{ bytes: 1, error: 9 }, { bytes: 2e9 + 1, error: 0 }]);
  assert.equal(total(cheapestChoice(groups, 4e9), "error"), 0);
  assert.equal(total(cheapestChoice(groups, 4e9 - 1), "error"), 9);
});

Deno.test("among thousands of groups the knapsack is within 0.1% of the best choice", () => {
  const draws = fc.sample(fc.integer({ min: 1, max: 1000 }), { seed: 1, numRuns: 5000 });
  const group = (size, loudness) =>
    [2, 3, 4, 8].map((bits) => ({ bytes: size * bits, error: size * loudness * 4 ** -bits }));
  const groups = draws.map((draw, index) => group(index < 3 ? 5000 : 10 + index % 7, draw));
  // Whatever has the least error at some price per byte is the best choice of its size.
  const cost = ({ bytes, error }) => error + 5 * bytes;
  const best = groups.map((options) => options.toSorted((a, b) => cost(a) - cost(b))[0]);
  const least = groups.reduce((sum, options) => sum + leastBytes(options), 0);
  const chosen = cheapestChoice(groups, total(best, "bytes") - least);
  assert(chosen.every((option, index) => groups[index].includes(option)));
  assert(total(chosen, "bytes") <= total(best, "bytes"));
  assert(total(chosen, "error") <= 1.001 * total(best, "error"));
});

Deno.test("bits go to the tensor with more error, and quantizeModel follows the plan", async () => {
  using model = await savedModel(tensors, "gguf");
  const { plan, spent } = await planBudget(model.file, { bitsPerWeight: 7, formats, ...cpu });
  assert.deepEqual(spent, { bytes: 144 + 272 + 400, bitsPerWeight: 6.5 });
  const report = await quantizeModel(model.file, model.path("small.gguf"), plan, cpu);
  assert.deepEqual(report.tensors.map(({ type }) => type), ["q4_0", "q8_0", "f32"]);
});

Deno.test("importance weighs each column's error, and can reverse the plan", async () => {
  using model = await savedModel(tensors);
  const weights = new Float32Array(64).map((_, col) => 1000 * col);
  const importance = { "quiet.weight": weights, "loud.weight": new Float32Array(64).fill(1) };
  const table = await planBudget(model.file, { bitsPerWeight: 7, formats, importance, ...cpu });
  assert.deepEqual([...table.plan].sort(), [
    ["loud.weight", { name: "q4_0" }],
    ["quiet.weight", { name: "q8_0" }],
  ]);

  const quiet = tensors["quiet.weight"];
  const quantized = await quantize(quiet, "q8_0", { importance: weights, ...cpu });
  const expected = (await dequantize(quantized, cpu)).data
    .reduce((sum, value, i) => sum + weights[i % 64] * (value - quiet.data[i]) ** 2, 0);
  const { error } = table.objects().find(({ tensor }) => tensor === "quiet.weight");
  assert(Math.abs(error / expected - 1) < 1e-12);
});

Deno.test("a size counts the tensors outside the plan, and replanning reads no file", async () => {
  let first;
  {
    using model = await savedModel(tensors);
    first = await planBudget(model.file, { bytes: 816, formats, ...cpu });
  }
  assert.equal(first.spent.bitsPerWeight, 6.5);
  assert.equal(first.replan({ bytes: 815 }).spent.bitsPerWeight, 4.5);
  assert.deepEqual(first.replan({ bitsPerWeight: 99 }).array("format"), ["q8_0", "q8_0"]);
});

Deno.test("a ggml format is not planned for rows that its blocks do not divide", async () => {
  using model = await savedModel({ "a.weight": matrix(2, 224) });
  const table = await planBudget(model.file, {
    bitsPerWeight: 8,
    formats: ["q4_0", "q6_k"],
    ...cpu,
  });
  assert.deepEqual(table.array("format"), ["q4_0"]);
  const none = await planBudget(model.file, { bitsPerWeight: 16, formats: ["q6_k"], ...cpu });
  assert.deepEqual(none.array("format"), ["f16"]);
});

Deno.test("a plan is made for the matrices as they are transposed", async () => {
  using model = await savedModel({ "a.weight": matrix(32, 2) });
  const table = await planBudget(model.file, {
    bitsPerWeight: 5,
    formats,
    transpose: true,
    ...cpu,
  });
  assert.deepEqual(table.array("format"), ["q4_0"]);
});

Deno.test("a plan needs a model that is not quantized yet", async () => {
  using model = await savedModel(
    { "a.weight": await quantize(matrix(2, 32), "q8_0", cpu) },
    "gguf",
  );
  await assert.rejects(planBudget(model.file, { bitsPerWeight: 5 }), /"a.weight" is q8_0/);
  await assert.rejects(planBudget(matrix(2, 32), { bitsPerWeight: 5 }), /takes a model's path/);
});

Deno.test("a budget that cannot be met is refused before anything is measured", async () => {
  using model = await savedModel(tensors);
  const options = { formats, onProgress: () => assert.fail("measured"), ...cpu };
  const refuses = (budget, cause) =>
    assert.rejects(planBudget(model.file, { ...options, ...budget }), cause);
  await refuses({ bitsPerWeight: 4 }, /smallest plan takes 688 bytes, at 4.5 bits per weight/);
  await refuses({}, /exactly one of bytes and bitsPerWeight/);
  await refuses({ bytes: 1e9, bitsPerWeight: 5 }, /exactly one/);
  await refuses({ bytes: NaN }, /finite number/);
});
