import assert from "node:assert/strict";
import { downloadModel, openTensors } from "../../src/io/mod.ts";
import { fixture, scratch } from "./support.ts";

const COMMIT = "a".repeat(40);
const bytesOf = (name) => Deno.readFileSync(fixture(name));

/** A Hub on this machine that has one model, "owner/model". */
function mockHub(files, serve = (bytes) => bytes) {
  const dir = scratch();
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const path = decodeURIComponent(new URL(request.url).pathname);
    requests.push({ path, authorization: request.headers.get("authorization") });
    if (path.startsWith("/api/models/owner/model/revision/")) return Response.json({ sha: COMMIT });
    if (path.startsWith("/api/models/owner/model/tree/")) {
      return Response.json(
        Object.entries(files).map(([path, { length }]) => ({ type: "file", path, size: length })),
      );
    }
    const file = files[path.replace(`/owner/model/resolve/${COMMIT}/`, "")];
    return file ? new Response(serve(file)) : new Response(null, { status: 404 });
  });
  return {
    requests,
    options: {
      hubUrl: `http://127.0.0.1:${server.addr.port}`,
      cacheDir: dir.folder,
      accessToken: "hf_test",
    },
    async [Symbol.asyncDispose]() {
      await server.shutdown();
      dir[Symbol.dispose]();
    },
  };
}

Deno.test("a sharded model is downloaded once, with progress, and then needs no request", async () => {
  const shard = bytesOf("types.safetensors");
  const index = JSON.stringify({ weight_map: { f4: "part 1.safetensors" } });
  await using hub = mockHub({
    "model.safetensors.index.json": index,
    "part 1.safetensors": shard,
    "unused.bin": "x",
  });
  const reports = [];
  const file = await openTensors("hf:owner/model", {
    ...hub.options,
    onProgress: (report) => reports.push(report),
  });
  assert.equal((await file.read("f4")).data[23], 23);
  assert.deepEqual(reports.at(-1), { done: shard.length, total: shard.length });
  assert(hub.requests.every(({ authorization }) => authorization === "Bearer hf_test"));
  assert(!hub.requests.some(({ path }) => path.endsWith("unused.bin")));

  hub.requests.length = 0;
  assert.deepEqual((await openTensors("hf:owner/model", hub.options)).tensors, file.tensors);
  assert.deepEqual(hub.requests, []);
});

Deno.test("a repository's only GGUF comes with all its parts, and is cached too", async () => {
  const parts = ["split-00001-of-00002.gguf", "split-00002-of-00002.gguf"];
  await using hub = mockHub(
    Object.fromEntries(parts.map((name) => [`f16/${name}`, bytesOf(name)])),
  );
  assert.equal((await openTensors("hf:owner/model", hub.options)).tensors.length, 6);
  hub.requests.length = 0;
  assert.equal(
    (await openTensors(`hf:owner/model/f16/${parts[0]}`, hub.options)).tensors.length,
    6,
  );
  assert.equal((await openTensors("hf:owner/model", hub.options)).tensors.length, 6);
  assert.deepEqual(hub.requests, []);
});

Deno.test("a download that comes up short is not cached", async () => {
  let isBroken = true;
  const bytes = bytesOf("types.safetensors");
  await using hub = mockHub(
    { "model.safetensors": bytes },
    (file) => isBroken ? file.slice(0, 9) : file,
  );
  await assert.rejects(downloadModel("owner/model", hub.options), /came with 9 of its \d+ bytes/);
  isBroken = false;
  assert.deepEqual(Deno.readFileSync(await downloadModel("owner/model", hub.options)), bytes);
});

Deno.test("a file that the Hub lists outside the repository is not fetched", async () => {
  await using hub = mockHub({ "a/../../model.gguf": bytesOf("model.gguf") });
  await assert.rejects(downloadModel("owner/model", hub.options), /outside its repository/);
  assert.deepEqual([...Deno.readDirSync(hub.options.cacheDir)], []);
});

Deno.test("a server that is no Hub is named as the cause", async () => {
  using dir = scratch();
  for (const answer of ["<html>Sign in", "null", JSON.stringify({ sha: COMMIT })]) {
    const address = { hostname: "127.0.0.1", port: 0, onListen() {} };
    await using server = Deno.serve(address, () => new Response(answer));
    const options = { hubUrl: `http://127.0.0.1:${server.addr.port}`, cacheDir: dir.folder };
    await assert.rejects(
      downloadModel("owner/model", { ...options, accessToken: "hf_test" }),
      /does not answer as the Hub does/,
    );
  }
});

Deno.test("a file whose folder cannot be made is an error that names it", async () => {
  await using hub = mockHub({ "a\0/model.gguf": "x" });
  await assert.rejects(downloadModel("owner/model", hub.options), /Cannot write .*model.gguf"/);
});

Deno.test("a wrong model or file name is told apart from a model without usable weights", async () => {
  await using hub = mockHub({ "pytorch_model.bin": "x" });
  await assert.rejects(downloadModel("owner/other", hub.options), /answered 404. Check the name/);
  await assert.rejects(downloadModel("owner/model", { ...hub.options, file: "a" }), /no file "a"/);
  await assert.rejects(downloadModel("owner/model", hub.options), /no safetensors or GGUF model/);
  await assert.rejects(downloadModel("a b", hub.options), /named like "owner\/name"/);
});
