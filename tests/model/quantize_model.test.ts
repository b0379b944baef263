import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { quantize } from "../../mod.ts";
import { openTensors, quantizeModel, readTensor, saveTensors } from "../../src/io/mod.ts";
import { quantizeInSlabs } from "../../src/model/quantize_in_slabs.ts";
import { planBudget } from "../../src/notebook/studies/plan_budget.ts";
import { gaussian } from "../support/inputs.ts";
import { fixture, scratch } from "../io/support.ts";

const cpu = { device: "cpu" };
const MODEL = fixture("model.gguf");
const typesOf = ({ tensors }) => tensors.map(({ type }) => type);

Deno.test("a GGUF's matrices are quantized, and what llama.cpp needs as floats is copied", async () => {
  using dir = scratch();
  const reports = [];
  const onProgress = (report) => reports.push(report);
  const report = await quantizeModel(MODEL, dir.path("q.gguf"), "Q4_K", { ...cpu, onProgress });
  const [before, after] = [await openTensors(MODEL), await openTensors(dir.path("q.gguf"))];
  assert.deepEqual(typesOf(after), ["q4_k", "f32", "f32", "q4_0", "f16", "i32"]);
  assert.deepEqual(typesOf(report), typesOf(after));
  assert.equal(report.tensors[3].note, "q4_k needs rows in multiples of 256, not 96");
  assert.equal(report.bytes, Deno.statSync(dir.path("q.gguf")).size);
  assert.deepEqual(reports.at(-1), { done: 1100, total: 1100 });
  for (const { name, type, sourceType } of report.tensors) {
    const original = await before.read(name);
    const expected = type === sourceType ? original : await quantize(original, type, cpu);
    const bytes = ({ data }) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    assert.deepEqual(bytes(await after.read(name)), bytes(expected), name);
  }
});

Deno.test("metadata is kept to the byte, and only the file's type is relabelled", async () => {
  using dir = scratch();
  await quantizeModel(MODEL, dir.path("q.gguf"), "q8_0", cpu);
  assert.deepEqual((await openTensors(dir.path("q.gguf"))).metadata, {
    ...(await openTensors(MODEL)).metadata,
    "general.file_type": 7,
    "general.quantization_version": 2,
  });
  const bytes = Buffer.from(Deno.readFileSync(dir.path("q.gguf")));
  assert(
    bytes.includes("\ufeffusing") &&
      bytes.includes(Uint8Array.of(2, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xfe)),
  );
});

Deno.test("a split model gives the same file as the whole one", async () => {
  using dir = scratch();
  await quantizeModel(MODEL, dir.path("a.gguf"), "q4_0", cpu);
  await quantizeModel(fixture("split-00001-of-00002.gguf"), dir.path("b.gguf"), "q4_0", cpu);
  assert.deepEqual(Deno.readFileSync(dir.path("b.gguf")), Deno.readFileSync(dir.path("a.gguf")));
});

Deno.test("the nearest legal format never has fewer bits", async () => {
  using dir = scratch();
  const nearest = {
    tq2_0: "q4_0",
    q2_k: "q4_0",
    q3_k: "q4_0",
    q5_k: "q5_0",
    q6_k: "q8_0",
    iq4_xs: "iq4_nl",
  };
  for (const [wanted, got] of Object.entries(nearest)) {
    const report = await quantizeModel(MODEL, dir.path(`${wanted}.gguf`), wanted, cpu);
    assert.equal(report.tensors[3].type, got);
  }
});

Deno.test("a plan gives each tensor its format, but cannot break llama.cpp", async () => {
  using dir = scratch();
  const plan = { "token_embd.weight": "q6_k", "position_embd.weight": "q4_0" };
  for (const each of [plan, new Map(Object.entries(plan)), ({ name }) => plan[name]]) {
    const report = await quantizeModel(MODEL, dir.path("q.gguf"), each, {
      ...cpu,
      overwrite: true,
    });
    assert.deepEqual(typesOf(report), ["q6_k", "f32", "f32", "f32", "f32", "i32"]);
    assert.equal(report.tensors[1].note, "llama.cpp needs it as f32");
  }
});

Deno.test("a budget given in place of its plan is refused with the remedy", async () => {
  using dir = scratch();
  const budget = await planBudget(MODEL, { bitsPerWeight: 9, formats: ["q8_0"], ...cpu });
  const attempt = (plan) => quantizeModel(MODEL, dir.path("q.gguf"), plan, cpu);
  await assert.rejects(attempt(budget), /^TypeError: .*result of planBudget. Pass its \.plan$/);
  assert(typesOf(await attempt(budget.plan)).includes("q8_0"));
});

Deno.test("effort and importance reach the quantizer", async () => {
  using dir = scratch();
  const [name, importance] = ["token_embd.weight", gaussian(256).map(Math.abs)];
  const options = { ...cpu, effort: "best" };
  await quantizeModel(MODEL, dir.path("q.gguf"), "q4_0", {
    ...options,
    importance: { [name]: importance },
  });
  assert.deepEqual(
    await (await openTensors(dir.path("q.gguf"))).read(name),
    await quantize(await (await openTensors(MODEL)).read(name), "q4_0", { ...options, importance }),
  );
});

Deno.test("a format may be written as on the command line, in any kind of plan", async () => {
  using dir = scratch();
  const [text, format] = ["int4:blockSize=64", { name: "int4", blockSize: 64 }];
  const name = "token_embd.weight";
  const expected = await quantize(await readTensor(MODEL, { name }), format, cpu);
  const budget = await planBudget(MODEL, { bitsPerWeight: 9, formats: [text], ...cpu });
  for (const plan of [text, { [name]: text }, () => text, budget.plan]) {
    await quantizeModel(MODEL, dir.path("q.safetensors"), plan, { ...cpu, overwrite: true });
    assert.deepEqual(await readTensor(dir.path("q.safetensors"), { name }), expected);
  }
});

Deno.test("a job that cannot finish names its cause and leaves no file", async () => {
  using dir = scratch();
  const attempt = (source, plan, options) =>
    quantizeModel(source, dir.path("q.gguf"), plan, { ...cpu, ...options });
  await assert.rejects(attempt(MODEL, "nf4"), /GGUF has no type nf4/);
  await assert.rejects(attempt(MODEL, { "wte.weight": "q4_0" }), /no tensor "wte.weight"/);
  await assert.rejects(attempt(fixture("types.gguf"), "q4_0"), /"q5_0" is q5_0. Start from/);
  await assert.rejects(attempt(fixture("classic.nc"), "f32"), /"masked": it has missing values/);
  await assert.rejects(attempt(MODEL, "q4_0", { signal: AbortSignal.abort() }), {
    name: "AbortError",
  });
  await saveTensors(dir.path("nan.gguf"), {
    w: { data: gaussian(64).with(3, NaN), shape: [2, 32] },
  });
  await assert.rejects(attempt(dir.path("nan.gguf"), "q4_0"), /NaN.*tensor "w"/);
  assert.deepEqual(dir.list(), ["nan.gguf"]);
});

Deno.test("slabs of rows give the same bytes as the whole tensor", async () => {
  const floats = { data: gaussian(10 * 40), shape: [2, 5, 40] };
  for (const tensor of [floats, await quantize(floats, "bf16", cpu)]) {
    assert.deepEqual(
      await quantizeInSlabs(tensor, "q5_1", cpu, 100),
      await quantize(tensor, "q5_1", cpu),
    );
  }
  const spoiled = { ...floats, data: floats.data.with(170, NaN) };
  await assert.rejects(
    quantizeInSlabs(spoiled, "q5_1", cpu, 100),
    /\[1, 10\].*counting from row 3/,
  );
});

Deno.test("a GGUF's quantized tensor that the plan leaves out is copied to safetensors", async () => {
  using dir = scratch();
  const floats = { data: gaussian(64), shape: [2, 32] };
  const kept = await quantize(floats, "q8_0", cpu);
  await saveTensors(dir.path("mixed.gguf"), { floats, kept });
  await quantizeModel(dir.path("mixed.gguf"), dir.path("q.safetensors"), { floats: "q4_0" }, cpu);
  assert.deepEqual(await (await openTensors(dir.path("q.safetensors"))).read("kept"), kept);
});
