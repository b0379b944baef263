// Stores that fewbits writes, and reads back.

import assert from "node:assert/strict";
import { join } from "node:path";
import { scratch } from "../support.ts";
import { attributesOf, bytesOf, load, save, waves } from "./support.ts";

const ROOT = { name: "", attributes: new Map() };
const LENGTHS = { time: 5, x: 7, none: 0, "sea/x": 2, unused: 3 };

function variable(name, type, dimensions, data, { attributes = {}, ...storage } = {}) {
  const shape = dimensions.map((dimension) => LENGTHS[dimension]);
  const chunkShape = shape.map(() => 4);
  attributes = attributesOf(attributes);
  return { name, type, dimensions, shape, attributes, chunkShape, data, ...storage };
}

const SST = waves(5, 7).with(3, -999).with(4, -999).with(9, 50).with(12, NaN);
const DATASET = {
  groups: [
    {
      name: "",
      attributes: attributesOf({
        title: ["text", 'é "NaN" \\'],
        sources: ["string", "a", "b"],
        one: ["string", "NaN"],
        limits: ["f32", Math.fround(0.1), NaN, -Infinity, -0],
        whole: ["f64", 2],
        large: ["u64", 2n ** 64n - 1n],
        nothing: ["i16"],
        ["__proto__"]: ["i8", -1],
      }),
    },
    { name: "sea", attributes: attributesOf({ depth: ["u8", 3] }) },
    { name: "sea/empty", attributes: new Map() },
  ],
  dimensions: ["time", "x", "none", "unused", "sea/x"]
    .map((name) => ({ name, length: LENGTHS[name], unlimited: ["time", "none"].includes(name) })),
  variables: [
    variable("time", "i64", ["time"], BigInt64Array.of(1n, 2n, 3n, 2n ** 62n + 1n, -5n), {
      attributes: { _FillValue: ["i64", -(2n ** 63n) + 2n] },
      mode: "small",
    }),
    variable("sst", "f32", ["time", "x"], SST, {
      attributes: { _FillValue: ["f32", -999], missing_value: ["f32", NaN] },
      mode: "small",
      loss: { type: "f32", bound: { abs: 0.25 }, fills: [-999], validRange: [-Infinity, 20] },
    }),
    variable("packed", "i8", ["x"], Uint8Array.of(120, 126, 127, 128, 131, 255, 254), {
      attributes: { _Unsigned: ["text", "true"], _FillValue: ["i8", -1] },
      mode: "fast",
      loss: { type: "u8", bound: { abs: 2 }, fills: [255] },
    }),
    variable("scalar", "f64", [], Float64Array.of(Math.PI), { mode: "small" }),
    variable("empty", "f32", ["none", "x"], new Float32Array(), { mode: "small" }),
    variable("50% #1?", "string", ["time"], ["", "é", "a\nb", "😀", "e"]),
    variable("sea/code", "char", ["x", "sea/x"], new TextEncoder().encode("a\0bbccddeeffé")),
    variable("sea/flag", "bool", ["sea/x"], Uint8Array.of(1, 0)),
  ],
};

const described = ({ data: _data, mode: _mode, loss: _loss, ...variable }) => variable;
const only = (...variables) => ({ groups: [ROOT], dimensions: [], variables });
const SMALL = only(variable("a", "u8", ["time"], Uint8Array.of(1, 2, 3, 4, 5)));

function assertIsDataset({ dataset, values }) {
  assert.deepEqual(dataset, { ...DATASET, variables: DATASET.variables.map(described) });
  for (const { name, data } of DATASET.variables.filter(({ loss }) => !loss)) {
    assert.deepEqual(values[name], Array.isArray(data) ? data : bytesOf(data), name);
  }
  const sst = Array.from(SST, (x) => x < -10 || x > 10 ? x : Math.round(2 * x) / 2 + 0);
  const isClamped = (i) => Math.abs(sst[i] - SST[i]) > Math.abs(back[i] - SST[i]);
  const back = new Float32Array(values.sst.buffer);
  assert(sst.every((x, i) => Object.is(x, back[i]) || isClamped(i)), `${back}`);
  assert.deepEqual(values.packed, Uint8Array.of(120, 125, 125, 128, 131, 255, 254));
}

Deno.test("a dataset comes back with every group, dimension, attribute and type", async () => {
  using dir = scratch();
  const chunks = await save(dir.path("a.zarr"), DATASET);
  const store = await load(dir.path("a.zarr"));
  assertIsDataset(store);
  for (const { variable, box, values } of chunks) {
    assert.deepEqual(await store.read(variable, box), values);
  }
  const sst = chunks.filter(({ variable }) => variable.name === "sst");
  assert.equal(
    await store.storedBytes(sst[0].variable),
    sst.reduce((sum, { storedBytes }) => sum + storedBytes, 0),
  );
  const root = JSON.parse(Deno.readTextFileSync(dir.path("a.zarr/zarr.json")));
  assert.deepEqual(root.consolidated_metadata.metadata["sea/code"].dimension_names, ["x", "x"]);
});

Deno.test("a fill of another type is given as xarray takes it, and comes back as it was", async () => {
  using dir = scratch();
  for (
    const [type, data, fill, given] of [
      ["f32", new Float32Array(2), ["i16", -999], "AAAAAAA4j8A="],
      ["i16", new Int16Array(2), ["text", "-999"], -999],
      ["i16", new Int16Array(2), ["f32", NaN], undefined],
      ["char", new Uint8Array(2), ["text", " "], undefined],
      ["string", ["a", ""], ["string", ""], undefined],
    ]
  ) {
    const written = variable("a", type, ["sea/x"], data, { attributes: { _FillValue: fill } });
    await save(dir.path("a.zarr"), only(written), { overwrite: true });
    const { attributes } = JSON.parse(Deno.readTextFileSync(dir.path("a.zarr/a/zarr.json")));
    assert.equal(attributes._FillValue, given);
    const { dataset: { variables: [back] } } = await load(dir.path("a.zarr"));
    assert.deepEqual(back.attributes, written.attributes);
  }
});

Deno.test("the store that version 1 of the codec wrote still reads the same", async () => {
  const { dataset, values } = await load(join(import.meta.dirname, "codec_v1.zarr"));
  assert.deepEqual(dataset.dimensions, [{ name: "x", length: 7, unlimited: true }]);
  assert.deepEqual(dataset.variables[0].attributes, attributesOf({ _FillValue: ["f32", -999] }));
  assert.deepEqual(values, {
    floats: bytesOf(Float32Array.of(0.625, -999, 2.5, -999, 50.125, NaN, 3.375)),
    integers: bytesOf(Int16Array.of(-5, 1, 0, 5, -32768, 10, 14)),
  });
});

Deno.test("a damaged chunk names its variable, and boxes elsewhere still read", async () => {
  using dir = scratch();
  await save(dir.path("a.zarr"), DATASET);
  const { read, dataset: { variables: [time, sst] } } = await load(dir.path("a.zarr"));
  for (const [variable, key] of [[time, "time/c/0"], [sst, "sst/c/0/0"]]) {
    const bytes = Deno.readFileSync(dir.path(`a.zarr/${key}`));
    const boxAt = (at) => ({
      start: variable.shape.map(() => at),
      shape: variable.shape.map(() => 1),
    });
    for (const damaged of [bytes.with(-6, ~bytes.at(-6)), bytes.slice(0, -1), new Uint8Array()]) {
      dir.write(`a.zarr/${key}`, damaged);
      await assert.rejects(read(variable, boxAt(0)), {
        code: "DAMAGED_FILE",
        message: new RegExp(`chunk \\[0.*\\] of variable "${variable.name}" is damaged`),
      });
      await read(variable, boxAt(4));
    }
  }
});

Deno.test("a store is replaced only when asked, and any other folder or file never", async () => {
  using dir = scratch();
  await save(dir.path("a.zarr"), DATASET);
  await assert.rejects(save(dir.path("a.zarr"), SMALL), /already exists/);
  Deno.symlinkSync("a.zarr", dir.path("link"));
  await save(dir.path("link/"), SMALL, { overwrite: true });
  assert.deepEqual(Object.keys((await load(dir.path("a.zarr"))).values), ["a"]);

  Deno.mkdirSync(dir.path("photos"));
  for (const path of [dir.path("photos"), dir.write("notes", "mine")]) {
    await assert.rejects(save(path, SMALL, { overwrite: true }), /is not a Zarr store/);
  }
  await assert.rejects(save(dir.path("no/b.zarr"), SMALL), /its folder does not exist/);
  assert.deepEqual(dir.list(), ["a.zarr", "link", "notes", "photos"]);
});

Deno.test("a write that fails or is stopped leaves the old store, and nothing else", async () => {
  using dir = scratch();
  const path = dir.path("a.zarr");
  await save(path, SMALL);
  const broken = only(SMALL.variables[0], variable("b", "u8", ["x"], null));
  await assert.rejects(save(path, broken, { overwrite: true }), TypeError);
  await assert.rejects(
    save(path, DATASET, { overwrite: true, signal: AbortSignal.abort() }),
    { name: "AbortError" },
  );
  assert.deepEqual(dir.list(), ["a.zarr"]);
  assert.deepEqual((await load(path)).values, { a: SMALL.variables[0].data });
});

Deno.test("a name that is no folder inside the store is refused", async () => {
  using dir = scratch();
  for (const name of ["..", "../b", "/b", ".", "", "a\\b", "zarr.json"]) {
    await assert.rejects(
      save(dir.path("a.zarr"), only({ ...SMALL.variables[0], name })),
      /Zarr cannot hold the name/,
    );
  }
  assert.deepEqual(dir.list(), []);
});
