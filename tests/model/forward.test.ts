import assert from "node:assert/strict";
import { download, upload } from "../../mod.ts";
import { sampleText } from "../../src/model/forward/sampling.ts";
import { modelLogits, openModel } from "../../src/model/mod.ts";
import { noiseAt, seedWord } from "../../src/quantize/noise.ts";
import { scratch } from "../io/support.ts";
import { testOnGpu } from "../support/backends.ts";
import { assertSame, sqnr } from "../support/checks.ts";
import { writeTinyModel } from "./tiny_model.ts";

const TOKENS = Array.from({ length: 40 }, (_, i) => (37 * i + 5) % 384);
const cpu = { device: "cpu" };

const { folder, [Symbol.dispose]: removeFolder } = scratch();
Deno.test.afterAll(removeFolder);
let made = 0;

async function tiny(name, options) {
  return await openModel(await writeTinyModel(`${folder}/${made++}`, name, options));
}

// Between them these take every branch of the forward pass. .ci/transformers checks all the rest.
for (const name of ["llama", "qwen3", "gpt2"]) {
  testOnGpu(`the logits of ${name} agree with the definition's`, async (device) => {
    const model = await tiny(name, { config: { head_dim: 16 } });
    const [actual, expected] = [
      await modelLogits(model, TOKENS, { device }),
      await modelLogits(model, TOKENS, cpu),
    ];
    assert.deepEqual(actual.shape, [40, 384]);
    assert(sqnr(expected.data, actual.data) > 100);
  });
}

Deno.test("a token's logits do not depend on the tokens after it", async () => {
  const model = await tiny("qwen2");
  const { data } = await modelLogits(model, TOKENS, cpu);
  assertSame((await modelLogits(model, TOKENS.slice(0, 7), cpu)).data, data.subarray(0, 7 * 384));
});

Deno.test("a matrix can be replaced, and each matrix's input watched", async () => {
  const model = await tiny("llama3", { layers: 1 });
  using zeros = await upload({ data: new Float32Array(384 * 64), shape: [384, 64] }, cpu);
  const seen = [];
  const { data } = await modelLogits(model, TOKENS, {
    weights: { "output.weight": zeros },
    onInput: async (name, input) => void seen.push([name, (await download(input)).shape]),
  });
  assert(data.every((logit) => logit === 0));
  assert.deepEqual(seen.slice(-2), [
    ["blk.0.ffn_down.weight", [1, 40, 128]],
    ["output.weight", [1, 40, 64]],
  ]);
  await assert.rejects(
    modelLogits(model, TOKENS, { weights: { "blk.0.ffn_up.weight": zeros } }),
    /no tensor "blk.0.ffn_up.weight" of shape \[384, 64\]/,
  );
});

Deno.test("tokens that the model cannot take are refused", async () => {
  const model = await tiny("gpt2", { layers: 1 });
  await assert.rejects(modelLogits(model, [1, 384], cpu), /token \[1\] is 384/);
  await assert.rejects(modelLogits(model, [], cpu), /takes 1 to 512 tokens, not 0/);
  await assert.rejects(modelLogits(model, Array(513).fill(1), cpu), /not 513/);
});

const request = { tokens: 160, seed: 3, purpose: "calibration" };

for (const name of ["mistral", "gpt2"]) {
  Deno.test(`${name} samples from the logits that it gives a whole sequence`, async () => {
    const model = await tiny(name, { layers: 1 });
    const { bos, isOrdinary } = await model.tokenizer();
    const { data, shape } = await sampleText(model, request, cpu);
    assert.deepEqual(shape, [8, 20]);
    const tokens = [...data.subarray(20, 40)];
    const given = bos === undefined ? 1 : 2;
    assert(isOrdinary(tokens[given - 1]) && (bos === undefined || tokens[0] === bos));

    const logits = (await modelLogits(model, tokens, cpu)).data;
    for (let position = given; position < 20; position++) {
      const masses = Array.from(logits.subarray(384 * (position - 1), 384 * position), Math.exp);
      const upTo = (end) => masses.slice(0, end).reduce((sum, mass) => sum + mass, 0);
      const drawn = noiseAt(20 + position, seedWord(request.seed)) * upTo(384);
      assert(upTo(tokens[position]) <= drawn && drawn < upTo(tokens[position] + 1));
    }
  });
}

Deno.test("each seed and each purpose has a text of its own", async () => {
  const model = await tiny("llama", { layers: 1 });
  const text = async (changes) =>
    (await sampleText(model, { ...request, tokens: 16, ...changes }, cpu)).data.join();
  assert.equal(await text(), await text());
  assert.notEqual(await text(), await text({ seed: 4 }));
  assert.notEqual(await text(), await text({ purpose: "evaluation" }));
});

testOnGpu("sampling gives the text that the definition does", async (device) => {
  const model = await tiny("llama");
  assertSame(
    (await sampleText(model, request, { device })).data,
    (await sampleText(model, request, cpu)).data,
  );
});
