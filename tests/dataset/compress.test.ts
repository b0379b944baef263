import assert from "node:assert/strict";
import {
  compareDatasets,
  compressDataset,
  compressFolder,
  decompressDataset,
  inspectDataset,
  readVariable,
} from "../../src/dataset/mod.ts";
import { fixture, scratch } from "../io/support.ts";
import { warningsOf } from "../support/warnings.ts";
import { assertUsesBound, CPU, makeDataset, storedValues, wave } from "./support.ts";

const FILL = Math.fround(1e20);

function ocean(dir) {
  return makeDataset(dir.path("in.nc"), { time: 4, x: 300, ends: 2 }, {
    time: ["f64", "time", [0.1, 1.1, 2.1, 3.1], { bounds: "time_bounds" }],
    time_bounds: ["f64", "time ends", wave(8)],
    lat: ["f32", "x", wave(300)],
    seen: ["f64", "x", wave(300), { units: "days since 2000-01-01" }],
    count: ["i16", "x", wave(300, (x) => 1000 * x)],
    label: ["string", "time", ["", "é", "two words", "日本"]],
    // Its last record sets its range.
    sst: ["f32", "time x", wave(1200, (x, i) => i % 11 ? x * (i < 900 ? 1 : 50) : FILL), {
      _FillValue: ["f32", FILL],
      coordinates: "lat",
    }],
    wind: ["f64", "time x", wave(1200, (x) => 30 * x)],
  }, { history: "made" });
}

/** All that a dataset says, but for how it is stored and what compressing adds. */
async function described(path) {
  const { groups, dimensions, variables } = await inspectDataset(path);
  const kept = ({ name, type, dimensions, attributes }) => {
    const pairs = [...attributes].filter(([key]) => !/^(history|fewbits_)/.test(key));
    return { name, type, dimensions, attributes: new Map(pairs) };
  };
  return { dimensions, groups: groups.map(kept), variables: variables.map(kept) };
}

for (const kind of ["nc", "zarr"]) {
  const test = (name, body) =>
    Deno.test(`.${kind}: ${name}`, async () => {
      using dir = scratch();
      await body(dir, dir.path(`out.${kind}`));
    });

  test("data keeps its bounds, and all else stays exact", async (dir, output) => {
    const input = await ocean(dir);
    const options = { rel: 1e-2, bounds: { wind: { abs: 0.5 } }, chunks: { time: 3 }, ...CPU };
    const report = await compressDataset(input, output, options);
    const { sst, wind, ...exact } = await storedValues(input);
    const { sst: newSst, wind: newWind, ...newExact } = await storedValues(output);
    assert.deepEqual(newExact, exact);
    assert.deepEqual(newSst.map((x) => x === FILL), sst.map((x) => x === FILL));
    const valid = sst.filter((x) => x !== FILL);
    const abs = 1e-2 * (Math.max(...valid) - Math.min(...valid));
    assertUsesBound(sst.slice(0, 900), newSst.slice(0, 900), abs);
    assertUsesBound(wind, newWind, 0.5);

    assert.deepEqual(await described(output), await described(input));
    const { groups, variables } = await inspectDataset(output);
    assert.match(groups[0].attributes.get("history").values[0], /^made\n\S+ fewbits .*rel=0.01.*$/);
    assert.deepEqual(variables.slice(-3).map(({ bound }) => bound), [{}, { abs }, { abs: 0.5 }]);
    assert.deepEqual(variables.at(-1).chunkShape, [3, 300]);
    assert.equal(variables.at(-1).storedBytes, report.variables.at(-1).storedBytes);
    const compared = await compareDatasets(input, output);
    assert.deepEqual(
      compared.map(({ comparison }) => comparison?.maxAbs ?? 0),
      report.variables.map(({ worstError }) => worstError),
    );
  });

  test("no value crosses a valid range's limit or lands on a fill", async (dir, output) => {
    const input = await makeDataset(dir.path("in.nc"), { x: 2000 }, {
      v: ["f32", "x", wave(2000, (x, i) => i % 97 ? 3 * x : i % 2 ? 1e9 : 1), {
        valid_range: ["f32", -1.375, 2.125],
        missing_value: ["f32", 1, -1],
      }],
    });
    await compressDataset(input, output, { rel: 0.05, ...CPU });
    const [{ v }, { v: after }] = [await storedValues(input), await storedValues(output)];
    const missing = (x) => x < -1.375 || x > 2.125 || Math.abs(x) === 1 ? x : "valid";
    assert.deepEqual(after.map(missing), v.map(missing));
    assertUsesBound(v, after, 0.05 * 3.5);
  });

  test("a valid range of another type than its variable's holds too", async (dir, output) => {
    const input = await makeDataset(dir.path("in.nc"), { x: 2000 }, {
      doubles: ["f32", "x", wave(2000, (x, i) => i % 97 ? 3 * x : 9999), {
        valid_range: ["f64", -1.1, 2.2],
      }],
      shorts: ["i8", "x", wave(2000, (x) => 128 + 127 * x), {
        _Unsigned: "true",
        scale_factor: ["f32", 0.5],
        valid_range: ["i16", 20, 200],
      }],
      physical: ["i16", "x", wave(2000, (x) => 30000 * x), {
        scale_factor: ["f64", -0.01],
        valid_min: ["f32", -100.125],
      }],
    });
    await compressDataset(input, output, { rel: 0.05, ...CPU });
    const [before, after] = [await storedValues(input), await storedValues(output)];
    for (
      const [name, least, greatest, view] of [
        ["doubles", -1.1, 2.2, (x) => x],
        ["shorts", 20, 200, (x) => x & 255],
        ["physical", -30000, 10012, (x) => x],
      ]
    ) {
      const [xs, ys] = [before[name].map(view), after[name].map(view)];
      const missing = (x) => x < least || x > greatest ? x : "valid";
      assert.deepEqual(ys.map(missing), xs.map(missing), name);
      assertUsesBound(xs, ys, 0.05 * (greatest - least));
    }
  });

  test(
    "what is named like a coordinate or a mask is exact, unless it has a bound",
    async (dir, output) => {
      const names = ["Latitude", "time", "x_bnds", "LANDMASK", "mask_rho", "masked", "no_mask"];
      const variables = Object.fromEntries(names.map((name) => [name, ["f32", "x", wave(99)]]));
      const input = await makeDataset(dir.path("in.nc"), { x: 99 }, variables);
      const bounds = { no_mask: { abs: 0.1 } };
      const report = await compressDataset(input, output, { abs: 0.1, bounds, ...CPU });
      const rounded = report.variables.filter(({ worstError }) => worstError > 0);
      assert.deepEqual(rounded.map(({ name }) => name), ["masked", "no_mask"]);
    },
  );

  test("a Zarr array's own fill stays, and is no part of the range", async (dir, output) => {
    const data = Float32Array.from(wave(200, (x, i) => i < 100 ? x : -9999));
    Deno.mkdirSync(dir.path("v.zarr/c"), { recursive: true });
    dir.write("v.zarr/c/0", new Uint8Array(data.slice(0, 100).buffer));
    dir.write(
      "v.zarr/zarr.json",
      JSON.stringify({
        zarr_format: 3,
        node_type: "array",
        shape: [200],
        data_type: "float32",
        chunk_grid: { name: "regular", configuration: { chunk_shape: [100] } },
        chunk_key_encoding: { name: "default" },
        fill_value: -9999,
        codecs: [{ name: "bytes", configuration: { endian: "little" } }],
      }),
    );
    const valid = data.subarray(0, 100);
    await compressDataset(dir.path("v.zarr"), output, { rel: 0.01, pack: true, ...CPU });
    const { v } = await storedValues(output);
    assert.deepEqual(v.slice(100), [...data.subarray(100)]);
    assertUsesBound([...data], v, 0.01 * (Math.max(...valid) - Math.min(...valid)));
  });

  test("a packed variable's bound is in physical units", async (dir, output) => {
    const packing = { scale_factor: ["f32", -0.01], add_offset: ["f32", 280] };
    const input = await makeDataset(dir.path("in.nc"), { x: 2000 }, {
      signed: ["i16", "x", wave(2000, (x) => 32767 * x), packing],
      unsigned: ["i16", "x", wave(2000, (x) => 32768 + 9000 * x), {
        ...packing,
        _Unsigned: "true",
      }],
    });
    await compressDataset(input, output, { abs: 0.25, ...CPU });
    for (const name of ["signed", "unsigned"]) {
      const [before, after] = [await readVariable(input, name), await readVariable(output, name)];
      assertUsesBound([...before.data], after.data, 0.25);
    }
  });

  test("under a bound of zero, files of every kind come back as they were", async (dir, output) => {
    for (const name of ["classic.nc", "netcdf4.nc", "lone_cdf5.nc", "awkward/netcdf4_only.nc"]) {
      const options = { overwrite: true, skipUnreadable: true };
      await warningsOf(() =>
        compressDataset(fixture(name), output, { abs: 0, ...options, ...CPU })
      );
      await decompressDataset(output, dir.path("back.nc"), options);
      assert.deepEqual(await described(dir.path("back.nc")), await described(fixture(name)));
      assert.deepEqual(await storedValues(dir.path("back.nc")), await storedValues(fixture(name)));
    }
  });

  test("a part has its coordinates, and the values of its region", async (dir, output) => {
    await compressDataset(await ocean(dir), output, { abs: 0, chunks: { time: 1, x: 7 }, ...CPU });
    const region = { time: [2], x: [5, 8] };
    await decompressDataset(output, dir.path("part.nc"), { variables: ["/sst"], region });
    const [whole, part] = [await storedValues(output), await storedValues(dir.path("part.nc"))];
    assert.deepEqual(part, {
      time: whole.time.slice(2),
      time_bounds: whole.time_bounds.slice(4),
      lat: whole.lat.slice(5, 8),
      sst: [...whole.sst.slice(605, 608), ...whole.sst.slice(905, 908)],
    });
  });

  test("a call that is stopped or refused leaves things as they were", async (dir, output) => {
    const input = await ocean(dir);
    const stop = new AbortController();
    const onProgress = ({ done }) => done > 500 && stop.abort();
    for (
      const [options, error] of [
        [{ signal: stop.signal, onProgress }, { name: "AbortError" }],
        [{ bounds: { sts: { abs: 1 } } }, /no variable "sts". Its variables are "time", .*"wind"$/],
        [{ chunks: { t: 1 } }, /no dimension "t"/],
        [{ chunks: { x: 0.5 } }, /whole number/],
        [{ region: { x: [3, 301] } }, /start < end ≤ 300, not \[3,301\]/],
        [{ mode: "tiny" }, /no mode "tiny"/],
      ]
    ) await assert.rejects(compressDataset(input, output, { abs: 1, ...options, ...CPU }), error);
    assert.deepEqual(dir.list(), ["in.nc"]);
    await compressDataset(input, output, { abs: 1, ...CPU });
    await assert.rejects(compressDataset(input, output, { abs: 1 }), /already exists/);
    await assert.rejects(decompressDataset(output, output, { overwrite: true }), /same file/);
  });
}

Deno.test("pack stores floats as the narrowest integers, unless that would lose a value", async () => {
  using dir = scratch();
  const input = await makeDataset(dir.path("in.nc"), { x: 900 }, {
    narrow: ["f32", "x", wave(900, (x, i) => i % 9 ? 280 + x : NaN)],
    wide: ["f64", "x", wave(900, (x) => 100 * x)],
    vast: ["f32", "x", wave(900, (x) => 1000 * x)],
    infinite: ["f32", "x", wave(900).with(3, Infinity)],
    limited: ["f32", "x", wave(900), { valid_min: ["f32", 0] }],
  });
  await compressDataset(input, dir.path("out.nc"), { abs: 0.01, pack: true });
  const { variables } = await inspectDataset(dir.path("out.nc"));
  assert.deepEqual(variables.map(({ type }) => type), ["i8", "i16", "f32", "f32", "f32"]);
  for (const { name } of variables) {
    const [before, after] = [
      await readVariable(input, name),
      await readVariable(dir.path("out.nc"), name),
    ];
    assertUsesBound([...before.data], after.data, 0.01);
  }
});

Deno.test("attributes whose names NetCDF-4 reserves are kept under others", async () => {
  using dir = scratch();
  const attributes = { NAME: "mine", NAME_: "taken", DIMENSION_LIST: "x" };
  const variables = { x: ["f32", "x", [1, 2], attributes] };
  const warnings = await warningsOf(() => makeDataset(dir.path("out.nc"), { x: 2 }, variables));
  assert.match(warnings.join(), /"x:NAME" as "NAME__".*"x:DIMENSION_LIST" as "DIMENSION_LIST_"/);
  const { variables: [x] } = await inspectDataset(dir.path("out.nc"));
  assert.deepEqual(
    Array.from(x.attributes, ([name, { values }]) => `${name}=${values}`).sort(),
    ["DIMENSION_LIST_=x", "NAME_=taken", "NAME__=mine"],
  );
});

Deno.test("a folder's results never replace its inputs", async () => {
  using dir = scratch();
  Deno.mkdirSync(dir.path("raw/raw"), { recursive: true });
  const make = (name, values) => makeDataset(dir.path(name), { x: 2 }, { v: ["i8", "x", values] });
  const [outer] = [await make("raw/a.nc", [1, 2]), await make("raw/raw/a.nc", [3, 4])];
  const options = { abs: 1, overwrite: true, ...CPU };
  const [first, second] = await compressFolder(dir.path("raw"), dir.path(""), options);
  assert.deepEqual(await storedValues(first.output), { v: [1, 2] });
  assert.match(second.error.message, /a\.nc": it lies inside the input/);
  assert.deepEqual(await storedValues(outer), { v: [1, 2] });
});

Deno.test("a second compression records the sum of both bounds", async () => {
  using dir = scratch();
  await compressDataset(await ocean(dir), dir.path("a.nc"), { abs: 0.25 });
  await compressDataset(dir.path("a.nc"), dir.path("b.nc"), { bounds: { wind: { abs: 1 } } });
  const { variables } = await inspectDataset(dir.path("b.nc"));
  assert.deepEqual(variables.slice(-2).map(({ bound }) => bound), [{ abs: 0.25 }, { abs: 1.25 }]);
});

Deno.test("a damaged chunk of a .nc is an error that names its variable", async () => {
  using dir = scratch();
  const values = wave(9000, (x, i) => x * i);
  const path = await makeDataset(dir.path("in.nc"), { x: 9000 }, { v: ["f64", "x", values] });
  const bytes = Deno.readFileSync(path);
  Deno.writeFileSync(path, bytes.with(5000, bytes[5000] ^ 1));
  await assert.rejects(decompressDataset(path, dir.path("out.nc")), {
    code: "DAMAGED_FILE",
    message: /variable "v" is truncated or damaged/,
  });
  assert.deepEqual(dir.list(), ["in.nc"]);
});

Deno.test("a store that has lost files does not pass for a whole one", async () => {
  using dir = scratch();
  const [store, back] = [dir.path("out.zarr"), dir.path("back.nc")];
  await compressDataset(await ocean(dir), store, { abs: 1, chunks: { time: 1 }, ...CPU });
  for (const chunk of [1, 2]) Deno.removeSync(`${store}/sst/c/${chunk}/0`);
  const warnings = await warningsOf(() => readVariable(store, "sst"));
  assert.deepEqual(warnings.map((text) => text.match(/no chunk "(.*?)"/)[1]), ["sst/c/1/0"]);
  Deno.removeSync(`${store}/wind/zarr.json`);
  await assert.rejects(decompressDataset(store, back), /lose "wind", whose zarr.json is missing/);
  Deno.removeSync(`${store}/wind`, { recursive: true });
  assert.deepEqual((await inspectDataset(store)).unreadable, []);
});

Deno.test("what a dataset cannot hold is left out only when asked", async () => {
  using dir = scratch();
  const call = (options) =>
    compressDataset(fixture("groups.h5"), dir.path("out.nc"), { abs: 1, ...options });
  await assert.rejects(call(), /would lose variable "plugin" .*lzf.*"dangling".*skipUnreadable/);
  assert.match(
    (await warningsOf(() => call({ skipUnreadable: true })))[0],
    /leaves out variable "plugin"/,
  );
});
