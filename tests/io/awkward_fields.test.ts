// NetCDF and HDF5 files that scripts/interop/make_field_fixtures.py wrote, against what netCDF4 and
// h5py read from them.

import assert from "node:assert/strict";
import { openTensors, readTensor } from "../../src/io/mod.ts";
import { fewbits } from "../cli/support.ts";
import expected from "./fixtures/awkward/expected.json" with { type: "json" };
import { fixture, scratch } from "./support.ts";
import { warningsOf } from "../support/warnings.ts";

const awkward = (name) => fixture(`awkward/${name}`);

for (const [name, variables] of Object.entries(expected)) {
  Deno.test(`${name} has the shapes, values and masks that its own library reads`, async () => {
    const file = await openTensors(awkward(name));
    assert.deepEqual(file.tensors.map(({ name }) => name).sort(), Object.keys(variables).sort());
    await warningsOf(async () => {
      for (const { name, shape: listed } of file.tensors) {
        const [shape, text] = variables[name];
        const { data, shape: read, fillValue } = await file.read(name);
        const values = Array.from(data, (value) => value === fillValue ? NaN : value);
        assert.deepEqual(
          { name, listed, read, values },
          { name, listed: shape, read: shape, values: text.split(" ").map(Number) },
        );
      }
    });
  });
}

for (const name of ["classic.nc", "netcdf4.nc"]) {
  Deno.test(`${name} warns of just those attributes that cannot be applied`, async () => {
    const file = await openTensors(awkward(name));
    const warnings = await warningsOf(() =>
      Promise.all(file.tensors.map(({ name }) => file.read(name)))
    );
    assert.deepEqual(warnings.map((warning) => /of "(\w+)":/.exec(warning)[1]).sort(), [
      "offset_empty",
      "range_as_text",
      "range_of_three",
      "range_unpacked",
      "scale_comma",
      "scale_list",
      "scale_word",
    ]);
  });
}

Deno.test("a value outside the valid range becomes the fill value, or else NaN", async () => {
  const file = await openTensors(awkward("classic.nc"));
  const shape = [5];
  assert.deepEqual(await file.read("greatest"), {
    data: Float32Array.of(1, 2, 3, 4, -9),
    shape,
    fillValue: -9,
  });
  assert.deepEqual(await file.read("least"), { data: Float32Array.of(NaN, 2, 3, 4, 5), shape });
});

Deno.test("climatology bounds, projections and the file's own coordinates are not data", async () => {
  assert.deepEqual((await readTensor(awkward("padded.nc"))).data, Float64Array.of(0.5, 127));
});

Deno.test("NetCDF-4's text is UTF-8, though HDF5 has it as ASCII", async () => {
  assert.equal((await openTensors(awkward("netcdf4_only.nc"))).metadata.title, "Température");
});

Deno.test("an HDF5 type is listed as the plain type that holds it", async () => {
  const { tensors } = await openTensors(awkward("types.h5"));
  const types = Object.fromEntries(tensors.map(({ name, type }) => [name, type]));
  assert.deepEqual(
    [types.bf16, types.e5m2, types.e11m36, types.i12, types.i24, types.enum, types.bool],
    ["f32", "f16", "f64", "i16", "i32", "i16", "bool"],
  );
});

Deno.test("attributes in bfloat16, as padded text or in more precision are applied", async () => {
  const file = await openTensors(awkward("beyond.h5"));
  assert.equal((await file.read("masked")).fillValue, -256);
  assert.deepEqual((await file.read("fortran")).data, Float64Array.of(127));
  assert.equal((await file.read("rounded")).fillValue, Math.fround(1e20));
});

Deno.test("an HDF5 type that no plain one holds is refused by name", async () => {
  const file = await openTensors(awkward("beyond.h5"));
  const types = {
    i60: "i60 in 8 bytes",
    wide_exponent: "f64 (e15m48)",
    big_enum: "big-endian enum",
    compound: "compound",
    opaque: "opaque",
    ragged: "ragged",
    array: "array",
  };
  for (const [name, type] of Object.entries(types)) {
    const error = await file.read(name).catch((error) => error);
    assert.equal(error.code, "UNSUPPORTED_FILE");
    assert(error.message.endsWith(`unsupported type ${type}`), error.message);
  }
});

Deno.test("a file that an HDF5 file links to is an input too", async () => {
  using dir = scratch();
  const [path, ...linked] = ["links.h5", "types.h5", "types_latest.h5"]
    .map((name) => dir.copy(`awkward/${name}`, name));
  for (const output of linked) {
    const { err } = await fewbits("compress", path, output, "--abs", "1", "--force");
    assert.match(err, /same file as the input/);
  }
  const file = await openTensors(path);
  Deno.renameSync(linked[1], linked[0]);
  await assert.rejects(file.read("external"), /types\.h5": it was replaced/);
});
