import assert from "node:assert/strict";
import { download } from "../../mod.ts";
import { calibrationText } from "../../src/model/calibration/calibration_text.ts";
import { readImatrix } from "../../src/model/mixes/imatrix.ts";
import { convertModel, makeImatrix, modelLogits, openModel } from "../../src/model/mod.ts";
import { scratch } from "../io/support.ts";
import { testOnBoth } from "../support/backends.ts";
import { writeTinyModel } from "./tiny_model.ts";

const { folder, [Symbol.dispose]: removeFolder } = scratch();
Deno.test.afterAll(removeFolder);
const cpu = { device: "cpu" };
const source = await writeTinyModel(`${folder}/source`, "llama", { width: 32 });
const text = "Few bits are enough, if they are the right ones. ".repeat(9);

testOnBoth("an imatrix has the mean square of each input, over both texts", async (device) => {
  using files = scratch();
  const options = { text, tokens: 64, device };
  await makeImatrix(source, files.path("imatrix.gguf"), options);
  const { importance, chunks } = await readImatrix(files.path("imatrix.gguf"), {});
  assert.deepEqual([importance.size, chunks], [14, 3]);

  const model = await openModel(source);
  const means = new Map();
  async function onInput(matrix, input) {
    const { data, shape: [, , width] } = await download(input);
    if (!means.has(matrix)) means.set(matrix, new Float64Array(width));
    data.forEach((value, at) => means.get(matrix)[at % width] += value ** 2 / 64);
  }
  for (const { data, shape: [, length] } of await calibrationText(model, options)()) {
    for (let at = 0; at < data.length; at += length) {
      await modelLogits(model, [...data.subarray(at, at + length)], { ...cpu, onInput });
    }
  }
  for (const [name, own] of importance) {
    assert(own.every((mean, i) => Math.abs(mean / means.get(name)[i] - 1) < 1e-4), name);
  }
});

Deno.test("an imatrix changes a conversion, and replaces no file", async () => {
  using files = scratch();
  const [imatrix, float] = [files.path("imatrix.gguf"), files.path("float.gguf")];
  const options = { ...cpu, tokens: 32 };
  await convertModel(source, float, { ...cpu, mix: "f16" });
  await makeImatrix(float, imatrix, options);
  const firstMatrix = async (name, own) => {
    await convertModel(float, files.path(name), { ...cpu, mix: "q4_0", ...own });
    return await (await openModel(files.path(name))).tensors.get("blk.0.attn_q.weight").read();
  };
  assert.notDeepEqual(await firstMatrix("a.gguf", { imatrix }), await firstMatrix("b.gguf", {}));

  await assert.rejects(makeImatrix(float, imatrix, options), /exists/);
  await assert.rejects(makeImatrix(float, float, { ...options, overwrite: true }), /input/);
  await assert.rejects(makeImatrix(float, files.path("imatrix.dat"), options), /end in \.gguf/);
  await assert.rejects(
    makeImatrix(float, files.path("short.gguf"), { ...options, text: "Few" }),
    /Cannot make an imatrix: the text is too short/,
  );
});
