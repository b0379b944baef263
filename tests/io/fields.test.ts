import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { openTensors, readTensor } from "../../src/io/mod.ts";
import { ENTRY } from "../cli/support.ts";
import { fixture, RAMP, scratch } from "./support.ts";

const shape = [2, 3, 4];

for (const name of ["classic.nc", "netcdf4.nc"]) {
  const read = (variable) => readTensor(fixture(name), { name: variable });

  Deno.test(`${name} gives its variables and attributes, accents and all`, async () => {
    const file = await openTensors(fixture(name));
    assert.equal(file.metadata.title, "Température");
    assert.equal(file.tensors.length, 8);
    assert.deepEqual(await read("température"), { data: Float32Array.from(RAMP), shape });
    assert.deepEqual(await read("fixed"), {
      data: Float64Array.from(RAMP.slice(0, 12)),
      shape: [3, 4],
    });
  });

  Deno.test(`${name} gives one fill for _FillValue and missing_value`, async () => {
    const fillValue = Math.fround(1e20);
    const data = Float32Array.from(RAMP).fill(fillValue, 0, 2);
    assert.deepEqual(await read("masked"), { data, shape, fillValue });
  });

  Deno.test(`${name} is unpacked in the precision of its scale, with NaN for the fill`, async () => {
    assert.deepEqual(await read("packed"), {
      data: Float32Array.from(RAMP, (i) => i ? 100 + i / 2 : NaN),
      shape,
    });
    assert.deepEqual(await read("precise"), {
      data: Float64Array.from(RAMP, (i) => i * 0.1),
      shape,
    });
  });

  Deno.test(`${name} has signed bytes unless _Unsigned says otherwise`, async () => {
    assert.deepEqual(await read("signed"), {
      data: Float32Array.from(RAMP, (i) => i - 1),
      shape,
      fillValue: -1,
    });
    assert.deepEqual(await read("unsigned"), {
      data: Float32Array.from(RAMP, (i) => i + 232),
      shape,
      fillValue: 255,
    });
  });
}

Deno.test("the only variable that is no coordinate needs no name", async () => {
  for (const name of ["lone_offset64.nc", "lone_cdf5.nc", "lone_netcdf4.nc"]) {
    assert.deepEqual(await readTensor(fixture(name)), {
      data: Float32Array.of(0, 1, 2, 3, 4, 5),
      shape: [2, 3],
    });
  }
});

Deno.test("a count in a NetCDF header is checked before memory is taken for it", async () => {
  using dir = scratch();
  const path = dir.copy("classic.nc", "bad.nc", (bytes) => bytes.with(12, 1)); // 2²⁴ more dimensions
  const before = Deno.memoryUsage().heapTotal;
  await assert.rejects(openTensors(path), /header is truncated/);
  assert(Deno.memoryUsage().heapTotal - before < 2 ** 26);
});

Deno.test("NetCDF records that claim to share their bytes are refused", async () => {
  using dir = scratch();
  // Each record variable ends in its type, the size of one record and its offset.
  const path = dir.copy("classic.nc", "bad.nc", (bytes) => {
    const view = new DataView(bytes.buffer);
    for (let at = 4; at < bytes.length - 8; at += 4) {
      const [type, size, offset] = [-4, 0, 4].map((step) => view.getUint32(at + step));
      if (type >= 1 && type <= 6 && size <= 96 && offset > 600 && offset < bytes.length) {
        view.setUint32(at, 0);
      }
    }
    view.setUint32(4, 2 ** 28);
    return bytes;
  });
  await assert.rejects(openTensors(path), /variable "time" needs \d+ bytes but the file has/);
});

Deno.test("HDF5 datasets are found in groups, whatever their byte order and precision", async () => {
  using dir = scratch();
  const file = await openTensors(dir.copy("groups.h5", "Données brutes.H5"));
  assert.deepEqual(await file.read("run/big"), { data: Float64Array.from(RAMP), shape });
  assert.deepEqual(await file.read("/run/half"), { data: Float16Array.from(RAMP), shape });
  assert.deepEqual(await file.read("scalar"), { data: Float64Array.of(2.5), shape: [] });
  await assert.rejects(file.read("label"), /unsupported type text/);
  await assert.rejects(file.read("plugin"), /needs the HDF5 plugin lzf/);
});

Deno.test("an HDF5 dataset past the limit of size is refused at once", async () => {
  using dir = scratch();
  const path = dir.copy("groups.h5", "huge.h5", (bytes) => {
    // The last such shape is that of "checked". The largest that it may grow to follows it.
    const shapeWith = (rows) => new Uint8Array(BigUint64Array.of(rows, 3n, 4n, rows).buffer);
    bytes.set(shapeWith(2n ** 40n), Buffer.from(bytes).lastIndexOf(shapeWith(2n)));
    return bytes;
  });
  await assert.rejects(readTensor(path, { name: "checked" }), /Cannot read .*past the limit/);
});

Deno.test("a damaged HDF5 file is called so without permission to write", async () => {
  using dir = scratch();
  const path = dir.copy("groups.h5", "cut.h5", (bytes) => bytes.subarray(0, 3000));
  const { stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "--allow-read", "--allow-env", "--no-prompt", ENTRY, "inspect", path],
  }).output();
  assert.match(new TextDecoder().decode(stderr), /Cannot read .*truncated or damaged/);
});

Deno.test("an HDF5 chunk that fails its checksum is an error, not wrong values", async () => {
  using dir = scratch();
  const path = dir.copy(
    "groups.h5",
    "bad.h5",
    (bytes) =>
      bytes.with(Buffer.from(bytes).indexOf(new Uint8Array(Float32Array.of(22, 23).buffer)), 1),
  );
  await assert.rejects(readTensor(path, { name: "checked" }), /Cannot read .*damaged/);
  dir.copy("half_attributes.h5", "bad.h5");
  await assert.rejects(openTensors(path), /still holds the damaged file .* Open a copy/);
});

for (const name of ["undeclared_classic.nc", "undeclared_netcdf4.nc"]) {
  Deno.test(`${name} has NetCDF's default fill where it declares none`, async () => {
    const file = await openTensors(fixture(name));
    const fillValue = 9.969209968386869e36;
    assert.deepEqual(await file.read("plain"), {
      data: Float32Array.of(fillValue, 1, 2),
      shape: [3],
      fillValue,
    });
    assert.deepEqual((await file.read("packed")).data, Float64Array.of(NaN, 1, 2));
    assert.equal((await file.read("y")).fillValue, -2147483647);
  });
}

Deno.test("HDF5 attributes in half precision are applied, and NetCDF's default fill is not", async () => {
  const file = await openTensors(fixture("half_attributes.h5"));
  assert.equal((await file.read("masked")).fillValue, -999);
  assert.deepEqual((await file.read("packed")).data, Float64Array.of(-16383.5, 0.5));
});
