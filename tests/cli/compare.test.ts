import assert from "node:assert/strict";
import { dequantize, quantize } from "../../mod.ts";
import { compareFiles, readTensor, saveTensors } from "../../src/io/mod.ts";
import { convertModel } from "../../src/model/mod.ts";
import { sweepFormats } from "../../src/notebook/mod.ts";
import { fixture, scratch } from "../io/support.ts";
import { writeImatrix } from "../model/made_up.ts";
import { writeTinyModel } from "../model/tiny_model.ts";
import { gaussian } from "../support/inputs.ts";
import { fewbits } from "./support.ts";

const CPU = ["--device", "cpu"];
const device = "cpu";

async function rowsOf(...args) {
  const { code, out, err } = await fewbits(...args, "--json", ...CPU);
  assert.equal(code, 0, err);
  return JSON.parse(out);
}

async function twoFiles(dir) {
  const paths = [dir.path("a.safetensors"), dir.path("b.safetensors")];
  const ones = (...shape) => ({ data: new Float32Array(6).fill(1), shape });
  await saveTensors(paths[0], {
    moved: Float32Array.of(3, 4),
    same: ones(1, 6),
    turned: ones(2, 3),
    dropped: ones(6),
  });
  await saveTensors(paths[1], {
    added: ones(6),
    moved: Float16Array.of(3, 4.5),
    same: ones(6),
    turned: ones(3, 2),
  });
  return paths;
}

Deno.test("compare gives each tensor's error, or the reason that it has none", async () => {
  using dir = scratch();
  const paths = await twoFiles(dir);
  const rows = Object.fromEntries(
    (await rowsOf("compare", ...paths)).map((row) => [row.tensor, row]),
  );
  assert.deepEqual([rows.moved.typeB, rows.moved.maxAbs, rows.moved.maxRel], ["f16", 0.5, 0.125]);
  assert(Math.abs(rows.moved.sqnr - 20) < 1e-9);
  assert.equal(rows.same.sqnr, "Infinity");
  assert.equal(rows.turned.note, "the shapes [2, 3] and [3, 2] differ");
  assert.equal(rows.dropped.note, "only in the reference");
  assert.equal(rows.added.note, "only in the approximation");

  const { out } = await fewbits("compare", ...paths, ...CPU);
  assert.match(out, /^moved +2 +f32 +f16 +20\.00 +3\.54e-1 +5\.00e-1$/m);
  assert.match(out, /^5 tensors: 1 equal, 1 different, 3 not compared$/m);
});

Deno.test("compare takes chosen tensors, transposes the reference, and prints CSV", async () => {
  using dir = scratch();
  const flags = "--tensor added --tensor turned --transpose turned --csv".split(" ");
  const { out } = await fewbits("compare", ...await twoFiles(dir), ...flags, ...CPU);
  assert.deepEqual(out.split("\n").slice(1), [
    '"added",,"f32",,"6",,,,,,,,,"only in the approximation"',
    '"turned","f32","f32","3x2","3x2",6,0,Infinity,Infinity,0,0,0,1,',
  ]);
});

Deno.test("a field is compared with its stream, its .npy or its raw values, under any name", async () => {
  using dir = scratch();
  const [source, stream] = [fixture("classic.nc"), dir.path("a.fwb")];
  await fewbits("compress", source, stream, "--variable", "masked", "--abs", "0.4", ...CPU);
  await fewbits("decompress", stream, dir.path("b.npy"), ...CPU);
  await fewbits("decompress", stream, dir.path("c.raw"), ...CPU);
  const chosen = ["--tensor", "masked"];
  const [row] = await rowsOf("compare", source, stream, ...chosen);
  assert.deepEqual([row.tensor, row.count, row.masked], ["masked", 22, 2]);
  assert(row.maxAbs > 0 && row.maxAbs <= 0.4);
  assert.deepEqual(await rowsOf("compare", source, dir.path("b.npy"), ...chosen), [row]);
  const raw = ["--shape", "2x3x4", "--type", "f32"];
  assert.deepEqual(await rowsOf("compare", source, dir.path("c.raw"), ...chosen, ...raw), [row]);
  assert.match((await fewbits("compare", source, stream)).err, /Choose one with --tensor$/);
});

Deno.test("files with nothing in common, and a name that neither has, are errors", async () => {
  const [types, classic] = [fixture("types.npz"), fixture("classic.nc")];
  await assert.rejects(compareFiles(types, fixture("types.gguf")), /no tensor has the same name/);
  await assert.rejects(compareFiles(classic, classic, { tensors: ["a"] }), /neither has a tensor/);
  await assert.rejects(compareFiles(classic, classic, { tensors: /^a/ }), /name matches/);
});

Deno.test("a tensor that cannot be read does not stop the comparison of the rest", async () => {
  const tensors = await compareFiles(fixture("types.gguf"), fixture("types.gguf"), { device });
  assert.deepEqual(tensors.map(({ comparison }) => comparison?.maxAbs), [0, 0, undefined]);
  assert.match(tensors[2].note, /unsupported type q8_k/);
});

for (const name of ["llama", "gpt2"]) {
  Deno.test(`a ${name} checkpoint is compared with its GGUF as conversion lays it out`, async () => {
    using dir = scratch();
    await writeTinyModel(dir.folder, name);
    const gguf = `${Deno.makeTempDirSync({ dir: dir.folder })}/q8.gguf`;
    const report = await convertModel(dir.folder, gguf, { mix: "q8_0", device });
    for (const sides of [[dir.folder, gguf], [gguf, dir.folder]]) {
      const tensors = await compareFiles(...sides, { device });
      assert.deepEqual(tensors.map(({ name }) => name), report.tensors.map(({ name }) => name));
      // Rows in the wrong order would give about -3 dB.
      for (const { name, comparison } of tensors) assert(comparison.sqnr > 40, name);
    }
  });
}

Deno.test("an imatrix weights a sweep's error, expert by expert, and guides its quantizing", async () => {
  using dir = scratch();
  const [model, imatrix] = [dir.path("m.gguf"), dir.path("imatrix.gguf")];
  const name = "blk.0.ffn_up_exps.weight";
  await saveTensors(model, {
    "token_embd.weight": { data: gaussian(64), shape: [2, 32] },
    [name]: { data: gaussian(2 * 4 * 32), shape: [2, 4, 32] },
  }, { metadata: { "general.architecture": "llama" } });
  const means = [0, 1].map((expert) =>
    Float32Array.from({ length: 32 }, (_, col) => col === 5 * expert ? 64 : 1 / (1 + expert))
  );
  await writeImatrix(imatrix, new Map([[name, means]]));

  const { data } = await readTensor(model, { name });
  let relativeError = 0;
  for (const [expert, importance] of means.entries()) {
    const exact = { data: data.slice(128 * expert, 128 * (expert + 1)), shape: [4, 32] };
    const quantized = await quantize(exact, "q4_0", { importance, device });
    const decoded = (await dequantize(quantized, { device })).data;
    const weightedSum = (term) =>
      exact.data.reduce((sum, value, i) => sum + importance[i % 32] * term(value, i) ** 2, 0);
    relativeError += weightedSum((x, i) => decoded[i] - x) / weightedSum((x) => x) / means.length;
  }
  const expected = -10 * Math.log10(relativeError);

  const line = ["sweep", model, "--imatrix", imatrix, "--formats", "q4_0"];
  const [embedding, experts] = await rowsOf(...line);
  assert.equal(embedding.weightedSqnr, undefined);
  assert(Math.abs(experts.weightedSqnr - expected) < 1e-9);
  assert.match((await fewbits(...line, ...CPU)).out, new RegExp(` ${expected.toFixed(2)} `));
  const table = await sweepFormats(model, { imatrix, formats: ["q4_0"], device });
  assert(Math.abs(table.get("weightedSqnr", 0) - expected) < 1e-9);
  assert.equal((await fewbits(...line, "--transpose", "up")).code, 2);
});
