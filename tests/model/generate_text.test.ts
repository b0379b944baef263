import assert from "node:assert/strict";
import { generateText, modelLogits, openModel } from "../../src/model/mod.ts";
import { scratch } from "../io/support.ts";
import { testOnBoth } from "../support/backends.ts";
import { withValue, writeTinyModel } from "./tiny_model.ts";

const { folder, [Symbol.dispose]: removeFolder } = scratch();
Deno.test.afterAll(removeFolder);
const cpu = { device: "cpu" };
const PROMPT = "Few bits are";
const open = async (name) =>
  await openModel(await writeTinyModel(`${folder}/${name}`, name, { width: 32 }));
const MODELS = { llama: await open("llama"), gpt2: await open("gpt2") };

/** The likeliest tokens by whole passes with no cache, and the text of the first few of them. */
async function expected(model, count) {
  const { bos, encode, decode } = await model.tokenizer();
  const given = [...bos === undefined ? [] : [bos], ...encode(PROMPT)];
  const added = [];
  while (added.length < count) {
    const logits = (await modelLogits(model, [...given, ...added], cpu)).data.slice(-384);
    added.push(logits.indexOf(Math.max(...logits)));
  }
  const textOf = (n) => decode([...given, ...added.slice(0, n)]).split(PROMPT)[1];
  return { added, textOf };
}

for (const [name, model] of Object.entries(MODELS)) {
  testOnBoth(`${name} goes on with its likeliest tokens`, async (device) => {
    const { textOf } = await expected(model, 5);
    assert.equal(await generateText(model, PROMPT, { tokens: 5, device }), textOf(5));
  });
}

Deno.test("a text stops before the end of a turn, and its progress is then complete", async () => {
  const { added, textOf } = await expected(MODELS.llama, 3);
  const own = { ...await MODELS.llama.tokenizer(), isEnding: (token) => token === added[2] };
  let last;
  const options = { ...cpu, onProgress: (progress) => last = progress };
  const text = await generateText({ ...MODELS.llama, tokenizer: () => own }, PROMPT, options);
  assert.equal(text, textOf(added.indexOf(added[2])));
  assert.deepEqual(last, { done: 32, total: 32 });
});

Deno.test("a text stops at the end of a document, which need not be the model's eos", async () => {
  const text = await generateText(await open("qwen2"), "x175", { tokens: 12, ...cpu });
  assert.match(text, /\+ 3$/);
});

Deno.test("a weight that is NaN gives an error, and no text", async () => {
  const model = withValue(MODELS.llama, "blk.0.ffn_up.weight", NaN);
  await assert.rejects(generateText(model, PROMPT, cpu), /logits .* are not finite/);
});

Deno.test("what cannot be generated is refused", async () => {
  const refuses = (prompt, options, message) =>
    assert.rejects(generateText(MODELS.gpt2, prompt, { ...cpu, ...options }), message);
  await assert.rejects(generateText("model.gguf", PROMPT), /must come from openModel/);
  await refuses("", {}, /the prompt is empty/);
  await refuses([1, 2], {}, /must be a string/);
  await refuses(PROMPT, { tokens: 0 }, /whole number above 0, not 0/);
  await refuses(PROMPT, { tokens: 512 }, /and 512 more are past the limit of 512/);
  await refuses(PROMPT, { temperature: 1 }, /temperature/);
  await refuses(PROMPT, { signal: AbortSignal.abort() }, { name: "AbortError" });
});
