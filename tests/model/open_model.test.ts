// Checkpoints and GGUFs, opened as the same thing. .ci/llama checks the result in llama.cpp.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { dequantize } from "../../mod.ts";
import { openTensors, saveTensors } from "../../src/io/mod.ts";
import { convertModel } from "../../src/model/mod.ts";
import { openModel } from "../../src/model/open_model.ts";
import { ropeFrequencies } from "../../src/model/rope.ts";
import { scratch } from "../io/support.ts";
import { writeMadeUpGguf } from "./made_up.ts";
import { editJson, tinyModelNames, writeTinyModel } from "./tiny_model.ts";

const valuesOf = async (tensor) => (await dequantize(await tensor, { device: "cpu" })).data;

/** Saves a checkpoint's tensors again, after `change` has had the map of them. */
async function editTensors(folder, change) {
  const file = await openTensors(folder);
  const tensors = new Map();
  for (const { name } of file.tensors) tensors.set(name, await file.read(name));
  await saveTensors(`${folder}/model.safetensors`, change(tensors) ?? tensors, { overwrite: true });
}

for (const name of tinyModelNames) {
  Deno.test(`a ${name} checkpoint and its GGUF open as the same model`, async () => {
    using files = scratch();
    const original = await openModel(await writeTinyModel(files.folder, name));
    await convertModel(files.folder, files.path("out.gguf"), { mix: "f32", device: "cpu" });
    const copy = await openModel(files.path("out.gguf"));

    assert.equal(copy.architecture, original.architecture);
    const normEpsilon = Math.fround(original.hyperparameters.normEpsilon);
    assert.deepEqual(copy.hyperparameters, { ...original.hyperparameters, normEpsilon });
    assert.deepEqual([...copy.tensors.keys()], [...original.tensors.keys()]);
    for (const [key, { read }] of original.tensors) {
      assert.deepEqual(await valuesOf(copy.tensors.get(key).read()), await valuesOf(read()), key);
    }
  });
}

Deno.test("Llama's halves of a head are interleaved in q, k and their biases", async () => {
  using files = scratch();
  await writeTinyModel(files.folder, "llama", { width: 16, config: { attention_bias: true } });
  const [model, stored] = [await openModel(files.folder), await openTensors(files.folder)];
  const orders = {
    q: [0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15],
    k: [0, 2, 1, 3, 4, 6, 5, 7],
    v: [0, 1, 2, 3, 4, 5, 6, 7],
  };
  for (const [letter, order] of Object.entries(orders)) {
    for (const [suffix, cols] of [["weight", 16], ["bias", 1]]) {
      const { data } = await stored.read(`model.layers.1.self_attn.${letter}_proj.${suffix}`);
      assert.deepEqual(
        [...(await model.tensors.get(`blk.1.attn_${letter}.${suffix}`).read()).data],
        order.flatMap((row) => [...data.subarray(row * cols, (row + 1) * cols)]),
      );
    }
  }
});

Deno.test("GPT-2 is transposed, and opens alike without its prefix or with its mask", async () => {
  using files = scratch();
  await writeTinyModel(files.folder, "gpt2", { width: 8 });
  const { data } = await (await openTensors(files.folder)).read(
    "transformer.h.1.attn.c_proj.weight",
  );
  const expected = data.map((_, i) => data[i % 8 * 8 + (i >> 3)]);
  const read = async () =>
    (await openModel(files.folder)).tensors.get("blk.1.attn_output.weight").read();
  assert.deepEqual((await read()).data, expected);

  await editTensors(
    files.folder,
    (tensors) =>
      new Map([...tensors].map(([name, tensor]) => [name.replace("transformer.", ""), tensor]))
        .set("h.0.attn.bias", { data: new Float32Array(4), shape: [1, 1, 2, 2] }),
  );
  assert.deepEqual((await read()).data, expected);
});

Deno.test("a tied output layer that was saved too is kept only if it differs", async () => {
  using files = scratch();
  await writeTinyModel(files.folder, "llama", { width: 8 });
  for (const factor of [1, 2]) {
    await editTensors(files.folder, (tensors) => {
      const { data, shape } = tensors.get("model.embed_tokens.weight");
      tensors.set("lm_head.weight", { data: data.map((x) => factor * x), shape });
    });
    assert.equal((await openModel(files.folder)).tensors.has("output.weight"), factor === 2);
  }
});

Deno.test("a tied embedding may be saved under the output layer's name alone", async () => {
  using files = scratch();
  await writeTinyModel(files.folder, "llama", { width: 8 });
  const read = async () => (await openModel(files.folder)).tensors.get("token_embd.weight").read();
  const expected = await read();
  await editTensors(files.folder, (tensors) => {
    tensors.set("lm_head.weight", expected).delete("model.embed_tokens.weight");
  });
  assert.deepEqual(await read(), expected);
});

Deno.test("Git LFS pointers, an adapter and PyTorch's own files are named as such", async () => {
  using files = scratch();
  await writeTinyModel(files.folder, "mistral", { width: 8 });
  files.write("tokenizer.model", "version https://git-lfs.github.com/spec/v1\n");
  await assert.rejects(openModel(files.folder), /tokenizer.model": it is a Git LFS pointer/);
  await Deno.rename(files.path("config.json"), files.path("adapter_config.json"));
  await assert.rejects(openModel(files.folder), /it is an adapter/);
  await Deno.rename(files.path("model.safetensors"), files.path("pytorch_model.bin"));
  await assert.rejects(openModel(files.folder), /only PyTorch's pytorch_model.bin/);
});

Deno.test("an unknown type is refused as the model is opened", async () => {
  using files = scratch();
  const path = files.path("out.gguf"), name = "blk.0.attn_k.weight";
  await writeTinyModel(files.folder, "llama", { width: 256, layers: 1 });
  await convertModel(files.folder, path, { mix: "tq2_0", device: "cpu" });
  const bytes = Buffer.from(Deno.readFileSync(path));
  const openWithType = (id) => {
    // After a matrix's name come its rank and its two lengths, and then its type.
    bytes.writeUInt32LE(id, bytes.indexOf(name) + name.length + 4 + 2 * 8);
    return openModel(files.write("out.gguf", bytes));
  };
  await assert.rejects(openWithType(999), /attn_k.weight" has the unsupported type ggml_999/);
});

Deno.test("both spellings of RoPE's scaling give transformers' frequencies", async () => {
  using files = scratch();
  const llama3 = {
    rope_type: "llama3",
    factor: 8,
    low_freq_factor: 1,
    high_freq_factor: 4,
    original_max_position_embeddings: 128,
  };
  // With 128 tokens, the pair at 0.1 turns 2.04 times, and keeps 0.346 of its speed.
  const scaled = [1, 0.04275118, 0.00125, 0.000125];
  const cases = [
    [{ rope_theta: 10_000, rope_scaling: llama3 }, scaled],
    [{ rope_theta: undefined, rope_parameters: { ...llama3, rope_theta: 10_000 } }, scaled],
    [{ rope_theta: 16, rope_scaling: { type: "linear", factor: 2 } }, [0.5, 0.25, 0.125, 0.0625]],
  ];
  await writeTinyModel(files.folder, "llama", { width: 32 });
  for (const [config, expected] of cases) {
    await using _restored = await editJson(files.folder, "config.json", config);
    const output = files.path("out.gguf");
    await convertModel(files.folder, output, { mix: "f32", overwrite: true });
    const frequencies = await ropeFrequencies(await openModel(output));
    assert.deepEqual(
      ...[frequencies, expected].map((all) => [...all].map((x) => x.toPrecision(5))),
    );
  }
});

Deno.test("Mistral's window, which llama.cpp does not slide, ends the GGUF's context", async () => {
  using files = scratch();
  await writeTinyModel(files.folder, "mistral", { width: 8, config: { sliding_window: 48 } });
  const { hyperparameters, metadata, warnings } = await openModel(files.folder);
  assert.deepEqual([hyperparameters.slidingWindow, hyperparameters.contextLength], [48, 512]);
  assert.equal(metadata["llama.context_length"], 48);
  assert.match(warnings.join(), /cut to 48 tokens/);
});

Deno.test("a config that would be lost, or that the tensors belie, is refused by name", async () => {
  using files = scratch();
  const cases = {
    qwen3: [
      [{ model_type: "gemma3", architectures: ["Gemma3ForCausalLM"] }, /architecture is gemma3/],
      [{ architectures: ["Qwen3ForTokenClassification"] }, /\(Qwen3ForTokenClassification\)/],
      [{ rope_parameters: { rope_type: "yarn", factor: 4 } }, /RoPE scaling "yarn"/],
      [{ rope_scaling: { type: "dynamic", factor: 4 } }, /RoPE scaling "dynamic"/],
      [{ rope_parameters: { partial_rotary_factor: 0.5 } }, /"partial_rotary_factor": 0.5/],
      [{ hidden_act: "relu" }, /"hidden_act": "relu"/],
      [{ attention_bias: true }, /"attention_bias": true/],
      [{ use_sliding_window: true, sliding_window: 8, max_window_layers: 1 }, /use_sliding_window/],
      [{ quantization_config: { quant_method: "hqq" } }, /quantized by hqq/],
      [{ hidden_size: undefined }, /config.json lacks "hidden_size"/],
      [{ num_hidden_layers: "2" }, /"num_hidden_layers" in its config.json is not a number/],
      [{ num_hidden_layers: 1e9 }, /gives 1000000000 layers/],
      [{ vocab_size: 1e9 }, /disagrees.*embed_tokens/],
      [{ num_key_value_heads: 3 }, /4 heads, which is no multiple of its 3/],
      [{ num_hidden_layers: 3 }, /disagrees with its tensors: "model.layers.2.*" is missing/],
      [{ num_hidden_layers: 1 }, /disagrees with its tensors: .* no place for "model.layers.1/],
      [{ intermediate_size: 32 }, /gate_proj.weight" is \[16, 8\], not \[32, 8\]/],
      [{ tie_word_embeddings: false }, /"lm_head.weight" is missing/],
    ],
    gpt2: [
      [{ scale_attn_by_inverse_layer_idx: true }, /"scale_attn_by_inverse_layer_idx": true/],
      [{ activation_function: "relu" }, /"activation_function": "relu"/],
    ],
  };
  for (const [name, changes] of Object.entries(cases)) {
    const folder = await writeTinyModel(files.path(name), name, { width: 8 });
    for (const [change, message] of changes) {
      await using _restored = await editJson(folder, "config.json", change);
      await assert.rejects(openModel(folder), message);
    }
  }
});

Deno.test("what is no model that fewbits runs gets an error that says why", async () => {
  using files = scratch();
  const gguf = files.path("model.gguf");
  await writeMadeUpGguf(gguf, { architecture: "falcon" });
  await assert.rejects(openModel(gguf), /architecture is falcon, and fewbits runs only llama/);
  await writeMadeUpGguf(gguf, { experts: 8 });
  await assert.rejects(openModel(gguf), /"llama.expert_count" is 8/);
  await writeMadeUpGguf(gguf);
  await assert.rejects(openModel(gguf), /its metadata disagrees with its tensors/);

  const causes = { gguf: /names no architecture/, npy: /not a language/, safetensors: /no config/ };
  for (const [extension, message] of Object.entries(causes)) {
    await saveTensors(files.path(`bare.${extension}`), new Float32Array(4));
    await assert.rejects(openModel(files.path(`bare.${extension}`)), message);
  }
  files.write("config.json", "{ broken");
  await assert.rejects(openModel(files.path("bare.safetensors")), /config.json is not valid JSON/);
});
