// How commands treat their paths and repeated flags.

import assert from "node:assert/strict";
import { quantizeModel, readTensor, saveTensors } from "../../src/io/mod.ts";
import { fixture, scratch } from "../io/support.ts";
import { gaussian } from "../support/inputs.ts";
import { fewbits } from "./support.ts";

const CPU = ["--device", "cpu"];
const unixOnly = { ignore: Deno.build.os === "windows" };

Deno.test("an output that is the input is refused under every spelling", unixOnly, async () => {
  using dir = scratch();
  const input = dir.copy("model.gguf");
  Deno.symlinkSync("model.gguf", dir.path("soft.gguf"));
  Deno.linkSync(input, dir.path("hard.gguf"));
  Deno.symlinkSync(".", dir.path("here"));
  for (const name of ["model.gguf", "./model.gguf", "soft.gguf", "hard.gguf", "here/model.gguf"]) {
    const output = `${dir.folder}/${name}`;
    for (const line of [["quantize", "--format", "q8_0"], ["compress", "--abs", "1"]]) {
      const { code, err } = await fewbits(...line, input, output, "--force", ...CPU);
      assert.equal(code, 1);
      assert.match(err, /Cannot write .* the same file as the input/);
    }
    await assert.rejects(quantizeModel(input, output, "q8_0", { overwrite: true }), /same file/);
  }
  assert.deepEqual(Deno.readFileSync(input), Deno.readFileSync(fixture("model.gguf")));
});

Deno.test("a stream is not decompressed onto itself", async () => {
  using dir = scratch();
  const stream = dir.path("field.bin");
  await fewbits("compress", fixture("version1.npy"), stream, "--abs", "1", ...CPU);
  assert.match((await fewbits("decompress", stream, stream, "--force", ...CPU)).err, /same file/);
});

Deno.test("no part of a split model, nor a file of a model's folder, can be the output", async () => {
  using dir = scratch();
  const parts = [1, 2].map((part) => dir.copy(`split-0000${part}-of-00002.gguf`));
  for (const input of [parts[0], dir.folder]) {
    for (const line of [["quantize", "--format", "q8_0"], ["compress", "--abs", "1"]]) {
      assert.match((await fewbits(...line, input, parts[1], "--force", ...CPU)).err, /same file/);
    }
  }
});

Deno.test("an output is written through a dangling link, which stays", unixOnly, async () => {
  using dir = scratch();
  Deno.symlinkSync("second.npy", dir.path("first.npy"));
  Deno.symlinkSync("target.npy", dir.path("second.npy"));
  await saveTensors(dir.path("first.npy"), Float32Array.of(1));
  assert.equal(Deno.readLinkSync(dir.path("first.npy")), "second.npy");
  assert.deepEqual((await readTensor(dir.path("target.npy"))).data, Float32Array.of(1));
});

Deno.test("a link that loops, or leads into no folder, is left as it is", unixOnly, async () => {
  using dir = scratch();
  Deno.symlinkSync("loop.npy", dir.path("loop.npy"));
  Deno.symlinkSync("missing/a.npy", dir.path("lost.npy"));
  const save = (name) => saveTensors(dir.path(name), Float32Array.of(1), { overwrite: true });
  await assert.rejects(save("loop.npy"), /Cannot write .*symbolic links/);
  await assert.rejects(save("lost.npy"), /its folder does not exist/);
  assert.deepEqual(dir.list(), ["loop.npy", "lost.npy"]);
});

Deno.test("--tensor, --formats and --transpose use every value that they are given", async () => {
  using dir = scratch();
  const matrix = { data: gaussian(2 * 32), shape: [32, 2] };
  await saveTensors(dir.path("m.safetensors"), { a: matrix, b: matrix, c: matrix });
  const flags = "--tensor a --tensor c --formats q4_0 --formats q8_0 --transpose a --transpose c";
  const { out, err } = await fewbits("sweep", dir.folder, ...flags.split(" "), "--json", ...CPU);
  assert.equal(err, "");
  assert.deepEqual(
    JSON.parse(out).map((row) => `${row.tensor} ${row.bitsPerWeight}`),
    ["a 4.5", "a 8.5", "c 4.5", "c 8.5"],
  );
});

Deno.test("of a flag that has one value the last is used, with a warning", async () => {
  using dir = scratch();
  const stream = dir.path("a.fwb");
  const flags = ["--abs", "1", "--abs", "0.5", "--force", "--force", ...CPU, ...CPU];
  const { code, err } = await fewbits("compress", fixture("version1.npy"), stream, ...flags);
  assert.equal(code, 0);
  assert.equal(err, 'fewbits: --abs is given more than once. Only "0.5" is used');
  assert.match((await fewbits("inspect", stream)).out, /bound +abs 0.5/);
});

Deno.test("control characters reach no report raw, and JSON keeps them", unixOnly, async () => {
  using dir = scratch();
  const name = "a\x1b\x7f\x9b\r";
  await saveTensors(dir.path("m.safetensors"), { [name]: gaussian(32) });
  const reports = [
    await fewbits("inspect", dir.folder, "--json"),
    await fewbits("compress", dir.folder, dir.path(name), "--abs", "1", ...CPU),
  ];
  for (const { out } of reports) assert.doesNotMatch(out.replaceAll("\n", ""), /\p{Cc}/u);
  assert.equal(JSON.parse(reports[0].out).tensors[0].name, name);
});
