import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { dequantize, describeFormat, formatNames, quantize } from "../../mod.ts";
import { withPairs } from "../../src/io/gguf/pairs.ts";
import { openTensors, quantizeModel, saveTensors } from "../../src/io/mod.ts";
import { writeTensors } from "../../src/io/writers.ts";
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
  assert.deepEqual(file.tensors.at(-1), { name: "exotic", shape: [1, 256], type: "q8_k" });
  await assert.rejects(file.read("exotic"), /"exotic" has the unsupported type q8_k/);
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
  await assert.rejects(save({ "a\0b": gaussian(1) }), /would end the name .* at its NUL/);
  assert.deepEqual(dir.list(), []);
});

/** Writes a file of one matrix with typed metadata. */
async function writeWithPairs(path, values) {
  const load = () => ({ data: gaussian(64) });
  const tensors = [{ name: "\ufeffa.weight", shape: [2, 32], type: "f32", load }];
  await writeTensors(path, tensors, { metadata: {}, ggufPairs: withPairs(values) }, {});
  return path;
}

const occurrences = (path, text) =>
  Buffer.from(Deno.readFileSync(path)).toString("latin1").split(text).length - 1;

Deno.test("metadata of every type comes back as it was written", async () => {
  using dir = scratch();
  const samples = {
    ...{ u8: 255, i8: -128, u16: 65535, i16: -2, u32: 2 ** 32 - 1, i32: -3, f32: 0.5, f64: 0.1 },
    ...{ u64: 2n ** 64n - 1n, i64: -5n, bool: true, string: "é" },
  };
  const values = Object.fromEntries(
    Object.entries(samples).flatMap(([type, value]) => [
      [type, { type, value }],
      [`${type}s`, { type, value: [value, value] }],
    ]),
  );
  const { metadata } = await openTensors(await writeWithPairs(dir.path("a.gguf"), values));
  for (const [key, { value }] of Object.entries(values)) assert.deepEqual(metadata[key], value);
});

Deno.test("strings keep a byte order mark and any length, and a rewrite keeps every byte", async () => {
  using dir = scratch();
  const long = "é".repeat(3_000_000);
  const values = {
    "tokens": { type: "string", value: ["\ufeff", "\ufeffusing", Uint8Array.of(0x61, 0xff)] },
    "long": { type: "string", value: long },
    "version": { type: "string", value: "general.file_type" },
  };
  const [source, copy] = [await writeWithPairs(dir.path("a.gguf"), values), dir.path("b.gguf")];
  await quantizeModel(source, copy, "f32", cpu);
  assert(Buffer.from(Deno.readFileSync(copy)).equals(Deno.readFileSync(source)));
  const { metadata, tensors } = await openTensors(copy);
  assert.deepEqual(metadata.tokens, ["\ufeff", "\ufeffusing", "a\ufffd"]);
  assert(metadata.long === long);
  assert.equal(metadata.version, "general.file_type");
  assert.equal(tensors[0].name, "\ufeffa.weight");
});

Deno.test("keys about storage are written once, as the numbers that llama.cpp requires", async () => {
  using dir = scratch();
  const [path, tensors] = [dir.path("a.gguf"), { a: gaussian(3), b: gaussian(5) }];
  const metadata = { "general.alignment": "256", "general.file_type": "7" };
  await saveTensors(path, tensors, { metadata });
  const file = await openTensors(path);
  assert.deepEqual(file.metadata, {
    "general.alignment": 256,
    "general.file_type": 7,
    "general.quantization_version": 2,
  });
  assert.equal(occurrences(path, "general.file_type"), 1);
  assert.equal(Deno.statSync(path).size, 3 * 256);
  assert.deepEqual((await file.read("b")).data, tensors.b);
});

Deno.test("metadata that llama.cpp would refuse is not written", async () => {
  using dir = scratch();
  const save = (metadata) => saveTensors(dir.path("a.gguf"), gaussian(4), { metadata });
  await assert.rejects(save({ "general.alignment": "24" }), /must be a power of two/);
  await assert.rejects(save({ "general.alignment": "0" }), /must be a power of two/);
  await assert.rejects(save({ "general.file_type": "F16" }), /must be a u32, not "F16"/);
  await assert.rejects(save({ "split.count": "2" }), /parts of a split model/);
  await assert.rejects(save({ "": "x" }), /needs a name/);
  assert.deepEqual(dir.list(), []);
});

Deno.test("a file whose alignment is stored as text is read, and mended by a rewrite", async () => {
  using dir = scratch();
  const values = { "general.alignmenT": { type: "string", value: "4096" } };
  const bytes = Buffer.from(Deno.readFileSync(await writeWithPairs(dir.path("a.gguf"), values)));
  bytes.write("alignment", bytes.indexOf("alignmenT"));
  await quantizeModel(dir.write("a.gguf", bytes), dir.path("b.gguf"), "f32", cpu);
  const copy = await openTensors(dir.path("b.gguf"));
  assert.equal(copy.metadata["general.alignment"], 32);
  assert.deepEqual((await copy.read()).data, gaussian(64));
});

Deno.test("tensors whose names are the same, or are not UTF-8, are refused", async () => {
  using dir = scratch();
  await saveTensors(dir.path("a.gguf"), { "name 1": gaussian(1), "name 2": gaussian(1) });
  const bytes = Buffer.from(Deno.readFileSync(dir.path("a.gguf")));
  const open = (last) =>
    openTensors(dir.write("b.gguf", bytes.with(bytes.indexOf("name 2") + 5, last)));
  await assert.rejects(open(0x31), /two tensors named "name 1"/);
  await assert.rejects(open(0xff), /is not UTF-8/);
});
