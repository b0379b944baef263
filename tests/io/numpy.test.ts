import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { openTensors, readTensor, saveTensors } from "../../src/io/mod.ts";
import { npyHeader } from "../../src/io/numpy/npy.ts";
import { fixture, RAMP, scratch } from "./support.ts";

const ramp = { data: Float32Array.from(RAMP), shape: [2, 3, 4] };

Deno.test("every .npy header version reads alike", async () => {
  for (const version of [1, 2, 3]) {
    assert.deepEqual(await readTensor(fixture(`version${version}.npy`)), ramp);
  }
});

Deno.test("a header from Python 2 reads like today's", async () => {
  using dir = scratch();
  const path = dir.copy(
    "version1.npy",
    "old.npy",
    (bytes) =>
      Buffer.from(
        Buffer.from(bytes).toString("latin1").replace("(2, 3, 4)", "(2L,3L,4)"),
        "latin1",
      ),
  );
  assert.deepEqual(await readTensor(path), ramp);
});

Deno.test("every number type, in either byte order, becomes floats that hold it", async () => {
  const file = await openTensors(fixture("types.npz"));
  const expected = [[Float16Array, "f2"], [Float32Array, "f4 i1 u1 i2 u2"], [
    Float64Array,
    "f8 i4 u4 i8 u8",
  ]];
  for (const [Floats, codes] of expected) {
    for (const name of codes.split(" ").flatMap((code) => [`little_${code}`, `big_${code}`])) {
      assert.deepEqual(await file.read(name), { data: Floats.from(RAMP), shape: [2, 3, 4] }, name);
    }
  }
  assert.deepEqual((await file.read("mask")).data, Float32Array.of(1, 0));
});

Deno.test("Fortran order, scalars and empty arrays keep their meaning", async () => {
  const file = await openTensors(fixture("types.npz"));
  assert.deepEqual(await file.read("fortran"), ramp);
  assert.deepEqual(await file.read("scalar"), { data: Float64Array.of(2.5), shape: [] });
  assert.deepEqual(await file.read("empty"), { data: new Float32Array(), shape: [0, 3] });
});

/** A .npy file of no values, in Fortran order. */
function emptyFortran(dir, shape) {
  const text = Buffer.from(npyHeader("f32", shape)).toString("latin1").replace("False", "True ");
  return dir.write("empty.npy", Buffer.from(text, "latin1"));
}

Deno.test("an empty array in Fortran order is read without a walk along its other axes", async () => {
  using dir = scratch();
  const shape = [0, 2 ** 31, 2 ** 31];
  assert.deepEqual(await readTensor(emptyFortran(dir, shape)), { data: new Float32Array(), shape });
});

Deno.test("more axes than NumPy allows are refused", async () => {
  using dir = scratch();
  await assert.rejects(readTensor(emptyFortran(dir, Array(65).fill(0))), /65 axes.* allows 64/);
});

Deno.test("what floats cannot hold is listed, and refused when read", async () => {
  const file = await openTensors(fixture("types.npz"));
  assert.deepEqual(file.tensors.slice(-2).map(({ type }) => type), ["complex64", "structured"]);
  await assert.rejects(file.read("complex"), /"complex" has the unsupported type complex64/);
  await assert.rejects(file.read("huge"), /no float holds its integer 9007199254740993/);
});

Deno.test("a name is needed only where there is a choice", async () => {
  assert.deepEqual(await readTensor(fixture("stored.npz")), ramp);
  await assert.rejects(
    readTensor(fixture("types.npz")),
    /several tensors. Name one of "little_f2"/,
  );
  await assert.rejects(
    readTensor(fixture("stored.npz"), { name: "t" }),
    /no tensor "t". Name one of "température"/,
  );
});

Deno.test("a flipped bit in an archive fails its checksum", async () => {
  using dir = scratch();
  const path = dir.copy("stored.npz", "bad.npz", (bytes) => bytes.with(250, bytes[250] ^ 1));
  await assert.rejects(readTensor(path), /it is damaged/);
});

Deno.test("a saved .npy file is byte for byte NumPy's", async () => {
  using dir = scratch();
  await saveTensors(dir.path("Ramp.NPY"), ramp);
  assert.deepEqual(
    Deno.readFileSync(dir.path("Ramp.NPY")),
    Deno.readFileSync(fixture("version1.npy")),
  );
});

Deno.test("a view into a larger buffer saves only its own values", async () => {
  using dir = scratch();
  await saveTensors(dir.path("view.npy"), Float64Array.from(RAMP).subarray(2, 4));
  assert.deepEqual(await readTensor(dir.path("view.npy")), {
    data: Float64Array.of(2, 3),
    shape: [2],
  });
});

Deno.test("raw values need a shape and type that match the file exactly", async () => {
  using dir = scratch();
  const path = dir.write("field.dat", new Uint8Array(ramp.data.buffer));
  assert.deepEqual(await readTensor(path, { shape: [2, 3, 4], type: "f32" }), ramp);
  await assert.rejects(readTensor(path), /give their shape and type/);
  await assert.rejects(readTensor(path, { shape: [24] }), /give its type/);
  await assert.rejects(
    readTensor(path, { shape: [2, 3], type: "f32" }),
    /takes 24 bytes, but the file has 96/,
  );
  await assert.rejects(
    readTensor(fixture("version1.npy"), { shape: [24], type: "f32" }),
    /it is a npy file/,
  );
});

Deno.test("raw values that happen to start like another file are still raw", async () => {
  using dir = scratch();
  const path = dir.write("bytes.raw", "GGUF");
  assert.deepEqual(
    (await readTensor(path, { shape: [4], type: "u8" })).data,
    Float32Array.of(71, 71, 85, 70),
  );
});
