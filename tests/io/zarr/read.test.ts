// Stores that others wrote. .ci/zarr reads those of the real xarray.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { checkedCrc32c } from "../../../src/io/zarr/crc32c.ts";
import { scratch } from "../support.ts";
import { attributesOf, bytesOf, load } from "./support.ts";

/** Opens a store made of these files. An object is written as JSON. */
async function loadFiles(files) {
  using dir = scratch();
  for (const [key, content] of Object.entries(files)) {
    Deno.mkdirSync(dirname(dir.path(`in.zarr/${key}`)), { recursive: true });
    const isObject = content.constructor === Object;
    dir.write(`in.zarr/${key}`, isObject ? JSON.stringify(content) : content);
  }
  return await load(dir.path("in.zarr"));
}

const GROUP = { zarr_format: 3, node_type: "group" };

function array(shape, more = {}) {
  return {
    zarr_format: 3,
    node_type: "array",
    shape,
    data_type: "uint8",
    chunk_grid: { name: "regular", configuration: { chunk_shape: shape } },
    chunk_key_encoding: { name: "default" },
    fill_value: 0,
    codecs: [{ name: "bytes" }],
    ...more,
  };
}

Deno.test("version 2 reads in Fortran order, big-endian, with its fill where unwritten", async () => {
  const { dataset: { variables: [variable] }, values } = await loadFiles({
    ".zgroup": { zarr_format: 2 },
    "a/.zarray": { shape: [3, 2], chunks: [2, 2], dtype: ">i2", fill_value: -9, order: "F" },
    "a/.zattrs": { _ARRAY_DIMENSIONS: ["y", "x"] },
    "a/0.0": Uint8Array.of(0, 1, 0, 3, 0, 2, 1, 0),
  });
  assert.deepEqual(values.a, bytesOf(Int16Array.of(1, 2, 3, 256, -9, -9)));
  assert.deepEqual(variable.dimensions, ["y", "x"]);
  assert.deepEqual(variable.attributes, attributesOf({ _FillValue: ["i16", -9] }));
});

Deno.test("attributes take the types that Python gave them", async () => {
  const { dataset: { groups: [{ attributes }] } } = await loadFiles({
    ".zgroup": { zarr_format: 2 },
    ".zattrs": `{"i": 9007199254740993, "f": 1.0, "mixed": [1, NaN, -Infinity], "word": "NaN",
      "yes": true, "map": {"a": [1, 2.0]}}`,
  });
  const expected = attributesOf({
    i: ["i64", 9007199254740993n],
    f: ["f64", 1],
    mixed: ["f64", 1, NaN, -Infinity],
    word: ["text", "NaN"],
    yes: ["bool", 1],
  }).set("map", { type: "text", values: ['{"a":[1,2.0]}'], isJson: true });
  assert.deepEqual(attributes, expected);
});

Deno.test("an unwritten chunk has the fill, however that is spelt", async () => {
  const { values } = await loadFiles({
    "zarr.json": GROUP,
    "bits/zarr.json": array([1], { data_type: "float32", fill_value: "0x3fc00000" }),
    "long/zarr.json": JSON.stringify(array([1], { data_type: "int64", fill_value: "N" }))
      .replace('"N"', "-9223372036854775806"),
  });
  assert.deepEqual(values, {
    bits: bytesOf(Float32Array.of(1.5)),
    long: bytesOf(BigInt64Array.of(-9223372036854775806n)),
  });
});

Deno.test("axes share a dimension if they have its name and its length", async () => {
  const { dataset } = await loadFiles({
    "zarr.json": GROUP,
    "a/zarr.json": array([2, 3], { dimension_names: ["y", "x"] }),
    "b/zarr.json": array([4], { dimension_names: ["x"] }),
    "c/zarr.json": array([2, 2]),
    "g/zarr.json": GROUP,
    "g/d/zarr.json": array([2, 5], { dimension_names: ["y", "x"] }),
  });
  assert.deepEqual(
    dataset.variables.map(({ dimensions }) => dimensions),
    [["y", "x"], ["x_0"], ["phony_dim_0", "phony_dim_1"], ["y", "g/x"]],
  );
  assert.deepEqual(dataset.dimensions.map(({ length }) => length), [2, 3, 4, 2, 2, 5]);
});

Deno.test("a lone array is a variable with the store's name", async () => {
  const { values } = await loadFiles({ "zarr.json": array([2]), "c/0": Uint8Array.of(4, 5) });
  assert.deepEqual(values, { in: Uint8Array.of(4, 5) });
});

Deno.test("what cannot be read is listed, and damaged metadata is an error", async () => {
  const { unreadable } = await loadFiles({
    "zarr.json": GROUP,
    "a/zarr.json": array([1], { data_type: "complex64" }),
    "b/zarr.json": array([1], { codecs: [{ name: "numcodecs.zfpy" }] }),
  });
  assert.deepEqual(unreadable, [
    'variable "a" of type complex64',
    'variable "b" with the codec numcodecs.zfpy',
  ]);
  await assert.rejects(loadFiles({ "notes.txt": "" }), /it is no Zarr store/);
  await assert.rejects(loadFiles({ "zarr.json": "{" }), /zarr.json": it is not JSON/);
  await assert.rejects(
    loadFiles({ "zarr.json": GROUP, "a/zarr.json": array([-1]) }),
    /the metadata of variable "a" is damaged/,
  );
});

Deno.test("a chunk of the wrong length, or that fails its CRC-32C, is an error", async () => {
  const digits = new TextEncoder().encode("123456789");
  const checked = Uint8Array.of(...digits, 0x83, 0x92, 0x06, 0xe3);
  assert.deepEqual(checkedCrc32c.decode(checked), digits);
  const codecs = [{ name: "bytes" }, { name: "crc32c" }];
  await assert.rejects(
    loadFiles({ "zarr.json": array([9], { codecs }), "c/0": checked.with(0, 0) }),
    /chunk \[0\] of variable "in" is damaged or unreadable: it fails its CRC-32C/,
  );
  await assert.rejects(
    loadFiles({ "zarr.json": array([10]), "c/0": digits }),
    /its length is 9, not 10/,
  );
});
