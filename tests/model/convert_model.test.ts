// Mixes and importance matrices. .ci/llama compares every mix with llama-quantize's.

import assert from "node:assert/strict";
import { quantize } from "../../mod.ts";
import { openTensors } from "../../src/io/mod.ts";
import { mixNamed } from "../../src/model/mixes/mixes.ts";
import { planMix } from "../../src/model/mixes/plan_mix.ts";
import { convertModel } from "../../src/model/mod.ts";
import { openStoredModel } from "../../src/model/open_model.ts";
import { quantizeTensors } from "../../src/model/quantize_tensors.ts";
import { assertRoom, fileBytes, writeModel } from "../../src/model/write_model.ts";
import { fewbits } from "../cli/support.ts";
import { scratch } from "../io/support.ts";
import { legacyImatrix, meanSquaresOf, writeImatrix, writeMadeUpGguf } from "./made_up.ts";
import { writeTinyModel } from "./tiny_model.ts";

const CPU = { device: "cpu", overwrite: true };

/** For a module, its format in each layer, as the digit of its name. */
async function digitsOf(mix, madeUp, module, hasImportance = false) {
  using files = scratch();
  await writeMadeUpGguf(files.path("in.gguf"), { modules: [module], ...madeUp });
  const plan = planMix(await openStoredModel(files.path("in.gguf")), mixNamed(mix), {
    hasImportance,
  });
  return [...plan].filter(([name]) => name.includes(module))
    .map(([, format]) => /\d/.exec(format)[0]).join("");
}

Deno.test("a mix gives more bits to the layers and models that llama-quantize favours", async () => {
  assert.equal(await digitsOf("q4_k_m", { layers: 16 }, "attn_v"), "6644644644644666");
  assert.equal(await digitsOf("Q4_K", { layers: 16 }, "ffn_down"), "6644644644644666");
  assert.equal(await digitsOf("q3_k_m", { layers: 4 }, "attn_qkv"), "5544");
  assert.equal(await digitsOf("iq4_xs", { layers: 8 }, "ffn_down"), "54444444");
  assert.equal(await digitsOf("iq4_xs", { layers: 8 }, "ffn_down", true), "44444444");
  assert.equal(await digitsOf("iq4_xs", { kvHeads: 2 }, "attn_v"), "55");
  assert.equal(await digitsOf("q2_k", { experts: 8 }, "attn_k"), "88");
  assert.equal(await digitsOf("q3_k_s", { layers: 80, kvHeads: 1 }, "attn_v"), "5".repeat(80));
  const falcon = { architecture: "falcon", layers: 16 };
  assert.equal(await digitsOf("q4_k_m", falcon, "ffn_down"), "6544544544544555");
});

Deno.test("rows that a block does not divide fall back, and the output layer keeps its bits", async () => {
  using files = scratch();
  const [input, output] = [files.path("in.gguf"), files.path("out.gguf")];
  const cases = [
    [{ width: 256 }, "q3_k_s", ["q3_k", "q6_k", "f32", "q3_k"]],
    [{ width: 256, tied: true }, "q3_k_s", ["q6_k", "f32", "q3_k"]],
    [{ width: 96 }, "q3_k_s", ["iq4_nl", "q8_0", "f32", "iq4_nl"]],
    [{ width: 96 }, "q4_k_m", ["q5_0", "q8_0", "f32", "q5_0"]],
    [{ width: 40 }, "q4_0", ["f16", "f16", "f32", "f16"]],
    [{ width: 40 }, "bf16", ["bf16", "bf16", "f32", "bf16"]],
  ];
  for (const [madeUp, mix, expected] of cases) {
    await writeMadeUpGguf(input, {
      ...madeUp,
      architecture: "mamba",
      layers: 1,
      modules: ["ssm_in"],
    });
    const { bytes, tensors: [{ note }] } = await convertModel(input, output, { ...CPU, mix });
    const { tensors, metadata } = await openTensors(output);
    assert.deepEqual(tensors.map(({ type }) => type), expected);
    assert.equal(metadata["general.file_type"], { q3_k_s: 11, q4_k_m: 15, q4_0: 2, bf16: 32 }[mix]);
    assert.equal(bytes, Deno.statSync(output).size);
    if (madeUp.width === 256 || mix === "bf16") assert.equal(note, undefined);
    else assert.match(note, /^q\w+ needs rows in multiples of (256, not 96|32, not 40)$/);
  }
});

Deno.test("both forms of an imatrix weight each expert by its own inputs", async () => {
  using files = scratch();
  const [input, output] = [files.path("in.gguf"), files.path("out.gguf")];
  const name = "blk.0.ffn_up_exps.weight";
  const tensors = await writeMadeUpGguf(input, { layers: 1, experts: 3, modules: ["ffn_up_exps"] });
  const means = meanSquaresOf(tensors);
  await writeImatrix(files.path("new.gguf"), means, (expert) => [16, 0, 64][expert]);
  means.get(name)[1].fill(1);
  files.write("old.dat", legacyImatrix(means, "text.txt"));
  files.write("oldest.dat", legacyImatrix(means));

  const expected = [];
  for (const [expert, importance] of means.get(name).entries()) {
    const data = tensors.get(name).data.subarray(512 * expert, 512 * (expert + 1));
    const matrix = await quantize({ data, shape: [2, 256] }, "q4_k", { device: "cpu", importance });
    expected.push(...matrix.data);
  }
  for (const file of ["new.gguf", "old.dat", "oldest.dat"]) {
    await convertModel(input, output, { ...CPU, mix: "q4_k_s", imatrix: files.path(file) });
    const { read, metadata } = await openTensors(output);
    assert.deepEqual([...(await read(name)).data], expected, file);
    assert.equal(metadata["quantize.imatrix.file"], file);
    assert.equal(
      metadata["quantize.imatrix.dataset"],
      file === "oldest.dat" ? undefined : "text.txt",
    );
  }
});

Deno.test("an imatrix that is damaged, or of another model, is refused", async () => {
  using files = scratch();
  const [input, imatrix] = [files.path("in.gguf"), files.path("imatrix.gguf")];
  const convert = (imatrix) =>
    convertModel(input, files.path("out.gguf"), { ...CPU, mix: "q4_0", imatrix });
  const others = [
    [
      { width: 64 },
      /of another model. It has 64 values for "blk.0.attn_q.weight", which needs 256/,
    ],
    [{ layers: 3 }, /of another model. It has an entry for "blk.2.attn_q.weight"/],
    [{ layers: 1 }, /of another model. It ends before layer 1/],
  ];
  for (const [other, message] of others) {
    await writeImatrix(imatrix, meanSquaresOf(await writeMadeUpGguf(input, other)));
    await writeMadeUpGguf(input);
    await assert.rejects(convert(imatrix), message);
  }
  await assert.rejects(convert(input), /it is a GGUF, but not an imatrix/);
  const means = meanSquaresOf(await writeMadeUpGguf(input));
  for (const content of ["Some calibration text", legacyImatrix(means).subarray(0, 2000)]) {
    await assert.rejects(
      convert(files.write("bad.dat", content)),
      /not an imatrix, or is truncated/,
    );
  }
  means.get("blk.1.ffn_up.weight")[0][7] = NaN;
  await writeImatrix(imatrix, means);
  await assert.rejects(convert(imatrix), /its entry "blk.1.ffn_up.weight" holds NaN/);
  assert(!files.list().includes("out.gguf"));
});

Deno.test("tensors may arrive in any order, and the file's size is known beforehand", async () => {
  using files = scratch();
  await writeMadeUpGguf(files.path("in.gguf"), { width: 96 });
  const model = await openStoredModel(files.path("in.gguf"));
  const plan = planMix(model, mixNamed("q4_0"), { hasImportance: false });
  const tensors = await Array.fromAsync(quantizeTensors(model, plan, { device: "cpu" }));
  await writeModel(files.path("a.gguf"), model, plan, tensors, {});
  await writeModel(files.path("b.gguf"), model, plan, tensors.toReversed(), {});
  const [a, b] = ["a.gguf", "b.gguf"].map((name) => Deno.readFileSync(files.path(name)));
  assert.deepEqual(a, b);
  assert.equal(a.length, fileBytes(model, plan));
  await assert.rejects(
    writeModel(files.path("c.gguf"), model, plan, tensors.slice(1), {}),
    /"token_embd.weight" was never quantized/,
  );
});

Deno.test("what would fail is refused before any work, and a stop leaves no file", async () => {
  using files = scratch();
  const [input, output] = [files.path("in.gguf"), files.path("out.gguf")];
  await writeMadeUpGguf(input);
  await convertModel(input, files.path("q8.gguf"), { ...CPU, mix: "q8_0" });
  const options = { ...CPU, mix: "q4_0", onProgress: () => assert.fail("it began") };
  const cases = [
    [input, output, { mix: "q7_k" }, /no mix "q7_k". Choose from iq1_s, /],
    [input, files.path("out.safetensors"), {}, /must end in .gguf/],
    [input, files.path("nowhere/out.gguf"), {}, /folder does not exist/],
    [input, files.path("q8.gguf"), { overwrite: false }, /already exists/],
    [input, input, {}, /same file as the input/],
    [files.path("q8.gguf"), output, {}, /is q8_0. Start from the model in f32/],
  ];
  for (const [from, to, more, message] of cases) {
    await assert.rejects(convertModel(from, to, { ...options, ...more }), message);
  }
  await assert.rejects(assertRoom(output, 1e18), /needs 1000000000000.0 MB, and the disk has/);

  const stop = new AbortController();
  const onProgress = ({ stage, done, total }) => done > total / 2 && stop.abort(new Error(stage));
  await assert.rejects(
    convertModel(input, output, { ...options, signal: stop.signal, onProgress }),
    { message: "Quantizing" },
  );
  assert.deepEqual(files.list(), ["in.gguf", "q8.gguf"]);
});

Deno.test("quantize --mix converts a folder, and --format says where it falls short", async () => {
  using files = scratch();
  const folder = await writeTinyModel(files.path("tiny"), "llama", { width: 32, layers: 1 });
  const run = (input, output, ...flags) =>
    fewbits("quantize", input, files.path(output), "--device", "cpu", "--force", ...flags);

  const mixed = await run(folder, "float.gguf", "--mix", "F16");
  assert.deepEqual([mixed.code, mixed.err], [0, ""]);
  assert.equal((await openTensors(files.path("float.gguf"))).metadata["general.name"], "tiny");

  const { code, err } = await run(folder, "out.gguf", "--format", "q4_0");
  assert.equal(code, 0);
  assert.match(err, /llama.cpp will not run this file.* use --mix/);
  assert.match(err, /The output layer, model.embed_tokens.weight, is in q4_0/);
  assert.equal((await run(files.path("float.gguf"), "out.gguf", "--format", "q8_0")).err, "");
  assert.equal((await run(folder, "out.safetensors", "--format", "nf4")).err, "");

  for (const flags of ["--mix q9", "--mix q4_0 --format q4_0", "--format q4_0 --imatrix x"]) {
    assert.equal((await run(folder, "out.gguf", ...flags.split(" "))).code, 2, flags);
  }
});
