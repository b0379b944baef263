import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { dequantize, describeFormat, formatNames, quantize } from "../../mod.ts";
import { openTensors, saveTensors } from "../../src/io/mod.ts";
import { gaussian } from "../support/inputs.ts";
import { fixture, scratch } from "./support.ts";

const cpu = { device: "cpu" };

Deno.test("GGUF gives row-major shapes and ggml's own blocks, at any alignment", async () => {
  const file = await openTensors(fixture("types.gguf"));
  const expected = {
    data: Float32Array.from({ length: 64 }, (_, i) => i % 32 - 16),
    shape: [2, 32],
  };
  // Adding zero turns the -0 that a negative scale gives into 0.
  for (const name of ["bf16", "q5_0"]) {
    const { data, shape } = await dequantize(await file.read(name), cpu);
    assert.deepEqual({ data: data.map((value) => value + 0), shape }, expected);
  }
});

Deno.test("a tensor of another type is listed, and refused by name only when read", async () => {
  const file = await openTensors(fixture("types.gguf"));
  assert.deepEqual(file.tensors.at(-1), { name: "exotic", shape: [1, 256], type: "iq2_xxs" });
  await assert.rejects(file.read("exotic"), /"exotic" has the unsupported type iq2_xxs/);
});

Deno.test("any part of a split model opens all of it", async () => {
  const whole = await openTensors(fixture("model.gguf"));
  for (const part of ["split-00001-of-00002.gguf", "split-00002-of-00002.gguf"]) {
    const split = await openTensors(fixture(part));
    assert.equal(split.metadata["general.architecture"], "llama");
    assert.deepEqual(split.tensors, whole.tensors);
    for (const { name } of whole.tensors) {
      assert.deepEqual(await split.read(name), await whole.read(name));
    }
  }
});

Deno.test("a split model with a part missing or renamed says so", async () => {
  using dir = scratch();
  await assert.rejects(
    openTensors(dir.copy("split-00001-of-00002.gguf")),
    /"split-00002-of-00002.gguf" is missing/,
  );
  await assert.rejects(
    openTensors(dir.copy("split-00001-of-00002.gguf", "a.gguf")),
    /one of 2 parts/,
  );
});

Deno.test("a GGUF file opens in a worker too", async () => {
  const source = `
    import { openTensors } from ${JSON.stringify(import.meta.resolve("../../src/io/mod.ts"))};
    const opening = openTensors(${JSON.stringify(fixture("model.gguf"))});
    postMessage(await opening.then(({ tensors }) => tensors.length, String));`;
  const worker = new Worker(`data:text/javascript,${encodeURIComponent(source)}`, {
    type: "module",
  });
  const { data } = await new Promise((resolve) => worker.onmessage = resolve);
  worker.terminate();
  assert.equal(data, 6);
});

Deno.test("metadata of many megabytes is read whole", async () => {
  using dir = scratch();
  const pairs = Array.from({ length: 50 }, (_, i) => [`key${i}`, `${i}é`.repeat(25_000)]);
  const metadata = Object.fromEntries(pairs);
  await saveTensors(dir.path("a.gguf"), gaussian(4), { metadata });
  const file = await openTensors(dir.path("a.gguf"));
  assert(pairs.every(([key, text]) => file.metadata[key] === text));
  assert.deepEqual((await file.read()).data, gaussian(4));
});

Deno.test("an alignment that is no power of two is refused", async () => {
  using dir = scratch();
  for (const alignment of [0, 24]) {
    const path = dir.copy(
      "types.gguf",
      "bad.gguf",
      (bytes) =>
        bytes.with(Buffer.from(bytes).indexOf("alignment") + "alignment".length + 4, alignment),
    );
    await assert.rejects(openTensors(path), /Cannot read .*alignment/);
  }
});

Deno.test("a big-endian GGUF is refused as such", async () => {
  await assert.rejects(openTensors(fixture("big_endian.gguf")), /big-endian/);
});

Deno.test("a count of tensors that the file cannot hold is refused", async () => {
  using dir = scratch();
  const path = dir.copy("model.gguf", "bad.gguf", (bytes) => bytes.with(10, 0x7f));
  await assert.rejects(openTensors(path), /the header needs \d+ bytes but the file has/);
});

Deno.test("every ggml format comes back from GGUF as it was saved", async () => {
  using dir = scratch();
  const weights = { data: gaussian(768), shape: [3, 1, 256] };
  const tensors = { odd: { data: Float16Array.of(1, 2, 3), shape: [3] }, weights };
  for (const name of formatNames.filter((name) => !["f16", "f32"].includes(name))) {
    if (describeFormat(name).ggml) tensors[name] = await quantize(weights, name, cpu);
  }
  await saveTensors(dir.path("all.GGUF"), tensors, { metadata: { "general.name": "é" } });
  const file = await openTensors(dir.path("all.GGUF"));
  assert.equal(file.metadata["general.name"], "é");
  for (const [name, tensor] of Object.entries(tensors)) {
    assert.deepEqual(await file.read(name), tensor);
  }
});

Deno.test("what GGUF cannot hold is refused, with safetensors as the remedy", async () => {
  using dir = scratch();
  const save = (tensors) => saveTensors(dir.path("a.gguf"), tensors);
  await assert.rejects(save(await quantize(gaussian(64), "nf4", cpu)), /is nf4.*safetensors/);
  await assert.rejects(save(await quantize(gaussian(40), "q4_0", cpu)), /multiples of 32/);
  await assert.rejects(save({ data: gaussian(1), shape: [1, 1, 1, 1, 1] }), /allows 4 axes/);
  await assert.rejects(save({ ["é".repeat(32)]: gaussian(1) }), /names of 63 bytes/);
  assert.deepEqual(dir.list(), []);
});
