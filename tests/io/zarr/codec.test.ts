// The codec: what it promises of one chunk, and zarrita's use of it.

import assert from "node:assert/strict";
import fc from "fast-check";
import * as zarr from "npm:zarrita@0.7.7";
import { compress, hasErrorCode } from "../../../mod.ts";
import { decodeChunk, encodeChunk } from "../../../src/io/zarr/codec/chunk.ts";
import { registerCodec } from "../../../src/io/zarr/codec/mod.ts";
import { settingsOf } from "../../../src/io/zarr/codec/settings.ts";
import { bytesOf, waves } from "./support.ts";

const CPU = { device: "cpu" };
const MODES = ["fast", "small", "smooth", "best"];
const DATA_TYPES = new Map([
  [Float16Array, "float16"],
  [Float32Array, "float32"],
  [Float64Array, "float64"],
  [Int8Array, "int8"],
  [Int16Array, "int16"],
  [Uint16Array, "uint16"],
  [Int32Array, "int32"],
  [Uint32Array, "uint32"],
]);

async function trip(data, configuration, spec = {}) {
  const dataType = DATA_TYPES.get(data.constructor);
  const settings = settingsOf(configuration, { dataType, shape: [data.length], ...spec });
  const stored = await encodeChunk(bytesOf(data), settings, CPU);
  const { buffer, byteOffset } = await decodeChunk(stored, settings, CPU);
  return { stored, settings, back: new data.constructor(buffer, byteOffset, data.length) };
}

function assertKept(data, back, { abs, pointwise_rel, fills = [], ...range }) {
  const { valid_min: least = -Infinity, valid_max: greatest = Infinity } = range;
  const isValid = (x) => Number.isFinite(x) && !fills.includes(x) && x >= least && x <= greatest;
  data.forEach((x, i) => {
    const holds = isValid(x)
      ? isValid(back[i]) && Math.abs(x - back[i]) <= (abs ?? pointwise_rel * Math.abs(x))
      : Object.is(x, back[i]);
    assert(holds, `value ${i}, ${x}, came back as ${back[i]}`);
  });
}

/** Values near two fills and two limits, with a configuration that declares some of them. */
const chunks = (modes) =>
  fc.record({
    Type: fc.constantFrom(...DATA_TYPES.keys()),
    values: fc.array(
      fc.oneof(
        { weight: 6, arbitrary: fc.integer({ min: -400, max: 1200 }).map((n) => n / 10) },
        fc.constantFrom(0, -0, 21, 100, -999, 2 ** 31 - 1, 1e20, NaN, Infinity, -Infinity),
      ),
      { minLength: 1, maxLength: 300, size: "max" },
    ),
    settings: fc.record({
      mode: fc.constantFrom(...modes),
      fills: fc.shuffledSubarray([0, 21, 100]),
      valid_min: fc.constantFrom(1, 11),
      valid_max: fc.constantFrom(97, 101),
    }, { requiredKeys: ["mode", "fills"] }),
    bound: fc.constantFrom(0, 0.01, 0.75, 1, 3, 10.5, 200),
    isPointwise: fc.boolean(),
  }).map(({ Type, values, settings, bound, isPointwise }) => {
    const isRelative = isPointwise && Type.name.startsWith("Float");
    const limit = isRelative ? { pointwise_rel: bound / 300 } : { abs: bound };
    return [Type.from(values), { ...settings, ...limit }];
  });

Deno.test("valid values stay valid and within the bound, and all others stay exact", async () => {
  await fc.assert(
    fc.asyncProperty(chunks(MODES), async ([data, configuration]) => {
      assertKept(data, (await trip(data, configuration)).back, configuration);
    }),
    { seed: 1, numRuns: 250 },
  );
});

Deno.test("old values stay within the bound however often their neighbours change", async () => {
  const writes = fc.array(fc.tuple(fc.nat(), fc.integer({ min: -120, max: 127 })), {
    maxLength: 5,
  });
  await fc.assert(
    fc.asyncProperty(chunks(["fast", "small"]), writes, async ([data, configuration], writes) => {
      const truth = data.slice();
      let { back } = await trip(data, configuration);
      for (const [place, value] of writes) {
        for (const array of [truth, back]) array.fill(value, place % data.length, data.length / 2);
        ({ back } = await trip(back, configuration));
        assertKept(truth, back, configuration);
      }
    }),
    { seed: 2, numRuns: 80 },
  );
});

Deno.test("signed integers that hold unsigned ones are bounded as those", async () => {
  const data = Uint16Array.from({ length: 500 }, (_, i) => i % 50 ? 32_500 + i : 65_535);
  const configuration = { abs: 4, fills: [65_535], unsigned: true };
  const { back } = await trip(data, configuration, { dataType: "int16" });
  assertKept(data, back, configuration);
  assert.notDeepEqual(back, data);
});

Deno.test("a fill that the configuration does not declare stays exact", async () => {
  const field = waves(1, 500);
  const masked = (Type, fill, scale) => Type.from(field, (x, i) => i % 7 ? x * scale : fill);
  for (
    const [data, abs, fillValue] of [
      [masked(Float32Array, -999.9, 1), 0.3],
      [masked(Int16Array, -32_768, 32_767 / Math.max(...field.map(Math.abs))), 50],
      [masked(Float32Array, 1.25, 1), 0.3, 1.25],
    ]
  ) {
    assertKept(data, (await trip(data, { abs }, { fillValue })).back, { abs, fills: [data[0]] });
  }
});

Deno.test("in a mode that refuses old values, none comes back as an unwritten 0", async () => {
  const data = Int16Array.from(waves(30, 30), (x) => 3 * x);
  const { back } = await trip(data, { abs: 4, mode: "smooth" }, { shape: [30, 30], fillValue: 0 });
  assertKept(data, back, { abs: 4, fills: [0] });
});

Deno.test("a masked, padded chunk takes little more than its header beyond its own stream", async () => {
  const [rows, columns, fill] = [120, 150, -9999];
  const data = waves(rows, columns).map((x) => x > 8 ? fill : x);
  const padded = new Float32Array(200 * 200).fill(NaN);
  for (let y = 0; y < rows; y++) padded.set(data.subarray(y * columns, (y + 1) * columns), y * 200);
  for (const mode of MODES) {
    const configuration = { abs: 1e-3, mode, fills: [fill] };
    const { stored, back } = await trip(padded, configuration, { shape: [200, 200] });
    assertKept(padded, back, configuration);
    const field = { data, shape: [rows, columns], fillValue: fill };
    const own = await compress(field, { abs: 1e-3, mode, ...CPU });
    assert(stored.length < own.length + 100, `${mode}: ${stored.length} against ${own.length}`);
  }
});

Deno.test("a chunk with any byte changed, cut short, or of another shape is an error", async () => {
  const data = Float32Array.of(1, 2, -999, 3, -999, 500, 4, 5);
  const { stored, settings } = await trip(data, { abs: 0.1, fills: [-999], valid_max: 10 });
  const isRefusal = (error) => ["DAMAGED_FILE", "UNSUPPORTED_FILE"].includes(error.code);
  for (let i = 0; i < stored.length; i++) {
    await assert.rejects(decodeChunk(stored.with(i, stored[i] ^ 4), settings, CPU), isRefusal);
    await assert.rejects(decodeChunk(stored.subarray(0, i), settings, CPU), isRefusal);
  }
  await assert.rejects(
    decodeChunk(stored, { ...settings, shape: [9] }, CPU),
    (error) => hasErrorCode(error, "DAMAGED_FILE"),
  );
});

Deno.test("a configuration that cannot be kept is refused with its cause", () => {
  for (
    const [configuration, dataType, cause] of [
      [{}, "float32", /exactly one of abs and pointwise_rel/],
      [{ rel: 0.1 }, "float32", /give abs = rel/],
      [{ abs: -1 }, "float32", /abs must be a finite number, 0 or more, not -1/],
      [{ abs: 1, mode: "tiny" }, "float32", /mode must be one of fast, small/],
      [{ abs: 1, fill: 2 }, "float32", /no setting "fill"/],
      [{ abs: 1 }, "int64", /but not int64/],
      [{ pointwise_rel: 0.1 }, "int16", /int16 takes abs/],
    ]
  ) assert.throws(() => settingsOf(configuration, { dataType, shape: [1] }), cause);
});

async function zarritaArray(mode, before = []) {
  registerCodec(zarr.registry);
  const codecs = [...before, { name: "fewbits", configuration: { abs: 0.05, mode } }];
  const options = { dtype: "float32", shape: [20, 30], chunkShape: [20, 15], codecs };
  const array = await zarr.create(zarr.root(), options);
  const data = waves(20, 30);
  await zarr.set(array, null, { data, shape: [20, 30], stride: [30, 1] });
  return { array, data };
}

Deno.test("zarrita writes part of a chunk, and reads the array back", async () => {
  const { array, data } = await zarritaArray("small");
  await zarr.set(array, [0, null], 7.77);
  assertKept(data.fill(7.77, 0, 30), (await zarr.get(array)).data, { abs: 0.05 });
});

Deno.test("zarrita reads what it transposed", async () => {
  const transpose = { name: "transpose", configuration: { order: [1, 0] } };
  const { array, data } = await zarritaArray("small", [transpose]);
  assertKept(data.subarray(30, 60), (await zarr.get(array, [1, null])).data, { abs: 0.05 });
});

Deno.test("a mode that would move old values refuses zarrita's partial write", async () => {
  const { array, data } = await zarritaArray("smooth");
  await assert.rejects(
    zarr.set(array, [0, null], 1),
    ({ cause }) => /in the mode "smooth".* with the mode "small"/.test(cause.message),
  );
  assertKept(data, (await zarr.get(array)).data, { abs: 0.05 });
});
