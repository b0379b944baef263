import assert from "node:assert/strict";
import { readTensor, saveTensors } from "../../src/io/mod.ts";
import { writeWhole } from "../../src/io/output.ts";
import { scratch } from "./support.ts";

const one = Float32Array.of(1);

Deno.test("a file is replaced only when asked", async () => {
  using dir = scratch();
  const path = dir.write("a.npy", "old");
  await assert.rejects(saveTensors(path, one), { name: "AlreadyExists", message: /overwrite/ });
  assert.equal(Deno.readTextFileSync(path), "old");
  await saveTensors(path, one, { overwrite: true });
  assert.deepEqual((await readTensor(path)).data, one);
  assert.deepEqual(dir.list(), ["a.npy"]);
});

Deno.test("a file that appears during the write is not replaced either", async () => {
  using dir = scratch();
  const writing = writeWhole(dir.path("a"), {}, () => Deno.writeTextFile(dir.path("a"), "theirs"));
  await assert.rejects(writing, /already exists/);
  assert.equal(Deno.readTextFileSync(dir.path("a")), "theirs");
  assert.deepEqual(dir.list(), ["a"]);
});

Deno.test("a write that is stopped half way leaves the old file and nothing else", async () => {
  using dir = scratch();
  const path = dir.write("a", "old");
  const stop = new AbortController();
  const writing = writeWhole(path, { overwrite: true, signal: stop.signal }, async (output) => {
    await output.write(new Uint8Array(100));
    stop.abort();
  });
  await assert.rejects(writing, { name: "AbortError" });
  assert.equal(Deno.readTextFileSync(path), "old");
  assert.deepEqual(dir.list(), ["a"]);
});

Deno.test("replacing keeps a link and the file's permissions", {
  ignore: Deno.build.os === "windows",
}, async () => {
  using dir = scratch();
  const path = dir.write("private.npy", "old");
  Deno.chmodSync(path, 0o600);
  Deno.symlinkSync(path, dir.path("link.npy"));
  await saveTensors(dir.path("link.npy"), one, { overwrite: true });
  assert.deepEqual((await readTensor(path)).data, one);
  assert.equal(Deno.statSync(path).mode & 0o777, 0o600);
});

Deno.test("an output that cannot work is refused by its cause", async () => {
  using dir = scratch();
  Deno.mkdirSync(dir.path("folder.npy"));
  await assert.rejects(
    saveTensors(dir.path("folder.npy"), one, { overwrite: true }),
    /not a regular file/,
  );
  await assert.rejects(saveTensors(dir.path("no/a.npy"), one), /its folder does not exist/);
  await assert.rejects(saveTensors(dir.path("a.txt"), one), /must end in .npy or/);
  await assert.rejects(saveTensors(dir.path("a.npy"), { a: one, b: one }), /one tensor, not 2/);
  await assert.rejects(saveTensors(dir.path("a.npy"), { data: one, shape: [2] }), /shape/);
  assert.deepEqual(dir.list(), ["folder.npy"]);
});
