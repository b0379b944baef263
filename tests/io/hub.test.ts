import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { dirname } from "node:path";
import { Repository } from "../../src/io/hub/repository.ts";
import { hubSettings } from "../../src/io/hub/settings.ts";
import { downloadModel, openTensors } from "../../src/io/mod.ts";
import { openModelFolder } from "../../src/io/model_folder.ts";
import { CASES, WEIGHT } from "./schemes/support.ts";
import { fixture, scratch } from "./support.ts";

const COMMIT = "a".repeat(40);
const bytesOf = (name) => Deno.readFileSync(fixture(name));
const WEIGHTS = bytesOf("types.safetensors");

/** A Hub on this machine that has one model, "owner/model". `serve` answers for its files. */
function mockHub(files, serve = (bytes) => new Response(bytes)) {
  const dir = scratch();
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const path = decodeURIComponent(new URL(request.url).pathname);
    requests.push({ path, ...Object.fromEntries(request.headers) });
    if (path.startsWith("/api/models/owner/model/revision/")) return Response.json({ sha: COMMIT });
    if (path.startsWith("/api/models/owner/model/tree/")) {
      return Response.json(
        Object.entries(files).map(([path, content]) => (
          { type: "file", path, size: content.length, lfs: { oid: hash("sha256", content) } }
        )),
      );
    }
    const file = files[path.replace(`/owner/model/resolve/${COMMIT}/`, "")];
    return file ? serve(file, request) : new Response(null, { status: 404 });
  });
  const hubUrl = `http://127.0.0.1:${server.addr.port}`;
  return {
    dir,
    requests,
    options: { hubUrl, cacheDir: dir.folder, accessToken: "hf_test" },
    /** The model, as a process with only these variables sees it. */
    async repository(env, options = {}) {
      const settings = await hubSettings({ hubUrl }, { HOME: dir.folder, ...env });
      return new Repository("owner/model", settings, options);
    },
    async [Symbol.asyncDispose]() {
      await server.shutdown();
      dir[Symbol.dispose]();
    },
  };
}

/** A Hub with one file of weights, whose first requests get these answers. */
function troubledHub(...answers) {
  return mockHub(
    { "model.safetensors": WEIGHTS },
    (bytes, request) => answers.shift()?.(request) ?? new Response(bytes),
  );
}

const status = (status, headers) => () => new Response(null, { status, headers });

/** Sends the first bytes of the weights, and then nothing. */
const stallAfter = (count) => () =>
  new Response(new ReadableStream({ start: (body) => body.enqueue(WEIGHTS.slice(0, count)) }));

const IMPATIENT = { HF_HUB_DOWNLOAD_TIMEOUT: "0.5" };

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

Deno.test("a download of the wrong length or SHA-256 is not cached", async () => {
  const bodies = [WEIGHTS.slice(0, 9), new Uint8Array(2 * WEIGHTS.length), WEIGHTS.with(-1, 7)];
  await using hub = troubledHub(...bodies.map((body) => () => new Response(body)));
  const download = () => downloadModel("owner/model", hub.options);
  await assert.rejects(download(), /came with 9 of its \d+ bytes/);
  await assert.rejects(download(), /came with more than its \d+ bytes/);
  await assert.rejects(download(), { code: "DAMAGED_FILE", message: /another SHA-256/ });
  assert.deepEqual(Deno.readFileSync(await download()), WEIGHTS);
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

Deno.test("the cache is where huggingface_hub has it, and an empty variable is unset", async () => {
  const cases = [
    [{}, "/nobody/.cache/huggingface/hub"],
    [{ HF_HOME: "", HF_HUB_CACHE: "", XDG_CACHE_HOME: "" }, "/nobody/.cache/huggingface/hub"],
    [{ XDG_CACHE_HOME: "~/x" }, "/nobody/x/huggingface/hub"],
    [{ HF_HOME: "~/hf", XDG_CACHE_HOME: "/x" }, "/nobody/hf/hub"],
    [{ HF_HOME: "~" }, "/nobody/hub"],
    [{ HF_HUB_CACHE: "~/models", HF_HOME: "/hf" }, "/nobody/models"],
    [{ HUGGINGFACE_HUB_CACHE: "/old" }, "/old"],
  ];
  for (const [env, expected] of cases) {
    assert.equal((await hubSettings({}, { HOME: "/nobody", ...env })).cacheDir, expected);
  }
  const { url } = await hubSettings({}, { HOME: "/nobody", HF_ENDPOINT: "" });
  assert.equal(url, "https://huggingface.co");
});

Deno.test("the token is the option's, then HF_TOKEN's, then the saved one", async () => {
  using dir = scratch();
  dir.write("token", "saved\n");
  const tokenOf = async (env, options = {}) =>
    (await hubSettings(options, { HF_HOME: dir.folder, ...env })).token;
  assert.equal(await tokenOf({ HF_TOKEN: "set" }, { accessToken: "given" }), "given");
  assert.equal(await tokenOf({ HF_TOKEN: "set\n" }), "set");
  assert.equal(await tokenOf({ HF_TOKEN: "" }), "saved");
  assert.equal(await tokenOf({ HF_TOKEN_PATH: dir.write("other", "moved") }), "moved");
  assert.equal(await tokenOf({ HF_HUB_DISABLE_IMPLICIT_TOKEN: "1" }), undefined);
});

Deno.test("the token does not follow a file to another server", async () => {
  await using storage = troubledHub();
  const elsewhere = `${storage.options.hubUrl}/owner/model/resolve/${COMMIT}/model.safetensors`;
  await using hub = troubledHub(() => Response.redirect(elsewhere));
  await downloadModel("owner/model", { ...hub.options, accessToken: "a mirror's token" });
  assert.equal(hub.requests.at(-1).authorization, "Bearer a mirror's token");
  assert.deepEqual(storage.requests.map(({ authorization }) => authorization), [undefined]);
});

Deno.test("under HF_HUB_OFFLINE the cache answers, and no request is made", async () => {
  await using hub = mockHub({ "model.safetensors": WEIGHTS, "config.json": "{}" });
  const offline = await hub.repository({ HF_HUB_OFFLINE: "True" });
  await assert.rejects(offline.download(), /not in the cache. Unset HF_HUB_OFFLINE/);
  assert.deepEqual(hub.requests, []);

  const path = await (await hub.repository({ HF_HUB_OFFLINE: "0" })).download();
  hub.requests.length = 0;
  assert.equal(await offline.download(), path);
  assert.equal(await offline.has("config.json"), false);
  await assert.rejects(offline.download("config.json"), /HF_HUB_OFFLINE/);
  assert.deepEqual(hub.requests, []);
});

Deno.test("a busy Hub is asked again when it says, but not for ever", async () => {
  const now = status(429, { "Retry-After": "0" });
  const past = status(503, { "Retry-After": new Date(0).toUTCString() });
  const limited = status(429, { RateLimit: '"resolvers";r=0;t=0' });
  const later = status(429, { "Retry-After": "3600" });
  await using hub = troubledHub(later, ...Array(6).fill(now), now, past, limited);
  const download = () => downloadModel("owner/model", hub.options);
  await assert.rejects(download(), /answered 429. Try again in 60 minutes/);
  await assert.rejects(download(), /answered 429, 6 times/);
  assert.deepEqual(Deno.readFileSync(await download()), WEIGHTS);
});

Deno.test("a signal ends the wait for a busy Hub", async () => {
  const stop = new AbortController();
  await using hub = troubledHub(() => {
    setTimeout(() => stop.abort("enough"), 50);
    return status(503, { "Retry-After": "200" })();
  });
  const download = downloadModel("owner/model", { ...hub.options, signal: stop.signal });
  await assert.rejects(download, (reason) => reason === "enough");
});

Deno.test("a download that stalls goes on from there, whether or not ranges are served", async () => {
  const rest = ({ headers }) =>
    new Response(WEIGHTS.slice(headers.get("range").match(/\d+/)[0]), { status: 206 });
  await using hub = troubledHub(stallAfter(100), stallAfter(150), rest);
  assert.deepEqual(Deno.readFileSync(await (await hub.repository(IMPATIENT)).download()), WEIGHTS);
  assert.deepEqual(hub.requests.slice(-2).map(({ range }) => range), ["bytes=100-", "bytes=150-"]);
});

Deno.test("a download that stays stalled is given up, and leaves nothing", async () => {
  await using hub = troubledHub(...Array(3).fill(stallAfter(100)));
  await assert.rejects((await hub.repository(IMPATIENT)).download(), /stalled.*nothing arrived/);
  const snapshot = hub.dir.path(`.cache/huggingface/hub/models--owner--model/snapshots/${COMMIT}`);
  assert.deepEqual([...Deno.readDirSync(snapshot)], []);
});

Deno.test("a gated model's error says where to ask for access, and how to log in", async () => {
  const gated = { "X-Error-Code": "GatedRepo" };
  await using hub = troubledHub(status(401, gated), status(403, gated));
  await assert.rejects(
    (await hub.repository({})).download(),
    /gated. Ask for access at http:.*\/owner\/model, then log in with "hf auth login" or set HF_TOKEN/,
  );
  await assert.rejects(downloadModel("owner/model", hub.options), /gated.*your token belongs to/);
});

Deno.test("the files beside the weights come without them, and absent ones are remembered", async () => {
  await using hub = mockHub({ "text/model.safetensors": WEIGHTS, "text/config.json": "{}" });
  const readBoth = async (source) => {
    const { weights, read } = await openModelFolder(source, hub.options);
    return [weights, await read("config.json"), await read("tokenizer.model")];
  };
  const expected = ["model.safetensors", new TextEncoder().encode("{}"), undefined];
  assert.deepEqual(await readBoth("hf:owner/model"), expected);
  assert(!hub.requests.some(({ path }) => path.endsWith(".safetensors")));

  const path = await downloadModel("owner/model", hub.options);
  hub.requests.length = 0;
  for (const source of ["hf:owner/model", path, dirname(path)]) {
    assert.deepEqual(await readBoth(source), expected);
  }
  assert.deepEqual(hub.requests, []);
});

Deno.test("a quantized checkpoint comes with its config, and then needs no network", async () => {
  await using hub = mockHub({
    "model.safetensors": bytesOf("schemes/awq.safetensors"),
    "config.json": new TextEncoder().encode(JSON.stringify(CASES.awq.config)),
  });
  const open = async () => (await openTensors("hf:owner/model", hub.options)).tensors;
  assert.deepEqual(await open(), [{ name: WEIGHT, shape: [32, 96], type: "awq:int4" }]);
  const { length } = hub.requests;
  await open();
  assert.equal(hub.requests.length, length);
});
