// The modes "smooth" and "best": their promises, and what they gain.

import assert from "node:assert/strict";
import { compress, decompress, download, inspect, upload } from "../../mod.ts";
import { rangeOf } from "../../src/bounded/bound.ts";
import { movesOnSecondTrip } from "../../src/bounded/modes.ts";
import { SmoothCoder } from "../../src/bounded/smooth/coder.ts";
import { openStream } from "../../src/bounded/stream.ts";
import { typeOf } from "../../src/tensors/float_types.ts";
import { testOnBoth, testOnGpu } from "../support/backends.ts";
import { uniformStream } from "../support/inputs.ts";
import {
  assertKeepsBound,
  assertSameBytes,
  hardValues,
  hills,
  MODES,
  rawBits,
  scaled,
  SMOOTH_MODES,
  TYPES,
  withLand,
} from "./support.ts";

const CPU = { device: "cpu" };

const coderOf = (bytes) => openStream("test", bytes).header.coder;
const isWavelet = (bytes) => coderOf(bytes) instanceof SmoothCoder;

/** Checks the bound, the size, the range, the zeros, and that a GPU agrees with the CPU. */
async function assertPromises(field, options, device) {
  const bytes = await compress(field, { ...options, device });
  const { data, shape } = await decompress(bytes, { device });
  assert.deepEqual(shape, field.shape);
  assert(bytes.length <= 1.01 * field.data.byteLength + 256, `${bytes.length} bytes`);
  const { abs, fillValue } = inspect(bytes);
  assertKeepsBound(field.data, data, { ...options, abs: options.abs ?? abs });
  const [given, back] = [rangeOf(field.data, fillValue), rangeOf(data, fillValue)];
  assert(back.min >= given.min && back.max <= given.max, JSON.stringify({ given, back, options }));
  if (given.min === 0) assert.equal(field.data.findIndex((x, i) => x === 0 && data[i] !== 0), -1);
  if (device !== "cpu") {
    assertSameBytes(bytes, await compress(field, { ...options, ...CPU }), "the CPU's stream");
    assertSameBytes(data, (await decompress(bytes, CPU)).data, "the CPU's values");
  }
  return bytes;
}

async function assertWavelet(field, bound, device) {
  const bytes = await assertPromises(field, { ...bound, mode: "smooth" }, device);
  assert(isWavelet(bytes), `${field.shape} under ${JSON.stringify(bound)} took another coder`);
  return bytes;
}

testOnBoth("the wavelet coder keeps its promises on fields of any shape", async (device) => {
  const shapes = [[999], [2, 67], [150, 3], [37, 1, 41], [5, 9, 33], [3, 4, 7, 18], [
    2,
    2,
    70,
    2,
    3,
  ]];
  for (const [i, shape] of shapes.entries()) {
    const bound = [{ rel: 0.1 }, { psnr: 40 }, { abs: 3e-5 }][i % 3];
    await assertWavelet(withLand(hills(shape, { noise: 0.03 }), NaN), bound, device);
  }
});

for (const Type of TYPES) {
  testOnBoth(`the wavelet coder keeps every kind of hole in a ${Type.name}`, async (device) => {
    const field = withLand(hills([4, 20, 30], { Type }), -999);
    field.data.set([NaN, Infinity, -Infinity, NaN], 77);
    field.data.fill(NaN, 1200, 1800);
    await assertWavelet(field, { rel: 0.02, fillValue: -999 }, device);
  });

  testOnBoth(`the wavelet coder keeps the bound at any scale of a ${Type.name}`, async (device) => {
    const type = typeOf(new Type());
    const uniform = uniformStream(type.bytes);
    const [lowest, highest] = [Math.log2(type.valueOf(1n)) + 9, Math.log2(type.largest)];
    const cases = device === "cpu" ? 60 : 4;
    let wavelets = 0;
    for (let i = 0; i < cases; i++) {
      const scale = 2 ** [lowest, highest, lowest + uniform() * (highest - lowest)][Math.min(i, 2)];
      const offset = [0, 0.5, 0.9][i % 3];
      const noisy = hills([9, 20], { Type, seed: i, noise: uniform() });
      const field = scaled(noisy, (x) => scale * (offset + (0.99 - offset) * Math.tanh(x)));
      // A fill amid the values, or of zero, is one that an estimate could hit.
      const fillValue = [undefined, field.data[5], 0][Math.floor(3 * uniform())];
      const rel = 2 ** (1 - uniform() * Math.min(type.mantissaBits - 4, 17));
      wavelets += isWavelet(
        await assertPromises(field, { rel, fillValue, mode: "smooth" }, device),
      );
    }
    assert(wavelets > cases / 3, `only ${wavelets} cases reached the wavelet coder`);
  });

  testOnBoth(`what no wavelet can take in a ${Type.name} keeps the promises`, async (device) => {
    const uniform = uniformStream(7);
    const hard = hardValues(Type, 0.01, uniform);
    const oddNan = withLand(hills([20, 30], { Type }), NaN);
    typeOf(hard).patterns(oddNan.data).set(300, typeOf(hard).quietNan + 1n);
    const cases = [
      [{ data: hard, shape: [hard.length] }, { abs: 0.01, fillValue: 0 }],
      [{ data: rawBits(Type, 300), shape: [300] }, { abs: 0 }],
      [hills([20, 30], { Type }), { pointwiseRel: 0.3 }],
      [hills([20, 30], { Type }), { rel: 1e-7 }],
      [hills([5], { Type }), { abs: 0.4 }],
      [{ data: new Type(100).fill(NaN), shape: [100] }, { abs: 1 }],
      [{ data: new Type(), shape: [0, 3] }, { rel: 0.1 }],
      [oddNan, { rel: 0.05 }],
    ];
    for (const [i, [field, bound]] of cases.entries()) {
      const mode = SMOOTH_MODES[1 - i % 2];
      assert(!isWavelet(await assertPromises(field, { ...bound, mode }, device)));
    }
  });
}

testOnBoth("a fraction stays from 0 to 1, and its zeros stay zero", async (device) => {
  const field = scaled(hills([3, 30, 40], { noise: 0.1 }), (x) => Math.min(Math.max(2 * x, 0), 1));
  for (const mode of SMOOTH_MODES) {
    for (const abs of [0.3, 0.0007]) await assertPromises(field, { abs, mode }, device);
  }
  const small = await decompress(await compress(field, { abs: 0.3, ...CPU }), CPU);
  assert(rangeOf(small.data).max > 1, "this field should need the clamp");
});

testOnBoth("a constant field comes back exactly, and a step keeps the bound", async (device) => {
  const constant = { data: new Float32Array(600).fill(0.7), shape: [20, 30] };
  const bytes = await assertWavelet(constant, { abs: 0.25 }, device);
  assertSameBytes((await decompress(bytes, { device })).data, constant.data);
  const steps = scaled(hills([8, 9, 10], { noise: 3 }), (x) => Math.sign(x) - x / 1e4);
  await assertWavelet(steps, { rel: 1e-5 }, device);
});

testOnBoth("several chunks and lanes decode whole, and by region", async (device) => {
  const field = withLand(hills([3, 5, 133, 135], { noise: 0.03 }), NaN);
  const bytes = await assertWavelet(field, { rel: 0.01 }, device);
  assert(inspect(bytes).chunks > 1 && coderOf(bytes).settings.lanes > 1);
  const { data } = await decompress(bytes, CPU);
  const last = bytes.length - 1;
  const damaged = bytes.with(last, bytes[last] ^ 1);
  const row = await decompress(damaged, { region: [[1, 2], [2, 3], [7, 8], [3, 60]], device });
  const start = ((1 * 5 + 2) * 133 + 7) * 135;
  assertSameBytes(row.data, data.subarray(start + 3, start + 60));
  await assert.rejects(decompress(damaged, CPU), /chunk 1 of 2 fails its checksum/);
});

testOnGpu("a resident field gives the same stream, and comes back resident", async (device) => {
  const field = hills([6, 25, 31]);
  using resident = await upload(field, { device });
  for (const mode of SMOOTH_MODES) {
    const bytes = await compress(resident, { rel: 0.03, mode });
    assertSameBytes(bytes, await compress(field, { rel: 0.03, mode, ...CPU }));
    using back = await decompress(bytes, { device, resident: true });
    assertSameBytes((await download(back)).data, (await decompress(bytes, CPU)).data);
  }
});

/** Waves with no corner and no noise. */
function swell(shape) {
  const width = shape.at(-1);
  const data = Float32Array.from({ length: shape[0] * width }, (_, i) => {
    const [y, x] = [Math.floor(i / width), i % width];
    return Math.sin(x / 97 + y / 230) + Math.cos(y / 71) * Math.sin(x / 160);
  });
  return { data, shape };
}

Deno.test("a smooth field takes fewer bytes, and keeps its gradient", async () => {
  const field = swell([200, 300]);
  const [small, smooth, best] = await Promise.all(["small", ...SMOOTH_MODES].map(async (mode) => {
    const bytes = await compress(field, { rel: 1e-3, mode, ...CPU });
    const { data } = await decompress(bytes, CPU);
    let [error, total] = [0, 0];
    for (let i = 300; i < data.length; i++) {
      const slope = field.data[i] - field.data[i - 300];
      error += (data[i] - data[i - 300] - slope) ** 2;
      total += slope ** 2;
    }
    return { size: bytes.length, gradientError: Math.sqrt(error / total) };
  }));
  for (const { size, gradientError } of [smooth, best]) {
    assert(size < small.size / 4, `${size} bytes against ${small.size}`);
    assert(gradientError < small.gradientError / 10, `${gradientError}, ${small.gradientError}`);
  }
});

Deno.test("the first axis is transformed apart where a rough map recurs along it", async () => {
  const map = hills([30, 40], { noise: 1 }).data;
  const series = scaled(hills([24, 30, 40]), (x, i) => 0.1 * x + map[i % map.length]);
  const bytes = await compress(series, { rel: 0.01, mode: "smooth", ...CPU });
  assert.equal(coderOf(bytes).settings.roles[0], "alone");
});

Deno.test("the best mode is within a few bytes of the better coder", async () => {
  const winners = new Set();
  const ice = scaled(hills([24, 70, 80], { noise: 0.1 }), (x) => Math.min(Math.max(9 * x, 0), 1));
  for (const field of [hills([40, 50]), swell([330, 400]), ice]) {
    for (const rel of [0.05, 1e-4]) {
      const [small, smooth, best] = await Promise.all(
        ["small", ...SMOOTH_MODES].map((mode) => compress(field, { rel, mode, ...CPU })),
      );
      assert(best.length <= Math.min(small.length + 12, smooth.length), `${field.shape}, ${rel}`);
      winners.add(isWavelet(best));
    }
  }
  assert.equal(winners.size, 2);
});

Deno.test("the best mode tries both coders where its sample misses all that is hard", async () => {
  const shape = [500, 500];
  const island = (_, i) => i < 40 * 500 && i % 500 < 40 ? Math.max(Math.sin(i * i), 0) : 0;
  const field = scaled(hills(shape), island);
  const [smooth, best] = await Promise.all(
    SMOOTH_MODES.map((mode) => compress(field, { rel: 1e-3, mode, ...CPU })),
  );
  assert(
    !isWavelet(best) && best.length < smooth.length,
    `${best.length} against ${smooth.length}`,
  );
});

Deno.test("a calm field gets larger chunks than a rough one", async () => {
  const chunksOf = async (field) =>
    inspect(await compress(field, { rel: 0.01, mode: "smooth", ...CPU })).chunks;
  assert.equal(await chunksOf(swell([520, 520])), 1);
  assert.equal(await chunksOf(hills([520, 520], { noise: 1 })), 2);
});

Deno.test("only the new modes write version 2, and only they move values twice", async () => {
  const field = hills([30, 40], { noise: 0.02 });
  for (const mode of [...MODES, ...SMOOTH_MODES]) {
    const options = { abs: 0.1, mode, ...CPU };
    const bytes = await compress(field, options);
    const { version, mode: recorded } = inspect(bytes);
    assert.deepEqual([version, recorded], [MODES.includes(mode) ? 1 : 2, mode]);
    const once = await decompress(bytes, CPU);
    const twice = await decompress(await compress(once, options), CPU);
    assert.equal(twice.data.some((x, i) => x !== once.data[i]), movesOnSecondTrip(mode), mode);
  }
});

Deno.test("progress rises to its total, also where one coder gives way to another", async () => {
  for (const mode of SMOOTH_MODES) {
    for (const bound of [{ rel: 0.1 }, { pointwiseRel: 0.1 }]) {
      const shares = [];
      const onProgress = ({ done, total }) => shares.push(done / total);
      await compress(hills([30, 40]), { ...bound, mode, onProgress, ...CPU });
      assert.deepEqual(shares, shares.toSorted((a, b) => a - b));
      assert.equal(shares.indexOf(1), shares.length - 1);
    }
  }
});
