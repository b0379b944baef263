import assert from "node:assert/strict";
import { loadField } from "../../examples/field.ts";
import {
  compress,
  decompress,
  dequantize,
  download,
  dualDequantize,
  dualQuantize,
  GpuTensor,
  inspect,
  prequantize,
  quantize,
  upload,
} from "../../mod.ts";
import { typeOf } from "../../src/tensors/float_types.ts";
import { positionOf } from "../../src/tensors/shape.ts";
import { cramped, gpu, plainDevice, testOnBoth, testOnGpu } from "../support/backends.ts";
import { gaussian } from "../support/inputs.ts";
import {
  assertRoundTrip,
  assertSameBytes,
  hills,
  MODES,
  rawBits,
  TYPES,
  withLand,
} from "./support.ts";
import { warningsOf } from "../support/warnings.ts";

/** A test on the GPU if there is one, since that compares it with the CPU as well. */
function testOnBest(name, run) {
  Deno.test(name, () => run(gpu ?? "cpu"));
}

const SHAPES = [
  [],
  [1],
  [0],
  [3, 0, 2],
  [65],
  [4097],
  [1, 900, 1],
  [70, 53],
  [5, 700],
  [1500, 3],
  [2, 2, 301],
  [9, 8, 61],
  [60, 50, 2],
  [2, 3, 1, 4, 5, 6],
];

for (const mode of MODES) {
  testOnBest(`${mode}: fields of any shape come back within the bound`, async (device) => {
    for (const shape of SHAPES) await assertRoundTrip(hills(shape), { rel: 1e-3, mode }, device);
  });

  testOnBest(`${mode}: every type works under every kind of bound`, async (device) => {
    for (const Type of TYPES) {
      const field = withLand(hills([31, 67], { Type }), NaN);
      for (const bound of [{ abs: 0 }, { abs: 1e-11 }, { psnr: 50 }, { pointwiseRel: 0.01 }]) {
        await assertRoundTrip(field, { ...bound, mode }, device);
      }
    }
  });

  testOnBest(`${mode}: pure noise grows by at most 1% and 256 bytes`, async (device) => {
    for (const Type of TYPES) {
      for (const [count, abs] of [[99, 0], [4999, 0], [2100, 1e-3]]) {
        await assertRoundTrip(
          { data: rawBits(Type, count), shape: [count] },
          { abs, mode },
          device,
        );
      }
    }
  });

  testOnBest(
    `${mode}: noise beside calm, and holes of all kinds among spikes, survive`,
    async (device) => {
      for (const Type of TYPES) {
        const field = hills([3, 4096], { Type });
        field.data.set(rawBits(Type, 4096), 4096);
        const holes = [NaN, Infinity, -Infinity, -7, 6e4];
        for (let i = 0; i < 2000; i += 1 + i % 3) field.data[i] = holes[(i >> 2) % 5];
        await assertRoundTrip(field, { abs: 1e-9, fillValue: -7, mode }, device);
      }
    },
  );

  testOnBest(`${mode}: constant and wholly masked fields take next to nothing`, async (device) => {
    for (const [value, ratio] of [[0, 200], [273.15, 200], [NaN, 40]]) {
      const field = { data: new Float32Array(20_000).fill(value), shape: [100, 200] };
      assert(inspect(await assertRoundTrip(field, { rel: 1e-3, mode }, device)).ratio > ratio);
    }
  });

  Deno.test(`${mode}: a land mask makes the stream shorter`, async () => {
    const sea = hills([90, 120]);
    const options = { abs: 1e-3, fillValue: 1e20, mode, device: "cpu" };
    const { length } = await compress(sea, options);
    for (const land of [1e20, NaN, -Infinity]) {
      assert((await compress(withLand(sea, land), options)).length < length);
    }
  });

  testOnBoth(
    `${mode}: resident fields give the same bytes, and come back resident`,
    async (device) => {
      for (const Type of TYPES) {
        const field = withLand(hills([7, 9, 51], { Type }), NaN);
        using resident = await upload(field, { device });
        const bytes = await compress(resident, { rel: 0.01, mode });
        assertSameBytes(bytes, await compress(field, { rel: 0.01, mode, device: "cpu" }));
        using back = await decompress(bytes, { device, resident: true });
        using dry = await prequantize(resident, { rel: 0.01 });
        assert(back instanceof GpuTensor && dry instanceof GpuTensor);
        assert.deepEqual(await download(back), await download(dry));
      }
    },
  );

  testOnBoth(
    `${mode}: progress rises to its total, and an abort stops the call`,
    async (device) => {
      const field = hills([3000]);
      const bytes = await compress(field, { abs: 0.01, mode, device });
      const calls = [
        (options) => compress(field, { abs: 0.01, mode, device, ...options }),
        (options) => decompress(bytes, { device, ...options }),
      ];
      for (const call of calls) {
        const shares = [];
        await call({ onProgress: ({ done, total }) => shares.push(done / total) });
        assert.deepEqual([shares.at(-1), shares], [1, shares.toSorted((a, b) => a - b)]);
        const controller = new AbortController();
        const aborted = call({ signal: controller.signal, onProgress: () => controller.abort() });
        await assert.rejects(aborted, { name: "AbortError" });
      }
    },
  );
}

testOnBest("small: a plateau amid rough values costs next to nothing", async (device) => {
  const rough = hills([100, 150], { noise: 0.02 });
  const clipped = { ...rough, data: rough.data.map((x) => Math.max(x, 0)) };
  const { length } = await compress(rough, { abs: 1e-5, device: "cpu" });
  // Half of the values are clipped, so half is the least to hope for.
  assert((await assertRoundTrip(clipped, { abs: 1e-5 }, device)).length < 0.58 * length);
});

Deno.test("small comes within 3% of the entropy of white noise", async () => {
  const data = gaussian(50_000);
  const { length } = await compress(data, { abs: 2 ** -4, device: "cpu" });
  const entropy = Math.log2(Math.sqrt(2 * Math.PI * Math.E) / 2 ** -3);
  assert(8 * length / data.length < 1.03 * entropy);
});

testOnBest("a real field keeps its bound, and its ratio in both modes", async (device) => {
  const field = await loadField();
  for (const [mode, ratio] of [["fast", 6.5], ["small", 13]]) {
    const bytes = await assertRoundTrip(
      field,
      { rel: 1e-3, fillValue: field.fillValue, mode },
      device,
    );
    assert(inspect(bytes).ratio > ratio, `${mode}: ${inspect(bytes).ratio}`);
  }
});

testOnGpu("fast: a field larger than a binding is split, on the host and resident", async () => {
  for (const Type of TYPES) {
    const field = withLand(hills([41, 1001], { Type }), NaN);
    const options = { rel: 1e-3, mode: "fast" };
    const bytes = await assertRoundTrip(field, options, cramped);
    using resident = await upload(field, { device: cramped });
    assertSameBytes(await compress(resident, options), bytes);
    using back = await decompress(bytes, { device: cramped, resident: true });
    using dry = await prequantize(resident, { rel: options.rel });
    assertSameBytes((await download(back)).data, (await download(dry)).data);
  }
});

// Rows of 50 make chunks of at most 100,000 values, so that few values make several chunks.
for (
  const [how, shape] of [["layers of chunks", [47, 50, 50]], ["chunks of one layer", [24, 100, 50]]]
) {
  testOnGpu(`small: a field larger than a binding is split into ${how}`, async () => {
    const device = await plainDevice({ bindingBytes: 2 ** 19 - 2 ** 16, workgroups: 3 });
    const field = hills(shape);
    const bytes = await compress(field, { rel: 0.01, device: "cpu" });
    assert(inspect(bytes).chunks > 1);
    using resident = await upload(field, { device });
    assertSameBytes(await compress(resident, { rel: 0.01 }), bytes);
    using back = await decompress(bytes, { device, resident: true });
    assertSameBytes(
      (await download(back)).data,
      (await prequantize(field, { rel: 0.01, device })).data,
    );
    device.destroy();
  });
}

function cutOut({ data, shape }, region) {
  const spans = shape.map((length, axis) => region[axis] ?? [0, length]);
  const inside = (at) =>
    positionOf(shape, at).every((i, axis) => i >= spans[axis][0] && i < spans[axis][1]);
  return {
    data: data.filter((_, at) => inside(at)),
    shape: spans.map(([start, end]) => end - start),
  };
}

testOnBoth("a region is that part of the whole", async (device) => {
  const cases = [
    ["fast", [5, 4, 30, 21], [[[1, 4], null, [7, 9], [20, 21]], [[2, 3]], [[2, 2]], []]],
    ["small", [5, 4, 30, 21], [[[4, 5], [1, 3], [0, 30], [3, 8]]]],
    ["small", [9001], [[[4000, 9001]]]],
    ["small", [4500, 3], [[[10, 4400], [1, 2]]]],
    ["small", [3, 9000], [[[1, 3], [2990, 6010]], [null, [8999, 9000]]]],
  ];
  for (const [mode, shape, regions] of cases) {
    const bytes = await compress(hills(shape), { abs: 0.01, mode, device: "cpu" });
    const whole = await decompress(bytes, { device: "cpu" });
    for (const region of regions) {
      assert.deepEqual(await decompress(bytes, { region, device }), cutOut(whole, region));
    }
  }
});

Deno.test("a region may span many batches of chunks", async () => {
  const field = { data: new Float32Array(600_000).map((_, i) => i), shape: [2000, 3, 100] };
  const bytes = await compress(field, { abs: 0, mode: "fast", device: "cpu" });
  const region = [[1, 1999], [1, 2], [98, 100]];
  assert.deepEqual(await decompress(bytes, { region, device: "cpu" }), cutOut(field, region));
});

testOnBoth("a region leaves the chunks that it does not touch unread", async (device) => {
  for (const mode of MODES) {
    const bytes = await compress(hills([2, 9000]), { abs: 0.01, mode, device: "cpu" });
    const region = [[0, 1], [0, 2000]];
    const expected = await decompress(bytes, { region, device });
    bytes[bytes.length - 1] ^= 1;
    using resident = await decompress(bytes, { region, device, resident: true });
    assert.deepEqual(await download(resident), expected);
    await assert.rejects(
      decompress(bytes, { device }),
      /corrupt: chunk \d+ of \d+ fails its checksum/,
    );
  }
});

testOnBoth("a quantized tensor is compressed as its f32 values", async (device) => {
  const tensor = {
    format: "bf16",
    shape: [2, 50],
    data: new Uint8Array(hills([50]).data.buffer).map((byte) => byte & 0xbf),
  };
  const back = await decompress(await compress(tensor, { abs: 0, device }), { device });
  assert.deepEqual(back, await dequantize(tensor, { device: "cpu" }));
});

Deno.test("the fill of a tensor of 16-bit floats is rounded as its values were", async () => {
  const device = "cpu";
  for (const [format, fillValue] of [["bf16", 1e20], ["f16", -9999]]) {
    const tensor = await quantize(Float32Array.of(1, fillValue, 3), format, { device });
    assert.equal(inspect(await compress(tensor, { rel: 0.5, fillValue, device })).abs, 1);
  }
});

testOnBoth("so is the fill of a resident one", async (device) => {
  const fillValue = 1e20;
  using tensor = await quantize(Float32Array.of(1, fillValue, 3), "bf16", {
    device,
    resident: true,
  });
  assert.equal(inspect(await compress(tensor, { rel: 0.5, fillValue, mode: "fast" })).abs, 1);
});

testOnBest("a mask of NaNs with a payload costs no more than one without", async (device) => {
  const masks = [[Float32Array, 0x7fffffffn], [Float64Array, 0xfff00000000007a2n]];
  for (const [Type, bits] of masks) {
    const plain = withLand(hills([40, 60], { Type }), NaN);
    const data = plain.data.slice();
    const patterns = typeOf(data).patterns(data);
    plain.data.forEach((value, at) => Number.isNaN(value) && patterns.set(at, bits));
    for (const mode of MODES) {
      const options = { rel: 1e-3, mode };
      const bytes = await assertRoundTrip({ ...plain, data }, options, device);
      assert(bytes.length < 1.1 * (await compress(plain, { ...options, device: "cpu" })).length);
      using resident = await upload({ ...plain, data }, { device });
      assertSameBytes(await compress(resident, options), bytes);
    }
  }
});

testOnBoth("inputs may be views into larger buffers, and are left as they were", async (device) => {
  const { data } = hills([3001]);
  const copy = data.slice();
  const bytes = await compress(data.subarray(1), { abs: 0, mode: "fast", device });
  const shifted = Uint8Array.of(0, ...bytes).subarray(1);
  for (const stream of [shifted, bytes.buffer]) {
    assertSameBytes((await decompress(stream, { device })).data, copy.subarray(1));
  }
  assertSameBytes(data, copy);
});

Deno.test("a misspelt option warns, and names the right one", async () => {
  const field = hills([4, 5]);
  const options = { abs: 1, device: "cpu" };
  const [bytes, coded] = [await compress(field, options), await dualQuantize(field, options)];
  const calls = [
    [() => compress(field, { ...options, fill_value: 3 }), "fillValue"],
    [() => prequantize(field, { ...options, fill_value: 3 }), "fillValue"],
    [() => dualQuantize(field, { ...options, blocksize: 4 }), "blockSize"],
    [() => decompress(bytes, { device: "cpu", regions: [[0, 1]] }), "region"],
    [() => dualDequantize(coded, { device: "cpu", Resident: true }), "resident"],
  ];
  for (const [call, name] of calls) {
    const [warning, ...others] = await warningsOf(call);
    assert.match(warning, new RegExp(`Did you mean "${name}"`));
    assert.deepEqual(others, []);
  }
});

Deno.test("bad arguments are refused with their cause", async () => {
  const field = hills([4, 5]);
  const refusals = [
    [undefined, TypeError, /no bound was given. Give exactly one of abs, rel/],
    [1e-3, TypeError, /the options must be an object/],
    [{ abs: 1, rel: 1 }, TypeError, /abs and rel were given/],
    [{ abs: "1" }, TypeError, /abs must be a number/],
    [{ rel: -1 }, RangeError, /rel must be a finite number, 0 or more/],
    [{ abs: NaN }, RangeError, /not NaN/],
    [{ pointwiseRel: Infinity }, RangeError, /not Infinity/],
    [{ abs: 1, fillValue: "NaN" }, TypeError, /fillValue must be a number/],
    [{ abs: 1, mode: "tiny" }, RangeError, /mode must be one of "fast", "small", /],
  ];
  for (const [options, { name }, message] of refusals) {
    await assert.rejects(compress(field, options), { name, message });
  }
  const deep = { data: new Float32Array(1), shape: new Array(65).fill(1) };
  await assert.rejects(compress(deep, { abs: 1 }), /65 axes, past the limit of 64/);

  const bytes = await compress(field, { abs: 1, device: "cpu" });
  const regions = [
    [[[0, 5]], /\[0, 5\] on axis 0 must be whole numbers in order, from 0 to 4/],
    [[null, [3, 2]], /on axis 1/],
    [[null, null, null], /has 3 axes, but the field has 2/],
    [[0, 2], /one \[start, end\] for each axis/],
  ];
  for (const [region, message] of regions) {
    await assert.rejects(decompress(bytes, { region }), message);
  }
  await assert.rejects(decompress(field), TypeError);
});
