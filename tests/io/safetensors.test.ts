import assert from "node:assert/strict";
import { dequantize, formatNames, quantize } from "../../mod.ts";
import { openTensors, quantizeModel, readTensor, saveTensors } from "../../src/io/mod.ts";
import { writeTensors } from "../../src/io/writers.ts";
import { gaussian } from "../support/inputs.ts";
import { fixture, RAMP, safetensorsBytes, scratch } from "./support.ts";

const cpu = { device: "cpu" };

function rawArrays(path) {
  const bytes = Deno.readFileSync(path);
  const start = 8 + new DataView(bytes.buffer).getUint32(0, true);
  const { __metadata__, ...header } = JSON.parse(
    new TextDecoder().decode(bytes.subarray(8, start)),
  );
  return Object.fromEntries(
    Object.entries(header).map((
      [name, { data_offsets: [from, to], ...row }],
    ) => [name, { ...row, bytes: bytes.subarray(start + from, start + to) }]),
  );
}

Deno.test("safetensors gives its floats, integers and metadata", async () => {
  const file = await openTensors(fixture("types.safetensors"));
  assert.deepEqual(file.metadata, { format: "pt" });
  for (const [name, Floats] of [["f2", Float16Array], ["f4", Float32Array], ["i8", Float64Array]]) {
    assert.deepEqual(await file.read(name), { data: Floats.from(RAMP), shape: [2, 3, 4] });
  }
  const bf16 = await readTensor(fixture("bitsandbytes.safetensors"), { name: "ramp" });
  assert.deepEqual(await dequantize(bf16, cpu), {
    data: Float32Array.from(RAMP),
    shape: [2, 3, 4],
  });
});

Deno.test("a bitsandbytes checkpoint dequantizes to bitsandbytes' own values", async () => {
  const file = await openTensors(fixture("bitsandbytes.safetensors"));
  assert.equal(file.tensors.length, 7);
  for (const layer of ["nf4", "fp4", "nested"]) {
    const values = await dequantize(await file.read(`${layer}.weight`), cpu);
    assert.deepEqual(values, await file.read(`${layer}.expected`), layer);
  }
});

Deno.test("nf4 is saved in the very arrays that bitsandbytes writes", async () => {
  using dir = scratch();
  const file = await openTensors(fixture("bitsandbytes.safetensors"));
  const path = dir.path("again.safetensors");
  await saveTensors(path, {
    "nf4.weight": await file.read("nf4.weight"),
    "nested.weight": await file.read("nested.weight"),
  });
  const [ours, theirs] = [rawArrays(path), rawArrays(fixture("bitsandbytes.safetensors"))];
  const names = Object.keys(theirs).filter((name) => /^(nf4|nested)\.weight/.test(name));
  assert.deepEqual(Object.keys(ours).sort(), names.sort());
  const parse = ({ bytes }) => JSON.parse(new TextDecoder().decode(bytes));
  for (const name of names) {
    if (name.includes("quant_state")) assert.deepEqual(parse(ours[name]), parse(theirs[name]));
    else assert.deepEqual(ours[name], theirs[name], name);
  }
});

Deno.test("a tensor of any format and awkward shape comes back as it was saved", async () => {
  using dir = scratch();
  const formats = [
    ...formatNames.filter((name) => !["f16", "f32"].includes(name)),
    { name: "fp4", blockSize: 32, doubleQuant: true },
    { name: "int3", blockSize: "row", symmetric: false },
    { name: "codebook", values: [-1, 0.1, 2] },
    { name: "codebook", values: Float32Array.of(-1, 0.1, 1), blockSize: 32 },
  ];
  const tensors = {};
  for (const [index, format] of formats.entries()) {
    tensors[`t${index}`] = await quantize({ data: gaussian(3 * 37), shape: [3, 37] }, format, cpu);
  }
  const path = dir.path("all.safetensors");
  await saveTensors(path, tensors, { metadata: { note: "é" } });
  const file = await openTensors(path);
  assert.deepEqual(file.metadata, { note: "é" });
  assert.deepEqual(file.tensors.map(({ name }) => name).sort(), Object.keys(tensors).sort());
  for (const [name, tensor] of Object.entries(tensors)) {
    assert.deepEqual(await file.read(name), tensor);
  }
  for (const { dtype, bytes } of Object.values(rawArrays(path))) {
    assert.equal(bytes.byteOffset % (dtype.match(/\d+/)[0] / 8), 0);
  }
});

Deno.test("a file of version 1 still opens", async () => {
  const tensor = await readTensor(fixture("version1_int4.safetensors"));
  assert.deepEqual(
    (await dequantize(tensor, cpu)).data,
    Float32Array.from({ length: 32 }, (_, i) => i % 16 - 3),
  );
});

Deno.test("a name that collides with a plane of another tensor is refused", async () => {
  using dir = scratch();
  const tensors = { "w": await quantize(gaussian(64), "nf4", cpu), "w.absmax": gaussian(2) };
  await assert.rejects(saveTensors(dir.path("a.safetensors"), tensors), /"w.absmax" is taken/);
  assert.deepEqual(dir.list(), []);
});

Deno.test("shards open as one model, from their index or their folder", async () => {
  using dir = scratch();
  await saveTensors(dir.path("one.safetensors"), { a: Float32Array.of(1) });
  await saveTensors(dir.path("two.safetensors"), { b: Float32Array.of(2) });
  const weightMap = { a: "one.safetensors", b: "two.safetensors" };
  const index = dir.write(
    "model.safetensors.index.json",
    JSON.stringify({ weight_map: weightMap }),
  );
  for (const source of [index, dir.folder]) {
    assert.deepEqual((await readTensor(source, { name: "b" })).data, Float32Array.of(2));
  }
  Deno.removeSync(dir.path("two.safetensors"));
  await assert.rejects(openTensors(dir.folder), /its shard "two.safetensors" is missing/);
  dir.write("two.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  await assert.rejects(openTensors(dir.folder), /two.safetensors": it is a Git LFS pointer/);
});

Deno.test("the matrices that the caller names are transposed, bf16 included", async () => {
  using dir = scratch();
  const matrix = { data: Float32Array.of(1, 2, 3, 4, 5, 6), shape: [2, 3] };
  const path = dir.path("gpt2.safetensors");
  await saveTensors(path, {
    "c_fc.weight": matrix,
    "c_fc.half": await quantize(matrix, "bf16", cpu),
    "wte": matrix,
  });
  const file = await openTensors(path, { transpose: /c_fc/g });
  const flipped = { data: Float32Array.of(1, 4, 2, 5, 3, 6), shape: [3, 2] };
  assert.deepEqual(await file.read("c_fc.weight"), flipped);
  assert.deepEqual(await dequantize(await file.read("c_fc.half"), cpu), flipped);
  assert.deepEqual(await file.read("wte"), matrix);
  await assert.rejects(openTensors(path, { transpose: /c_attn/ }), /no matrix whose name matches/);
});

Deno.test("a header that contradicts itself or the file is refused on opening", async () => {
  using dir = scratch();
  const open = (row) => openTensors(dir.write("bad.safetensors", safetensorsBytes({ w: row }, 8)));
  await assert.rejects(
    open({ dtype: "F32", shape: [2 ** 40], data_offsets: [0, 2 ** 42] }),
    /truncated/,
  );
  await assert.rejects(
    open({ dtype: "F32", shape: [3], data_offsets: [0, 8] }),
    /8 bytes for \[3\] f32/,
  );
  await assert.rejects(
    open({ dtype: "F32", shape: [-2], data_offsets: [0, 8] }),
    /no valid type, shape/,
  );
  const file = await open({ dtype: "F8_E8M0", shape: [8], data_offsets: [0, 8] });
  await assert.rejects(file.read(), /"w" has the unsupported type f8_e8m0/);
});

const f32At = (start, end) => ({
  dtype: "F32",
  shape: [(end - start) / 4],
  data_offsets: [start, end],
});

Deno.test("tensors that overlap, or leave bytes over, are refused as by safetensors itself", async () => {
  using dir = scratch();
  const open = (header, length) =>
    openTensors(dir.write("a.safetensors", safetensorsBytes(header, length)));
  const overlap = { code: "DAMAGED_FILE", message: /tensors "a" and "b" overlap/ };
  await assert.rejects(open({ a: f32At(0, 8), b: f32At(4, 12) }, 12), overlap);
  await assert.rejects(open({ a: f32At(0, 8), b: f32At(0, 8) }, 8), overlap);
  await assert.rejects(open({ a: f32At(0, 4), b: f32At(8, 12) }, 12), /4 bytes .* to no tensor/);
  await assert.rejects(open({ a: f32At(0, 8) }, 9), /1 bytes .* to no tensor/);
  const file = await open({ a: f32At(4, 8), b: f32At(0, 4), empty: f32At(4, 4) }, 8);
  assert.equal(file.tensors.length, 3);
});

Deno.test("a header may start with white space", async () => {
  using dir = scratch();
  for (const space of [" ", "\r\n\t"]) {
    const bytes = safetensorsBytes(space + JSON.stringify({ a: f32At(0, 8) }), 8);
    assert.deepEqual((await readTensor(dir.write("a", bytes))).data, new Float32Array(2));
  }
});

Deno.test("every type of safetensors is copied to the byte, though not all can be read", async () => {
  using dir = scratch();
  const bits = { F4: 4, F6_E2M3: 6, F8_E4M3FNUZ: 8, F8_E8M0: 8, C64: 64 };
  const header = { "a.weight": { ...f32At(0, 256), shape: [2, 32] } };
  let end = 256;
  for (const [dtype, size] of Object.entries(bits)) {
    header[dtype] = { dtype, shape: [4], data_offsets: [end, end += size / 2] };
  }
  const bytes = safetensorsBytes(header, end);
  bytes.set(Array.from({ length: end - 256 }, (_, i) => i), bytes.length - end + 256);
  const [source, copy] = [dir.write("a.safetensors", bytes), dir.path("b.safetensors")];
  await quantizeModel(source, copy, "q8_0", cpu);
  for (const name in bits) assert.deepEqual(rawArrays(copy)[name], rawArrays(source)[name]);
  await assert.rejects(readTensor(copy, { name: "C64" }), { code: "UNSUPPORTED_FILE" });

  dir.write(
    "a.safetensors",
    safetensorsBytes({ ...header, F4: { ...header.F4, dtype: "X4" } }, end),
  );
  await assert.rejects(
    quantizeModel(source, dir.path("c.safetensors"), "q8_0", cpu),
    /"F4" has the unsupported type x4/,
  );
});

Deno.test("of two shards with the same name, the index says which counts", async () => {
  using dir = scratch();
  const [one, two] = [Float32Array.of(1), Float32Array.of(2)];
  await saveTensors(dir.path("1.safetensors"), { a: one });
  await saveTensors(dir.path("2.safetensors"), { a: two, b: two });
  const index = { weight_map: { a: "1.safetensors", b: "2.safetensors" } };
  dir.write("model.safetensors.index.json", JSON.stringify(index));
  assert.deepEqual((await readTensor(dir.folder, { name: "a" })).data, one);
});

Deno.test("a tensor of ragged size is not held on to while later ones load", async () => {
  using dir = scratch();
  const shared = new Float32Array(3);
  const tensors = [1, 2].map((value) => (
    { name: `t${value}`, shape: [3], type: "f32", load: () => ({ data: shared.fill(value) }) }
  ));
  await writeTensors(dir.path("a.safetensors"), tensors, { metadata: {} }, {});
  const { data } = await readTensor(dir.path("a.safetensors"), { name: "t1" });
  assert.deepEqual(data, Float32Array.of(1, 1, 1));
  assert.deepEqual(dir.list(), ["a.safetensors"]);
});
