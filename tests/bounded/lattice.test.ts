// Lossless compression on lattices, and bounds near the data's own step.

import assert from "node:assert/strict";
import { compress, decompress, inspect, upload } from "../../mod.ts";
import { bytesOf } from "../../src/base/arrays.ts";
import { checksum, openStream } from "../../src/bounded/stream.ts";
import { testOnGpu } from "../support/backends.ts";
import { gaussian, randomBytes } from "../support/inputs.ts";
import { assertKeepsBound, assertSameBytes, hills, rawBits, withLand } from "./support.ts";

const { fround, round } = Math;
const cpu = { device: "cpu" };
const best = { mode: "best", ...cpu };
const SHAPE = [12, 40, 50];
/** Whole numbers that span most of 16 bits. */
const PACKED = hills(SHAPE, { Type: Float64Array, noise: 1e-4 }).data.map((x) => round(3e4 * x));

function fieldOf(Type, valueOf, integers = PACKED) {
  return { data: Type.from(integers, valueOf), shape: SHAPE };
}

function latticeOf(bytes) {
  return openStream("inspect", bytes).header.lattice;
}

async function lossless(field, options) {
  const bytes = await compress(field, { abs: 0, ...best, ...options });
  assertSameBytes((await decompress(bytes, cpu)).data, field.data, "the values");
  return bytes;
}

/** Ways to make values of whole numbers, and by how much each may cost more than they do. */
const UNPACKINGS = {
  "whole numbers": [Float32Array, (k) => k + 0, 1.02],
  "multiples of 3600 beyond 2³²": [Float64Array, (k) => 1e12 + 3600 * k, 1.02],
  "two decimals": [Float32Array, (k) => (k + 0) / 100, 1.02],
  "nine decimals in f64": [Float64Array, (k) => (k + 7e9) / 1e9, 1.02],
  "f32 decimals in f64": [Float64Array, (k) => fround((k + 0) / 10), 1.02],
  "multiples of 0.1 in f64": [Float64Array, (k) => (k + 0) * 0.1, 1.02],
  "unpacked in f32": [Float32Array, (k) => fround(k * fround(7.3217e-4)) + fround(3.217), 1.02],
  "unpacked in f64": [Float64Array, (k) => k * 0.0012345678901 + 271.8281828459, 1.02],
  "unpacked in f64, kept as f32": [Float32Array, (k) => k * 0.0012345678901 + 271.8281828, 1.04],
  "a least value for each map, as in GRIB": [
    Float32Array,
    (k, i) => fround(270 + Math.floor(i / 2000) / 7) + k / 4096,
    1.1,
  ],
};

for (const [name, [Type, valueOf, allowed]] of Object.entries(UNPACKINGS)) {
  Deno.test(`lossless costs what the integers do: ${name}`, async () => {
    const integers = await compress(fieldOf(Float32Array, (k) => k), { abs: 0.5, ...cpu });
    const bytes = await lossless(fieldOf(Type, valueOf));
    assert(bytes.length <= allowed * integers.length, `${bytes.length} for ${integers.length}`);
    assert.equal(inspect(bytes).version, 2);
  });
}

Deno.test("packed noise stays below its packed size, at any bound finer than its step", async () => {
  const integers = gaussian(PACKED.length).map((x) => round(7000 * x));
  for (const name of ["unpacked in f32", "unpacked in f64"]) {
    const field = fieldOf(...UNPACKINGS[name].slice(0, 2), integers);
    for (const abs of [0, 1e-9, 3e-4]) {
      assert((await compress(field, { abs, ...best })).length < 2 * integers.length, name);
    }
  }
});

Deno.test("a few values of any spacing are listed", async () => {
  const levels = PACKED.map((k) => round(k / 1000));
  const integers = await compress(fieldOf(Float32Array, (k) => k, levels), { abs: 0.5, ...cpu });
  const bytes = await lossless(fieldOf(Float32Array, (k) => 1.3 ** k, levels));
  assert.equal(latticeOf(bytes).kind, "listed");
  assert(bytes.length < 1.05 * integers.length + 4 * 61);
});

Deno.test("floats that cross zero are predicted as numbers, and unused bits are free", async () => {
  const field = hills(SHAPE, { noise: 1e-4 });
  const bytes = await lossless(field);
  assert(bytes.length < 0.95 * (await compress(field, { abs: 0, ...cpu })).length);
  const widened = await lossless({ ...field, data: new Float64Array(field.data) });
  assert(widened.length < 1.01 * bytes.length);
});

/** A field on each kind of lattice. */
function onEachLattice(Type) {
  return [
    fieldOf(Type, (k) => k / 100),
    fieldOf(Type, UNPACKINGS["a least value for each map, as in GRIB"][1]),
    fieldOf(Type, (k) => 1.3 ** round(k / 1000)),
    hills(SHAPE, { Type }),
    { data: hills(SHAPE, { Type }).data.map((x) => x * 2 ** round(100 * x)), shape: SHAPE },
  ];
}

/** `field` with land, and a few values of random bits, of zero and of the type's extremes. */
function spoilt(field) {
  const { data, data: { constructor: Type, BYTES_PER_ELEMENT: size } } = field;
  data.fill(NaN, 3000, 3500).fill(-999, 5000, 5400);
  data.set([0, -0, Infinity, -Infinity, 1e-44, -1e-44, 5e-324, 3.4e38, -1.7e308], 77);
  bytesOf(data).set(bytesOf(rawBits(Type, 60, 5)), 9000 * size);
  return field;
}

Deno.test("values off the lattice come back bit for bit, whole and by region", async () => {
  for (const Type of [Float32Array, Float64Array]) {
    const kinds = [];
    for (const field of onEachLattice(Type).map(spoilt)) {
      const bytes = await lossless(field, { fillValue: -999 });
      const { data } = await decompress(bytes, { region: [[4, 6]], ...cpu });
      assertSameBytes(data, field.data.subarray(8000, 12000));
      kinds.push(latticeOf(bytes).drifts ? "drifting" : latticeOf(bytes).kind);
    }
    assert.deepEqual(kinds, ["even", "drifting", "listed", "floating", "floating"]);
  }
});

Deno.test("a fill that nobody declared costs no more than one that was", async () => {
  for (const field of [hills(SHAPE), fieldOf(Float32Array, (k) => k / 3e4)]) {
    const masked = withLand(field, -9999);
    const declared = await lossless(masked, { fillValue: -9999 });
    const { length } = await lossless(masked);
    assert(length <= 1.01 * declared.length, `${length} for ${declared.length}`);
  }
});

Deno.test("a bound finer than the data's own step never costs more than none", async () => {
  const [decimals, grib] = onEachLattice(Float32Array);
  const floats = fieldOf(Float32Array, (k, i) => 300 + k / 7e3 + i / 3e5);
  const few = { data: decimals.data.slice(0, 50), shape: [50] };
  for (
    const [field, step] of [[decimals, 0.01], [grib, 2 ** -12], [floats, 2 ** -15], [few, 0.01]]
  ) {
    const { length } = await lossless(field);
    const bounds = [{ abs: 0.9 * step }, { abs: step / 100 }, { rel: 1e-9 }, {
      pointwiseRel: 1e-9,
    }];
    for (const bound of bounds) {
      const bytes = await compress(field, { ...bound, ...best });
      assert(bytes.length <= length, `${bytes.length} > ${length} at ${JSON.stringify(bound)}`);
      const { data } = await decompress(bytes, cpu);
      assertKeepsBound(field.data, data, bound.rel ? { abs: inspect(bytes).abs } : bound);
    }
  }
});

Deno.test("nor does it where the sample is too poor to show the step", async () => {
  const dry = (wet) => fieldOf(Float32Array, (k, i) => wet(i) ? Math.abs(k) * fround(0.0137) : 0);
  const fields = {
    "showers that the sample misses": dry((i) => i % 9001 === 77),
    "a few that it hits": dry((i) => i % 401 === 77),
    "one value": { data: Float32Array.of(0.0137), shape: [1] },
  };
  for (const [name, field] of Object.entries(fields)) {
    for (const mode of ["smooth", "best"]) {
      const { length } = await lossless(field, { mode });
      for (const abs of [1e-6, 0.004]) {
        const bytes = await compress(field, { abs, mode, ...cpu });
        assert(bytes.length <= length, `${name}, ${mode}, ${abs}: ${bytes.length} > ${length}`);
      }
    }
  }
});

Deno.test("a pointwise bound that is finer than the step near zero costs no more than none", async () => {
  const field = fieldOf(Float64Array, (x) => round(7000 * x) * 0.00183, gaussian(PACKED.length));
  const bytes = await compress(field, { pointwiseRel: 2.5e-4, ...best });
  assert(bytes.length <= (await lossless(field)).length);
});

Deno.test("under a bound of a few steps a cell holds whole steps, within bound and range", async () => {
  const noise = gaussian(PACKED.length);
  const rain = fieldOf(Float32Array, (k, i) => Math.max(round(k / 300 + 9 * noise[i]), 0));
  rain.data.set([0.4, 7.77, NaN, 30], 500);
  const greatest = Math.max(...rain.data.filter(Number.isFinite));
  for (const abs of [0.5, 1, 1.6]) {
    const options = { abs, fillValue: 30 };
    const bytes = await compress(rain, { ...options, ...best });
    assert.equal(latticeOf(bytes).scale, Math.floor(2 * abs) + 1);
    const { data } = await decompress(bytes, cpu);
    assertKeepsBound(rain.data, data, options);
    assert(data.every((x, i) => !(x < 0 || x > greatest) && (rain.data[i] !== 0 || x === 0)));
  }
});

Deno.test("damage to a lattice's stream is an error, and nonsense under sound checksums ends", async () => {
  const isDamage = ({ code }) => code === "DAMAGED_FILE";
  for (const [seed, { data }] of onEachLattice(Float64Array).entries()) {
    const sound = await lossless({ data: data.slice(0, 10000), shape: [5, 40, 50] });
    const { offsets } = openStream("inspect", sound);
    const draws = new Uint32Array(randomBytes(4 * 40, seed).buffer);
    for (const [turn, draw] of draws.entries()) {
      const words = new Uint32Array(sound.slice().buffer);
      const [from, to] = turn % 2 ? [offsets[0], words.length] : [6, 20];
      words[from + (draw >>> 5) % (to - from)] ^= 1 << draw % 32;
      await assert.rejects(decompress(words.buffer, cpu), isDamage);
      for (const packet of [0, 1]) {
        const own = words.subarray(offsets[packet], offsets[packet + 1]);
        words[offsets[0] - 2 + packet] = checksum(own);
      }
      words[1] = checksum(words.subarray(2, offsets[0]));
      await decompress(words.buffer, cpu).catch((error) => assert(isDamage(error), error));
    }
  }
});

testOnGpu(
  "a lattice gives the CPU's bytes and values, from a resident field too",
  async (device) => {
    const field = spoilt(onEachLattice(Float32Array)[0]);
    const bytes = await lossless(field);
    using resident = await upload(field, { device });
    assertSameBytes(await compress(resident, { abs: 0, mode: "best" }), bytes);
    assertSameBytes((await decompress(bytes, { device })).data, field.data);
  },
);

Deno.test("a field of several chunks has its remainders chunk by chunk", async () => {
  const field = hills([300_001]);
  const bytes = await lossless(field);
  assert(inspect(bytes).chunks > 1);
  const { data } = await decompress(bytes, { region: [[299_000, 300_001]], ...cpu });
  assertSameBytes(data, field.data.subarray(299_000));
});
