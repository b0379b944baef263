import assert from "node:assert/strict";
import { convertModel, evaluateModel, modelLogits, openModel } from "../../src/model/mod.ts";
import { fewbits } from "../cli/support.ts";
import { scratch } from "../io/support.ts";
import { testOnBoth } from "../support/backends.ts";
import { writeTinyModel } from "./tiny_model.ts";

const { folder, [Symbol.dispose]: removeFolder } = scratch();
Deno.test.afterAll(removeFolder);
const cpu = { device: "cpu" };
const original = await writeTinyModel(`${folder}/original`, "llama", {
  config: { max_position_embeddings: 40 },
});
const quantized = `${folder}/q4_0.gguf`;
await convertModel(original, quantized, { mix: "q4_0", ...cpu });
const text = "Few bits are enough, if they are the right ones.\nWhich are those?\n".repeat(3);

/** For each prediction in the second half of a sequence, the logarithms of its probabilities. */
async function predictions(source, sequence) {
  const { data } = await modelLogits(await openModel(source), sequence, cpu);
  return Array.from({ length: 19 }, (_, i) => {
    const logits = [...data.subarray(384 * (20 + i), 384 * (21 + i))];
    const shift = Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit), 0));
    return logits.map((logit) => logit - shift);
  });
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const standardError = (values) =>
  Math.sqrt(mean(values.map((value) => (value - mean(values)) ** 2)) / (values.length - 1));
const favourite = (values) => values.indexOf(Math.max(...values));

testOnBoth("the figures are those of the second half of each sequence", async (device) => {
  const tokens = (await (await openModel(original)).tokenizer()).encode(text);
  const [divergences, surprises, referenceSurprises, agreements] = [[], [], [], []];
  for (const sequence of [tokens.slice(0, 40), tokens.slice(40, 80)]) {
    const [ps, qs] = [
      await predictions(original, sequence),
      await predictions(quantized, sequence),
    ];
    ps.forEach((p, i) => {
      divergences.push(384 * mean(p.map((logP, token) => Math.exp(logP) * (logP - qs[i][token]))));
      surprises.push(-qs[i][sequence[21 + i]]);
      referenceSurprises.push(-p[sequence[21 + i]]);
      agreements.push(Number(favourite(p) === favourite(qs[i])));
    });
  }
  const [perplexity, referencePerplexity] = [surprises, referenceSurprises].map(mean).map(Math.exp);
  const expected = {
    klDivergence: mean(divergences),
    klDivergenceError: standardError(divergences),
    perplexity,
    perplexityError: perplexity * standardError(surprises),
    referencePerplexity,
    referencePerplexityError: referencePerplexity * standardError(referenceSurprises),
    topTokenAgreement: mean(agreements),
    topTokenAgreementError: standardError(agreements),
    tokens: 80,
    predictions: 38,
  };
  const actual = await evaluateModel(quantized, original, { text, tokens: 99, device });
  for (const [name, value] of Object.entries(expected)) {
    assert(Math.abs(actual[name] / value - 1) < 1e-4, `${name} is ${actual[name]}, not ${value}`);
  }
});

Deno.test("a model does not diverge from itself, on a text that it samples", async () => {
  const last = {};
  const onProgress = ({ stage, done, total }) => last[stage] = done / total;
  const evaluation = await evaluateModel(original, original, { tokens: 32, onProgress, ...cpu });
  assert.deepEqual([evaluation.klDivergence, evaluation.topTokenAgreement], [0, 1]);
  assert.deepEqual(last, { Sampling: 1, Evaluating: 1 });
});

Deno.test("what cannot be evaluated is refused, with the cause", async () => {
  const other = await writeTinyModel(`${folder}/other`, "llama", { config: { vocab_size: 400 } });
  await assert.rejects(evaluateModel(quantized, other, cpu), /vocabulary has 384 tokens/);
  const stranger = await writeTinyModel(`${folder}/stranger`, "mistral");
  await assert.rejects(evaluateModel(quantized, stranger, cpu), /of its tokens are not those of/);
  const refusals = [
    [{ text: "" }, /text is too short/],
    [{ tokens: 3 }, /tokens must be a whole number from 16 to 16777216, not 3/],
    [{ seed: 0.5 }, /seed must be a whole number/],
    [{ signal: AbortSignal.abort(new Error("enough")) }, /enough/],
  ];
  for (const [options, message] of refusals) {
    await assert.rejects(evaluateModel(quantized, original, { ...cpu, ...options }), message);
  }
});

Deno.test("the command reads a text as Windows saves it, and refuses UTF-16", async () => {
  const path = `${folder}/text.txt`;
  const evaluate = (...flags) =>
    fewbits(
      "evaluate",
      quantized,
      "--reference",
      original,
      "--text",
      path,
      "--device",
      "cpu",
      ...flags,
    );
  await Deno.writeTextFile(path, `\ufeff${text.replaceAll("\n", "\r\n")}`);
  const expected = await evaluateModel(quantized, original, { text, ...cpu });
  assert.deepEqual(JSON.parse((await evaluate("--json")).out), expected);
  assert.match(
    (await evaluate()).out,
    RegExp(`KL divergence.* ${expected.klDivergence.toFixed(6)}`),
  );

  await Deno.writeFile(path, Uint8Array.of(0xff, 0xfe, 0x41, 0));
  assert.match((await evaluate()).err, /not text in UTF-8/);
  assert.match(
    (await fewbits("evaluate", quantized)).err,
    /name the original model with --reference/,
  );
});
