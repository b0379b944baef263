import assert from "node:assert/strict";
import { dequantize, download, gemv, quantize, upload } from "../../mod.ts";
import { testOnBoth, testOnGpu, worthTrying } from "../support/backends.ts";
import {
  assertSame,
  assertSameTensor,
  matrix,
  nameOf,
  REPRESENTATIVES,
  roundTrip,
  sqnr,
} from "../support/checks.ts";
import { gaussian, importance, randomBytes } from "../support/inputs.ts";
import { squaredError } from "../support/vectors.ts";

const cpu = { device: "cpu" };

function withValue(value, index = 3 * 512 + 300, type = Float32Array) {
  const data = type.from(gaussian(16 * 512));
  data[index] = value;
  return { data, shape: [2, 8, 512] };
}

for (const format of REPRESENTATIVES) {
  testOnGpu(`${nameOf(format)} takes any shape`, async (device) => {
    for (const shape of [[], [1], [3, 1], [2, 3, 15], [33, 257], [0], [0, 8], [20, 0], [2, 0, 5]]) {
      const tensor = { data: gaussian(shape.reduce((a, b) => a * b, 1)), shape };
      const expected = await quantize(tensor, format, cpu);
      assertSameTensor(await quantize(tensor, format, { device }), expected, `[${shape}]`);
      assertSameTensor(await dequantize(expected, { device }), await dequantize(expected, cpu));
    }
  });

  testOnBoth(`${nameOf(format)} names the first value that is not finite`, async (device) => {
    const rejects = (tensor, message) =>
      assert.rejects(quantize(tensor, format, { device }), message);
    await rejects(
      withValue(NaN),
      /^RangeError: Cannot quantize: the value at \[0, 3, 300\] is NaN$/,
    );
    const both = withValue(-Infinity, 5000);
    both.data[5001] = both.data[8000] = NaN;
    await rejects(both, /\[1, 1, 392\] is infinite$/);
    await rejects(
      withValue(1e300, 7, Float64Array),
      /\[0, 0, 7\] is infinite, or too large for f32/,
    );
  });
}

testOnBoth("double quantization names a NaN as such", async (device) => {
  const format = { name: "nf4", doubleQuant: true };
  await assert.rejects(quantize(withValue(NaN), format, { device }), /\[0, 3, 300\] is NaN/);
});

testOnBoth("a value whose scale would overflow is named", async (device) => {
  const cases = [
    ...["f16", "q4_0", "q4_1", "q8_0", "q4_k", "q6_k", "iq4_nl", "int4"]
      .flatMap((format) => [[format, -1e9], [format, 3e38]]),
    ["bf16", 3.4e38],
  ];
  for (const [format, value] of cases) {
    for (const effort of worthTrying(device, format) ? ["default", "best"] : ["default"]) {
      await assert.rejects(
        quantize(withValue(value), format, { device, effort }),
        new RegExp(`the value at \\[0, 3, 300\\] is too large for ${format} and would overflow`),
      );
    }
  }
});

testOnBoth("formats with wide scales hold very large and very small values", async (device) => {
  for (const [format, least] of [["nf4", 20], ["mxfp4", 18], ["q8_split", 44]]) {
    for (const factor of [1e-36, 1e-19, 1e37]) {
      const data = gaussian(16 * 256).map((value) => value * factor);
      const found = sqnr(data, await roundTrip({ data, shape: [16, 256] }, format, { device }));
      assert(found > least, `${format} at ${factor}: ${found} dB`);
    }
  }
});

testOnBoth(
  "views, unaligned bytes and shared memory work, and are left as they were",
  async (device) => {
    const whole = new Float32Array(new SharedArrayBuffer(4 * 5000));
    whole.set(gaussian(5000));
    const view = { data: whole.subarray(3, 3 + 16 * 256), shape: [16, 256] };
    const q = await quantize(view, "q4_0", { device });
    assertSameTensor(q, await quantize({ ...view, data: view.data.slice() }, "q4_0", cpu));
    assertSame(whole, gaussian(5000));

    const shifted = Uint8Array.of(9, ...q.data, 9).subarray(1, -1);
    assertSameTensor(
      await dequantize({ ...q, data: shifted }, { device }),
      await dequantize(q, cpu),
    );
  },
);

testOnBoth("f16, f64, bf16 and quantized inputs act as their f32 values", async (device) => {
  const { data, shape } = matrix(16, 256);
  const inputs = [
    { data: Float16Array.from(data), shape },
    { data: Float64Array.from(data, (value) => value * (1 + 1e-8)), shape },
    await quantize({ data, shape }, "bf16", cpu),
    await quantize({ data, shape }, "q8_0", cpu),
  ];
  for (const input of inputs) {
    const expected = await quantize(await dequantize(input, cpu), "q4_0", cpu);
    assertSameTensor(await quantize(input, "q4_0", { device }), expected);
  }
});

testOnGpu("conversions between float types round as the CPU does", async (device) => {
  const floats = new Float32Array(randomBytes(4 * 4001).slice().buffer);
  const halves = Float32Array.from(new Float16Array(randomBytes(2 * 4001).slice().buffer));
  const doubles = Float64Array.from(floats, (x, i) => x * (1 + (i % 5) * 2 ** -25));
  for (const input of [floats, halves.map((x) => x * (1 + 2 ** -11)), doubles]) {
    for (const output of ["f32", "f16", "bf16"]) {
      const expected = await dequantize(input, { ...cpu, output });
      assertSameTensor(await dequantize(input, { device, output }), expected, output);
    }
  }
});

testOnBoth("importance lowers the weighted error, and all zeros mean none", async (device) => {
  const weights = matrix(16, 512);
  for (const format of REPRESENTATIVES) {
    const error = async (options) =>
      squaredError(
        weights.data,
        await roundTrip(weights, format, { device, ...options }),
        importance(512),
      );
    assert(await error({ importance: importance(512) }) < await error({ effort: "best" }));
    assert.equal(await error({ importance: new Float32Array(512) }), await error({}));
  }
});

testOnBoth("an importance of null means none", async (device) => {
  const weights = matrix(16, 512);
  const expected = await quantize(weights, "q4_k", { device });
  assertSameTensor(await quantize(weights, "q4_k", { device, importance: null }), expected);
});

testOnBoth("columns without importance still get sensible values", async (device) => {
  const weights = matrix(16, 512);
  using half = await upload(new Float32Array(512).fill(1e30, 256), { device });
  assert(sqnr(weights.data, await roundTrip(weights, "q4_k", { device, importance: half })) > 23);
});

testOnGpu("a fault in a resident result rejects whatever is computed from it", async (device) => {
  using weights = await quantize(withValue(NaN), "q4_0", { device, resident: true });
  using x = await upload(gaussian(512), { device });
  using y = await gemv(weights, x);
  using z = await dequantize(y, { output: "f16" });
  const origin = /Cannot quantize: the value at \[0, 3, 300\] is NaN/;
  await assert.rejects(download(z), origin);
  await assert.rejects(gemv(weights, gaussian(512)), origin);
  assertSame((await download(x)).data, gaussian(512));
});

Deno.test("a malformed tensor is refused, with the cause", async () => {
  const rejects = (tensor, message) => assert.rejects(dequantize(tensor), message);
  await rejects(
    { data: gaussian(5), shape: [2, 3] },
    /shape \[2, 3\] holds 6 values, but the data has 5/,
  );
  await rejects({ data: gaussian(2), shape: [-2, -1] }, /whole numbers, not \[-2, -1\]/);
  await rejects({ data: gaussian(2) }, /whole numbers, not undefined/);
  await rejects({ data: gaussian(2), shape: [2 ** 20, 2 ** 20] }, /past the limit/);
  await rejects([1, 2], /not Array. Convert it with Float32Array.from/);
  await rejects(new Int32Array(2), /not Int32Array/);
  await rejects(Promise.resolve(), /Await it first/);
  await rejects(null, /expected a tensor, not null/);
  await rejects(
    { format: "q4_0", shape: [64], data: new Uint8Array(35) },
    /needs 36 bytes of data, but has 35/,
  );
  const q = await quantize(gaussian(128), { name: "nf4", doubleQuant: true }, cpu);
  await rejects({ ...q, format: "nf4" }, /needs its scales as a Float32Array, not Uint8Array/);
  await rejects({ ...q, nestedOffset: undefined }, /needs a nestedOffset/);
});

Deno.test("a wrong option is refused, with the choices", async () => {
  const rejects = (format, options, message) =>
    assert.rejects(quantize(gaussian(32), format, options), message);
  await rejects("q4_0", { effort: "high" }, /effort must be "default" or "best"/);
  await rejects("nf4", { blockSize: 128 }, /Put it in the format: { name, blockSize }/);
  await rejects("q4_0", { device: "gpu" }, /device must be a GPUDevice or "cpu"/);
  await rejects("q4_0", { importance: gaussian(31) }, /31 values, but there are 32 columns/);
  await rejects(
    "q4_0",
    { importance: new Float32Array(32).fill(-1, 4) },
    /importance at \[4\] is -1/,
  );
  await rejects("q4_0", { rounding: "stochastic" }, /q4_0 has no stochastic rounding/);
  await rejects("int4", { rounding: "stochastic", effort: "best" }, /would bias/);
  await rejects("int4", { rounding: "stochastic", seed: 0.5 }, /seed must be a whole number/);
  await assert.rejects(dequantize(gaussian(2), { output: "f64" }), /output must be "f32"/);
  const long = new Float16Array(2 ** 22 + 1);
  await assert.rejects(
    quantize(long, { name: "int4", blockSize: "row" }),
    /Give a numeric blockSize/,
  );
});

testOnBoth("progress rises to its total, and a signal stops the call", async (device) => {
  const reports = [];
  await quantize(matrix(16, 256), "q4_0", { device, onProgress: (report) => reports.push(report) });
  assert.deepEqual(reports.at(-1), { done: 4096, total: 4096 });
  assert(reports.every(({ done }, i) => i === 0 || done > reports[i - 1].done));

  const stop = new AbortController();
  const options = {
    device,
    signal: stop.signal,
    onProgress: () => stop.abort(new Error("enough")),
  };
  await assert.rejects(quantize(matrix(16, 256), "q4_0", options), /enough/);
  await assert.rejects(quantize(new Float32Array(), "q4_0", options), /enough/);
});
