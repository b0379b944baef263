// Loads a tiny converted model of each architecture in llama.cpp, whose programs must be on the
// PATH, and compares its tokens and logits with ours.

import assert from "node:assert/strict";
import { join } from "node:path";
import { readTensor } from "../../src/io/mod.ts";
import { withPairs } from "../../src/io/gguf/pairs.ts";
import { convertModel, makeImatrix, modelLogits, openModel } from "../../src/model/mod.ts";
import { cutText, someOf } from "../../src/model/forward/text.ts";
import { readImatrix } from "../../src/model/mixes/imatrix.ts";
import { sumsOver } from "../../src/model/mixes/make_imatrix.ts";
import { quantizeTensors } from "../../src/model/quantize_tensors.ts";
import { PRE_TOKENIZERS } from "../../src/model/tokenizer/pre_tokenizers.ts";
import { writeModel } from "../../src/model/write_model.ts";
import {
  type TinyModelName,
  tinyModelNames,
  type TinyModelOptions,
  writeTinyModel,
} from "../../tests/model/tiny_model.ts";
import { AWKWARD_TEXTS } from "../../tests/model/tiny_tokenizer.ts";
import { run } from "./programs.ts";

/**
 * The most that a logit may differ by, where their spread is about 1. llama.cpp looks GELU up in a
 * table of f16, and rounds the inputs of a quantized matrix to 8 bits.
 */
const TOLERANCES = { exact: 1e-4, gelu: 3e-3, quantized: 0.15 };

const VARIANTS: Record<string, [TinyModelName, TinyModelOptions?]> = {
  ...Object.fromEntries(tinyModelNames.map((name) => [name, [name]])),
  "llama with biases and linear scaling": ["llama", {
    config: { attention_bias: true, mlp_bias: true, rope_scaling: { type: "linear", factor: 4 } },
  }],
};

const TEXT = AWKWARD_TEXTS.join("\n");
const CPU = { device: "cpu", overwrite: true } as const;

const folder = await Deno.makeTempDir();
addEventListener("unload", () => Deno.removeSync(folder, { recursive: true }));
const [gguf, textFile] = [join(folder, "model.gguf"), join(folder, "text.txt")];

async function tinyModel(name: TinyModelName, options?: TinyModelOptions): Promise<string> {
  return await writeTinyModel(await Deno.makeTempDir({ dir: folder }), name, options);
}

/** Throws unless llama.cpp gives the GGUF's text the tokens that `source`'s tokenizer does. */
async function assertSameTokens(source: string, text: string, parseSpecial = false): Promise<void> {
  const { bos, encode } = await (await openModel(source)).tokenizer();
  await Deno.writeTextFile(textFile, text);
  const flags = ["--ids", "--no-escape", ...parseSpecial ? [] : ["--no-parse-special"]];
  const { out } = await run("llama-tokenize", "-m", gguf, "-f", textFile, ...flags);
  const ours = [...bos === undefined ? [] : [bos], ...encode(text, { parseSpecial })];
  assert.deepEqual(ours, JSON.parse(out));
}

/** The same for the logits after a prompt. */
async function assertSameLogits(source: string, tolerance: number): Promise<void> {
  await run(
    "llama-debug",
    ...["-m", gguf, "-p", AWKWARD_TEXTS.slice(0, 3).join(" "), "-t", "1"],
    ...["-ctk", "f32", "-ctv", "f32", "-fa", "off", "--save-logits", "--logits-output-dir", folder],
  );
  const tokens = [
    ...new Int32Array((await Deno.readFile(join(folder, "llamacpp-model-tokens.bin"))).buffer),
  ];
  const { data, shape: [, vocabulary] } = await modelLogits(await openModel(source), tokens, {
    device: "cpu",
  });
  const theirs = await readTensor(join(folder, "llamacpp-model.bin"), {
    shape: [vocabulary],
    type: "f32",
  });
  const worst = Math.max(...data.slice(-vocabulary).map((x, i) => Math.abs(x - theirs.data[i])));
  assert(worst < tolerance, `a logit differs by ${worst}`);
}

for (const [title, [name, options]] of Object.entries(VARIANTS)) {
  Deno.test(`llama.cpp gives ${title} our tokens and logits`, async () => {
    const checkpoint = await tinyModel(name, options);
    await convertModel(checkpoint, gguf, { ...CPU, mix: "f32" });
    await assertSameTokens(checkpoint, TEXT);
    await assertSameTokens(gguf, `  ${TEXT}`, true);
    await assertSameLogits(checkpoint, name === "gpt2" ? TOLERANCES.gelu : TOLERANCES.exact);

    const wide = await tinyModel(name, { ...options, width: 256, layers: 1 });
    await convertModel(wide, gguf, { ...CPU, mix: "q4_k_m" });
    await assertSameLogits(gguf, TOLERANCES.quantized);
  });
}

Deno.test("a mix of llama.cpp's that fewbits can only decode has its logits", async () => {
  const float = join(folder, "float.gguf");
  const checkpoint = await tinyModel("llama", { width: 256, layers: 1 });
  await convertModel(checkpoint, float, { ...CPU, mix: "f32" });
  await run("llama-quantize", float, gguf, "iq3_m", "1");
  await assertSameLogits(gguf, TOLERANCES.quantized);
});

Deno.test("llama.cpp splits text as we do under each name of a pre-tokenizer", async (test) => {
  const model = await openModel(await tinyModel("gpt2", { width: 8 }));
  const pairs = new Map(model.pairs);
  pairs.delete("tokenizer.ggml.add_bos_token");
  for (const value of PRE_TOKENIZERS.flatMap(({ names }) => names)) {
    await test.step(value, async () => {
      const named = {
        ...model,
        pairs: withPairs({ "tokenizer.ggml.pre": { type: "string", value } }, pairs),
      };
      await writeModel(gguf, named, new Map(), quantizeTensors(named, new Map(), CPU), CPU);
      await assertSameTokens(gguf, TEXT);
    });
  }
});

Deno.test("our imatrix has llama-imatrix's means, and llama-quantize takes it", async () => {
  const [ours, theirs] = [join(folder, "ours.gguf"), join(folder, "theirs.gguf")];
  await convertModel(await tinyModel("llama", { width: 256 }), gguf, { ...CPU, mix: "f32" });
  const text = "Few bits are enough, if they are the right ones. ".repeat(20);
  await Deno.writeTextFile(textFile, text);
  const flags = ["-c", "32", "-b", "32", "--chunks", "2", "--no-ppl", "-t", "1"];
  await run("llama-imatrix", "-m", gguf, "-f", textFile, "-o", theirs, ...flags);
  const model = await openModel(gguf);
  const sums = await sumsOver(model, [someOf(await cutText("check", model, text, 32), 0, 2)], CPU);
  const { importance } = await readImatrix(theirs, {});
  assert.deepEqual(new Set(sums.keys()), new Set(importance.keys()));
  for (const [name, means] of importance) {
    // llama.cpp keeps its KV cache in f16.
    assert(means.every((mean, i) => Math.abs(sums.get(name)![i] / 64 / mean - 1) < 0.01), name);
  }

  await makeImatrix(gguf, ours, { ...CPU, tokens: 64 });
  await run("llama-quantize", "--imatrix", ours, gguf, join(folder, "small.gguf"), "iq2_xxs", "1");
});
