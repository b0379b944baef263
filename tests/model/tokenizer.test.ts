// Tokenizers, from each kind of file and from a GGUF. .ci/llama compares them with llama.cpp's.

import assert from "node:assert/strict";
import { Tokenizer } from "@huggingface/tokenizers";
import { Settings } from "../../src/io/settings.ts";
import { convertModel } from "../../src/model/mod.ts";
import { openModel } from "../../src/model/open_model.ts";
import { vocabularyIn } from "../../src/model/tokenizer/metadata.ts";
import { createTokenizer } from "../../src/model/tokenizer/tokenizer.ts";
import { scratch } from "../io/support.ts";
import { CHAT_TEMPLATE, editJson, writeJson, writeTinyModel } from "./tiny_model.ts";
import { AWKWARD_TEXTS, sentencePieceFiles } from "./tiny_tokenizer.ts";

/** A scratch folder that holds the smallest of models. */
async function tiny(name) {
  const files = scratch();
  await writeTinyModel(files.folder, name, { width: 8, layers: 1 });
  return {
    ...files,
    json: (file) => JSON.parse(Deno.readTextFileSync(files.path(file))),
    remove: (file) => Deno.removeSync(files.path(file)),
    key: async (key) => (await openModel(files.folder)).metadata[`tokenizer.${key}`],
    async encodeAll() {
      const { encode } = await (await openModel(files.folder)).tokenizer();
      return AWKWARD_TEXTS.map((text) => encode(text));
    },
  };
}

const PRE = { gpt2: "gpt-2", llama: "smollm", llama3: "llama-bpe", qwen2: "qwen2" };

for (const [name, pre] of Object.entries(PRE)) {
  Deno.test(`the GGUF's ${pre} tokenizer encodes as its tokenizer.json does`, async () => {
    using files = await tiny(name);
    await convertModel(files.folder, files.path("out.gguf"), { mix: "f32", device: "cpu" });
    const model = await openModel(files.path("out.gguf"));
    assert.equal(model.metadata["tokenizer.ggml.pre"], pre);
    const { encode, decode, bos } = await model.tokenizer();
    const original = new Tokenizer(files.json("tokenizer.json"), {});
    for (const text of AWKWARD_TEXTS) {
      const tokens = encode(text, { parseSpecial: true });
      assert.equal(decode(tokens), text);
      // The package's own splitting at spaces and digits is right only for ASCII.
      if (/\P{ASCII}/u.test(text)) continue;
      assert.deepEqual([...bos === undefined ? [] : [bos], ...tokens], original.encode(text).ids);
    }
  });
}

Deno.test("control tokens are text unless asked for, and padding fills the embedding", async () => {
  using files = await tiny("qwen2");
  const { encode, decode, isOrdinary, eos } = await (await openModel(files.folder)).tokenizer();
  assert.deepEqual(encode("<|im_end|><think>", { parseSpecial: true }), [eos, 379]);
  assert.deepEqual(encode("<think>"), [379]);
  assert(encode("<|im_end|>").every(isOrdinary));
  assert.deepEqual([0, eos, 379, 383].map(isOrdinary), [true, false, true, false]);
  assert.deepEqual([encode(""), decode([]), decode([383])], [[], "", "[PAD383]"]);
  assert.throws(() => decode([384]), /Cannot decode token 384: there are 384 tokens/);
});

Deno.test("a text ends at the stated tokens, or else at llama.cpp's default", async () => {
  using files = await tiny("mistral");
  const { metadata } = await openModel(files.folder);
  async function endings(eos, eot) {
    const ids = { "tokenizer.ggml.eos_token_id": eos, "tokenizer.ggml.eot_token_id": eot };
    const vocabulary = vocabularyIn(new Settings("model", "its metadata", { ...metadata, ...ids }));
    return [...vocabulary.tokens.keys()].filter(
      (await createTokenizer("model", vocabulary)).isEnding,
    );
  }
  assert.deepEqual(await endings(7, 9), [7, 9]);
  assert.deepEqual(await endings(), [2]);
});

Deno.test("vocab.json and merges.txt stand in for tokenizer.json", async () => {
  for (const name of ["gpt2", "qwen2"]) {
    using files = await tiny(name);
    const expected = await files.encodeAll();
    const { model: { vocab, merges }, added_tokens: added } = files.json("tokenizer.json");
    files.remove("tokenizer.json");
    await assert.rejects(files.encodeAll(), /it has no tokenizer\. Put the model's tokenizer.json/);

    await writeJson(files.folder, "vocab.json", vocab);
    const lines = merges.map((merge) => [merge].flat().join(" "));
    files.write("merges.txt", `\ufeff#version: 0.2\r\n${lines.join("\r\n")}\r\n`);
    const ids = Object.fromEntries(added.map(({ content, id }) => [content, id]));
    await writeJson(files.folder, "added_tokens.json", ids);
    assert.deepEqual(await files.encodeAll(), expected);
  }
});

Deno.test("SentencePiece is the same from tokenizer.model and from tokenizer.json", async () => {
  using files = await tiny("mistral");
  const original = new Tokenizer(files.json("tokenizer.json"), {});
  const [expected, types] = [await files.encodeAll(), await files.key("ggml.token_type")];
  const { decode, bos } = await (await openModel(files.folder)).tokenizer();
  for (const index of [0, 2, 3]) {
    assert.deepEqual([bos, ...expected[index]], original.encode(AWKWARD_TEXTS[index]).ids);
    assert.equal(decode(expected[index]), AWKWARD_TEXTS[index]);
  }
  files.remove("tokenizer.model");
  assert.deepEqual(await files.encodeAll(), expected);
  assert.deepEqual(await files.key("ggml.token_type"), types);

  files.remove("tokenizer.json");
  files.remove("tokenizer_config.json");
  files.write("tokenizer.model", sentencePieceFiles().model());
  assert.deepEqual(await files.encodeAll(), expected);
  assert.equal((await (await openModel(files.folder)).tokenizer()).bos, 1);
});

Deno.test("special tokens come from the tokenizer's files first, then from the config", async () => {
  using files = await tiny("llama");
  const ids = (...roles) => Promise.all(roles.map((role) => files.key(`ggml.${role}_token_id`)));
  await editJson(files.folder, "config.json", { bos_token_id: 5, eos_token_id: [376, 378] });
  assert.deepEqual(await ids("bos", "eos", "eot", "padding"), [377, 378, 376, 376]);
  assert.equal(await files.key("ggml.add_bos_token"), false);

  await writeJson(files.folder, "tokenizer_config.json", { add_bos_token: true });
  await writeJson(files.folder, "special_tokens_map.json", { pad_token: { content: "<think>" } });
  assert.deepEqual(await ids("bos", "eos", "eot", "padding"), [5, 376, 378, 379]);
  assert.equal(await files.key("ggml.add_bos_token"), true);
});

Deno.test("a chat template is found in the config, in a named list or in its own file", async () => {
  using files = await tiny("llama");
  assert.equal(await files.key("chat_template"), CHAT_TEMPLATE);
  await editJson(files.folder, "tokenizer_config.json", {
    chat_template: [{ name: "tool-use", template: "tools" }, { name: "default", template: "chat" }],
  });
  const keys = ["chat_template", "chat_template.tool_use", "chat_templates"];
  assert.deepEqual(await Promise.all(keys.map(files.key)), ["chat", "tools", ["tool_use"]]);
  files.write("chat_template.jinja", "from\r\nthe file");
  assert.equal(await files.key("chat_template"), "from\nthe file");
});

Deno.test("settings may hold Python's Infinity, and a text that spells it stays text", async () => {
  using files = await tiny("llama");
  files.write("tokenizer_config.json", '{ "model_max_length": Infinity, "chat_template": "NaN" }');
  assert.equal(await files.key("chat_template"), "NaN");
});

Deno.test("a tokenizer that llama.cpp would not follow is refused by name", async () => {
  using files = await tiny("gpt2");
  const { model } = files.json("tokenizer.json");
  const cases = [
    [{ model: { type: "WordPiece" } }, /its tokenizer is WordPiece, and not BPE/],
    [{ model: {} }, /has no vocabulary and merges/],
    [{ model: { ...model, vocab: { ...model.vocab, far: 400 } } }, /401 tokens.* room for 384/],
    [{ normalizer: { type: "Lowercase" } }, /no match in llama.cpp: .*Lowercase/],
    [{ pre_tokenizer: { type: "ByteLevel", add_prefix_space: true } }, /add_prefix_space/],
    [{ pre_tokenizer: { type: "Whitespace" } }, /no match in llama.cpp: .*Whitespace/],
  ];
  for (const [change, message] of cases) {
    await using _restored = await editJson(files.folder, "tokenizer.json", change);
    await assert.rejects(openModel(files.folder), message);
  }
  files.remove("tokenizer.json");
  files.write("tokenizer.model", sentencePieceFiles().model(1));
  await assert.rejects(openModel(files.folder), /tokenizer.model is a unigram model/);
  for (const content of ["Entry not found", sentencePieceFiles().model().slice(0, 100)]) {
    files.write("tokenizer.model", content);
    await assert.rejects(openModel(files.folder), /not a whole SentencePiece model/);
  }
});
