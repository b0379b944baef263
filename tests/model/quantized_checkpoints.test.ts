import assert from "node:assert/strict";
import { dequantize, quantize } from "../../mod.ts";
import {
  compareFiles,
  openTensors,
  quantizeModel,
  readTensor,
  saveTensors,
} from "../../src/io/mod.ts";
import { convertModel, evaluateModel } from "../../src/model/mod.ts";
import { quantizeInSlabs } from "../../src/model/quantize_in_slabs.ts";
import { CASES, checkpoint, editArrays, WEIGHT } from "../io/schemes/support.ts";
import { scratch } from "../io/support.ts";
import { assertSame } from "../support/checks.ts";
import { randomBytes } from "../support/inputs.ts";
import { editJson, writeTinyModel } from "./tiny_model.ts";

const CPU = { device: "cpu" };

/** Quantizes a fixture into a GGUF. Returns its note, and its worst error relative to its peak. */
async function intoGguf(name, format) {
  using files = checkpoint(name);
  const output = files.path("out.gguf");
  const { tensors: [{ note }] } = await quantizeModel(files.folder, output, format, CPU);
  const [{ comparison }] = await compareFiles(files.folder, output, CPU);
  const { data } = await dequantize(await readTensor(files.folder), CPU);
  return { note, error: comparison.maxAbs / Math.max(...data.map(Math.abs)) };
}

Deno.test("every scheme is restored to plain weights, and no scale is left over", async () => {
  for (const name of Object.keys(CASES)) {
    using files = checkpoint(name);
    const output = files.path("plain.safetensors");
    const { tensors } = await quantizeModel(files.folder, output, "f32", CPU);
    assert.deepEqual(tensors.map(({ name, type, note }) => [name, type, note]), [
      [WEIGHT, "f32", undefined],
    ]);
    const { data } = await dequantize(await readTensor(files.folder), CPU);
    assertSame((await readTensor(output)).data, data, name);
  }
});

Deno.test("a layer is repacked exactly where the target holds its values", async () => {
  for (
    const [name, format] of [
      ["autogptq_4_symmetric", "q4_0"],
      ["ct_int4", "q4_0"],
      ["autogptq_2", "q4_0"],
      ["awq", "q5_0"],
      ["gptqmodel_4_v2_ragged", "q8_0"],
      ["mlx_2", "q4_1"],
      ["mlx_5", "q5_1"],
      ["gpt_oss", "mxfp4"],
      ["modelopt_nvfp4", "nvfp4"],
      ["mlx_nvfp4", "nvfp4"],
    ]
  ) {
    const { note, error } = await intoGguf(name, format);
    assert.match(note, /^repacked from \S+ exactly$/, name);
    assert.equal(error, 0, name);
  }
});

Deno.test("a layer whose values change says how", async () => {
  const { note, error } = await intoGguf("awq", "q4_1");
  assert.equal(note, "repacked from awq:int4, with its scales rounded");
  assert(error > 0 && error <= 2 ** -11);
  for (const name of ["awq", "gptqmodel_4_v1_ordered", "mlx_2", "fp8_tiles"]) {
    assert.match((await intoGguf(name, "q4_0")).note, /^quantized a second time/, name);
  }
});

Deno.test("a layer is cut into slabs with its scales", async () => {
  for (const name of ["awq", "mlx_4_experts", "gptqmodel_4_v1_ordered"]) {
    using files = checkpoint(name);
    const layer = await readTensor(files.folder);
    assert.deepEqual(
      await quantizeInSlabs(layer, "f16", CPU, 500),
      await quantize(layer, "f16", CPU),
    );
  }
});

/** A tiny model with its linear layers as compressed-tensors packs them, which is as int4 does. */
async function writePackedModel(folder, name) {
  await writeTinyModel(folder, name, { layers: 1 });
  const plain = await openTensors(folder);
  await editArrays(folder, async (arrays) => {
    for (const { name, shape: [rows, cols] } of plain.tensors) {
      if (!name.endsWith("_proj.weight")) continue;
      const { data, scales } = await quantize(await plain.read(name), "int4:blockSize=32", CPU);
      arrays.delete(name);
      arrays.set(`${name}_packed`, { type: "i32", shape: [rows, cols / 8], data })
        .set(`${name}_scale`, { type: "f16", shape: [rows, cols / 32], data: scales })
        .set(`${name}_shape`, { type: "i32", shape: [2], data: Int32Array.of(rows, cols) })
        .set(name.replace(/weight$/, "bias"), {
          type: "f32",
          shape: [rows],
          data: new Float32Array(rows),
        });
    }
  });
  await editJson(folder, "config.json", CASES.ct_int4.config);
  return folder;
}

Deno.test("a quantized checkpoint runs, and converts, as its plain weights do", async () => {
  using files = scratch();
  const packed = await writePackedModel(files.path("packed"), "llama");
  const plain = await writeTinyModel(files.path("plain"), "llama", { layers: 1 });
  const restored = files.path("plain/model.safetensors");
  await quantizeModel(packed, restored, "f32", { ...CPU, overwrite: true });
  const evaluation = await evaluateModel(packed, plain, { ...CPU, tokens: 32 });
  assert.equal(evaluation.klDivergence, 0);

  const { tensors } = await convertModel(packed, files.path("q4.gguf"), { ...CPU, mix: "q4_0" });
  const layers = tensors.filter(({ sourceType }) => sourceType === "compressed-tensors:int4");
  assert.deepEqual(layers.map(({ note }) => note.endsWith("exactly")), Array(7).fill(true));
  for (const { name, comparison } of await compareFiles(plain, files.path("q4.gguf"), CPU)) {
    if (name.startsWith("blk.")) assert.equal(comparison.maxAbs, 0, name);
  }

  const options = { ...CPU, mix: "iq4_nl", calibrate: true, tokens: 64 };
  const again = await convertModel(packed, files.path("iq4.gguf"), options);
  assert.equal(again.tensors.filter(({ note }) => /a second time/.test(note)).length, 7);
});

Deno.test("the mix nvfp4 keeps a checkpoint's codes, with each global scale beside them", async () => {
  using files = scratch();
  const folder = await writeTinyModel(files.path("model"), "llama", { layers: 1 });
  const [first, second] = [files.path("first.gguf"), files.path("second.gguf")];
  const options = { ...CPU, mix: "nvfp4" };
  await assert.rejects(convertModel(folder, first, options), /is in nvfp4 already/);

  const name = "model.layers.0.self_attn.q_proj.weight";
  await editArrays(folder, (arrays) => {
    const scales = randomBytes(64 * 4).map((byte) => byte % 127);
    arrays.set(name, { type: "u8", shape: [64, 32], data: randomBytes(64 * 32) })
      .set(`${name}_scale`, { type: "f8_e4m3", shape: [64, 4], data: scales })
      .set(`${name}_scale_2`, { type: "f32", shape: [], data: Float32Array.of(1e-4) });
  });
  await editJson(folder, "config.json", CASES.modelopt_nvfp4.config);
  await convertModel(folder, first, options);
  await convertModel(first, second, options);
  for (const path of [first, second]) {
    const { tensors } = await openTensors(path, { rawArrays: true });
    const stored = tensors.filter(({ name }) => name.startsWith("blk.0.attn_q."));
    assert.deepEqual(stored.map(({ type }) => type), ["nvfp4", "f32"]);
    const [layer] = await compareFiles(folder, path, { ...CPU, tensors: /attn_q\./ });
    assert.equal(layer.comparison.maxAbs, 0);
  }
});

Deno.test("a GGUF's FP8 experts are read with their scales", async () => {
  using files = scratch();
  const data = Float32Array.of(1, 2, 3, 4, 1, 2, 3, 4);
  const weight = await quantize({ data, shape: [2, 2, 2] }, "f8_e4m3", CPU);
  const read = async (...scales) => {
    const tensors = { "up.weight": weight, "up.scale": Float32Array.from(scales) };
    await saveTensors(files.path("fp8.gguf"), tensors, { overwrite: true });
    return await dequantize(await readTensor(files.path("fp8.gguf"), { name: "up.weight" }), CPU);
  };
  assertSame((await read(10, 100)).data, Float32Array.of(10, 20, 30, 40, 100, 200, 300, 400));
  await assert.rejects(read(1, 2, 3), /"up.scale" is \[3\], which does not fit "up.weight"/);
});
