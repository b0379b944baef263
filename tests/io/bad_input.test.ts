import assert from "node:assert/strict";
import { openTensors, readTensor, saveTensors } from "../../src/io/mod.ts";
import { fixture, scratch } from "./support.ts";

const FILES = [
  "version1.npy",
  "types.npz",
  "types.safetensors",
  "model.gguf",
  "classic.nc",
  "netcdf4.nc",
];

for (const name of FILES) {
  Deno.test(`${name}, cut short anywhere, is refused as truncated`, async () => {
    using dir = scratch();
    const bytes = Deno.readFileSync(fixture(name));
    for (const length of [10, 30, 100, bytes.length >> 1, bytes.length - 8]) {
      const path = dir.write(name, bytes.subarray(0, length));
      await assert.rejects(openTensors(path), /Cannot read .*truncated/, `at ${length}`);
    }
  });
}

Deno.test("what commonly takes a file's place is named", async () => {
  using dir = scratch();
  const open = (content) => openTensors(dir.write("model.gguf", content));
  await assert.rejects(open(""), /it is empty/);
  await assert.rejects(open("version https://git-lfs.github.com/spec/v1\r\n"), /git lfs pull/);
  await assert.rejects(open("<!DOCTYPE html><title>Sign in</title>"), /a web page/);
  await assert.rejects(openTensors(dir.write("config.json", "{}")), /not a safetensors index/);
});

Deno.test("a missing file or model is not found", async () => {
  using dir = scratch();
  await assert.rejects(openTensors(dir.path("a.npy")), {
    name: "NotFound",
    message: /^Cannot read .*a\.npy"/,
  });
  await assert.rejects(openTensors(dir.folder), /no safetensors or GGUF model/);
  await assert.rejects(openTensors("owner/model-1.5B"), /write "hf:owner\/model-1.5B"/);
});

Deno.test("a folder with several models asks for one", async () => {
  using dir = scratch();
  dir.copy("model.gguf");
  dir.write("._model.gguf", "Finder");
  assert.equal((await openTensors(dir.folder)).kind, "gguf");
  dir.copy("types.gguf");
  await assert.rejects(openTensors(dir.folder), /Name one of model.gguf, types.gguf/);
});

Deno.test("a file that shrinks after it is opened gives an error, not zeros", async () => {
  using dir = scratch();
  const path = dir.copy("version1.npy");
  const file = await openTensors(path);
  Deno.truncateSync(path, 200);
  await assert.rejects(file.read(), /truncated/);
});

for (const name of [...FILES, "groups.h5"]) {
  Deno.test(`${name} is not read once it has been replaced or written to`, async () => {
    using dir = scratch();
    const changes = [
      (path) => Deno.renameSync(dir.copy(name, "twin"), path),
      (path) => Deno.writeFileSync(path, Deno.readFileSync(path).with(-1, 77)),
    ];
    for (const change of changes) {
      const path = dir.copy(name);
      Deno.utimeSync(path, 0, 0);
      const file = await openTensors(path);
      change(path);
      await assert.rejects(file.read(file.tensors[0].name), {
        code: "DAMAGED_FILE",
        message: /^Cannot read "[^"]*": it was replaced, changed or truncated after it was opened/,
      });
    }
  });
}

Deno.test("a damaged file and an unsupported one have different codes", async () => {
  using dir = scratch();
  await assert.rejects(openTensors(dir.write("empty", "")), { code: "DAMAGED_FILE" });
  await assert.rejects(openTensors(dir.write("notes", "some text")), { code: "UNSUPPORTED_FILE" });
});

Deno.test("an array that is taken away while it is saved replaces no file", async () => {
  using dir = scratch();
  const names = ["a.gguf", "a.npy", "a.safetensors"];
  for (const path of names.map(dir.path)) {
    await saveTensors(path, Float32Array.of(7));
    for (const takeAway of [(buffer) => buffer.resize(4), (buffer) => buffer.transfer()]) {
      const buffer = new ArrayBuffer(16, { maxByteLength: 16 });
      const pending = saveTensors(path, new Float32Array(buffer), { overwrite: true });
      takeAway(buffer);
      await assert.rejects(pending, /Cannot write .*: an array's buffer was detached or resized/);
      assert.deepEqual((await readTensor(path)).data, Float32Array.of(7));
    }
  }
  assert.deepEqual(dir.list(), names);
});

Deno.test("a name or metadata that was cut inside a character is not saved", async () => {
  using dir = scratch();
  const [cut, data] = ["a😀".slice(0, 2), Float32Array.of(1)];
  const refusal = /Cannot write .*: "a\\ud83d" has an unpaired surrogate/;
  for (const path of ["a.gguf", "a.safetensors"].map(dir.path)) {
    await assert.rejects(saveTensors(path, { [cut]: data }), refusal);
    await assert.rejects(saveTensors(path, data, { metadata: { [cut]: "" } }), refusal);
    await assert.rejects(saveTensors(path, data, { metadata: { note: cut } }), refusal);
  }
  assert.deepEqual(dir.list(), []);
});
