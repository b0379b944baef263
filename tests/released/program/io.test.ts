// A user of release 0.1.0's files.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { quantize } from "@fewbits/fewbits";
import * as io from "@fewbits/fewbits/io";
import { folder, watched, wave } from "./support.ts";

const MODEL = { "a.weight": wave(2, 256), "b.weight": wave(256, 32), "a.bias": wave(2) };

Deno.test("0.1.0: tensors are saved, listed and read", async () => {
  using dir = folder();
  for (const kind of ["safetensors", "gguf"] satisfies io.FileKind[]) {
    const path = dir.path(`model.${kind}`);
    await io.saveTensors(path, new Map([["old", wave(1)]]));
    await assert.rejects(io.saveTensors(path, MODEL), Deno.errors.AlreadyExists);
    await io.saveTensors(pathToFileURL(path), MODEL, { metadata: { by: "me" }, overwrite: true });
    const file: io.TensorFile = await io.openTensors(path, { transpose: /^b/ });
    assert.deepEqual([file.kind, file.metadata.by], [kind, "me"]);
    const { type, shape } = file.tensors.find(({ name }) => name === "b.weight")!;
    assert.deepEqual([type, shape], ["f32", [32, 256]]);
    assert.deepEqual(await file.read("a.weight"), MODEL["a.weight"]);
    assert.deepEqual(await io.readTensor(path, { name: "a.bias" }), MODEL["a.bias"]);
  }
  await io.saveTensors(dir.path("one.npy"), wave(2, 3));
  assert.deepEqual((await io.readTensor(dir.path("one.npy"), { transpose: true })).shape, [3, 2]);
  const signal = AbortSignal.abort();
  await assert.rejects(io.saveTensors(dir.path("two.npy"), wave(1), { signal }), signal.reason);
  await assert.rejects(io.openTensors(dir.path("two.npy")), Deno.errors.NotFound);
});

Deno.test("0.1.0: raw values are read by their shape, type and byte order", async () => {
  using dir = folder();
  await Deno.writeFile(dir.path("raw"), Uint8Array.of(1, 0, 0, 2));
  const options: io.RawOptions = { shape: [2], type: "i16", byteOrder: "big" };
  assert.deepEqual((await io.readTensor(dir.path("raw"), options)).data, Float32Array.of(256, 2));
});

Deno.test("0.1.0: a model is quantized by each kind of plan", async () => {
  using dir = folder();
  const [source, output] = [dir.path("in.safetensors"), dir.path("out.safetensors")];
  await io.saveTensors(source, MODEL);
  const importance = wave(256).data.map(Math.abs);
  const options: io.QuantizeModelOptions = {
    effort: "best",
    importance: { "a.weight": importance },
    device: "cpu",
    overwrite: true,
  };
  const expected = await quantize(MODEL["a.weight"], "q4_0", { importance, device: "cpu" });
  const plans: io.ModelPlan[] = [
    "q4_0",
    { name: "q4_0" },
    { "a.weight": "q4_0" },
    new Map([["a.weight", "q4_0"]]),
    ({ name, shape, type }) => name < "b" && shape[1] && type === "f32" ? "q4_0" : undefined,
  ];
  for (const plan of plans) {
    const report: io.ModelReport = await watched((watch) =>
      io.quantizeModel(source, output, plan, { ...options, ...watch })
    );
    const { type, sourceType } = report.tensors.find(({ name }) => name === "a.weight")!;
    assert.deepEqual([type, sourceType], ["q4_0", "f32"]);
    assert.equal(report.bytes, (await Deno.stat(output)).size);
    assert.deepEqual(await io.readTensor(output, { name: "a.weight" }), expected);
  }
});

Deno.test("0.1.0: a model comes from the cache, or else from the given Hub", async () => {
  using dir = folder();
  const tokens: (string | null)[] = [];
  await using hub = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    tokens.push(request.headers.get("authorization"));
    return new Response(null, { status: 404 });
  });
  const options: io.DownloadModelOptions = {
    revision: "1".repeat(40),
    cacheDir: dir.path("cache"),
    hubUrl: `http://127.0.0.1:${hub.addr.port}`,
    accessToken: "hf_test",
  };
  const snapshot = dir.path(`cache/models--owner--name/snapshots/${options.revision}`);
  await Deno.mkdir(snapshot, { recursive: true });
  await io.saveTensors(`${snapshot}/model.safetensors`, MODEL);

  const path = await io.downloadModel("owner/name", { ...options, file: "model.safetensors" });
  for (const source of [path, snapshot, "hf:owner/name", "hf:owner/name/model.safetensors"]) {
    assert.equal((await io.openTensors(source, options)).tensors.length, 3);
  }
  assert.equal(tokens.length, 0);
  await assert.rejects(io.downloadModel("owner/other", options), /Cannot download/);
  assert.equal(tokens[0], "Bearer hf_test");
});
