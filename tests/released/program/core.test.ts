// A user of release 0.1.0's main entry point.

import assert from "node:assert/strict";
import * as fewbits from "@fewbits/fewbits";
import { assertWithin, watched, wave } from "./support.ts";

const device: fewbits.Device = "cpu";

Deno.test("0.1.0: formats are described", () => {
  const spec: fewbits.FormatSpec = { name: "INT4", blockSize: 32, symmetric: false };
  assert.deepEqual(fewbits.describeFormat(spec).format, { ...spec, name: "int4" });
  const { family, blockSize, bitsPerWeight, ggml } = fewbits.describeFormat("q4_k");
  assert.deepEqual([family, blockSize, bitsPerWeight], ["k-quant", 256, 4.5]);
  assert.deepEqual([ggml?.type, ggml?.blockBytes], [12, 144]);
  const matrix: fewbits.FormatAndShape = { format: "q8_0", shape: [2, 64] };
  assert.deepEqual([fewbits.byteLength(matrix), fewbits.bitsPerWeight(matrix)], [136, 8.5]);
  assert(["f16", "q4_0", "nf4", "int8"].every((name) => fewbits.formatNames.includes(name)));
});

Deno.test("0.1.0: tensors are quantized in every way, and restored to every type", async () => {
  const matrix = wave(4, 128);
  const ways: [fewbits.Format, fewbits.QuantizeOptions][] = [
    ["Q4_0", { effort: "default", rounding: "nearest" }],
    [{ name: "nf4", blockSize: 128, doubleQuant: true }, { effort: "best" }],
    [{ name: "int4", blockSize: "row" }, { importance: new Float32Array(128).fill(2) }],
    [{ name: "int4", symmetric: false }, { rounding: "stochastic", seed: 1 }],
  ];
  for (const [format, way] of ways) {
    const packed = await watched((watch) =>
      fewbits.quantize(matrix, format, { ...way, ...watch, device, resident: false })
    );
    const back = await watched((watch) =>
      fewbits.dequantize(structuredClone(packed), { ...watch, device, resident: false })
    );
    assertWithin(back.data, matrix.data, 0.2);
  }
  const half: fewbits.Tensor<Float16Array> = await fewbits.dequantize(matrix, {
    output: "f16",
    device,
  });
  assert.deepEqual(half.data, Float16Array.from(matrix.data));
  const brain = await fewbits.dequantize(matrix, { output: "bf16", device });
  assert.equal(brain.format.name, "bf16");
});

Deno.test("0.1.0: codebooks are made from data", async () => {
  const values = Float32Array.of(-4, 2, 2, 4);
  for (const make of [fewbits.fitCodebook, fewbits.estimateQuantiles]) {
    assert.deepEqual(await make(values, { levels: 4, device }), [-4, 2, 4]);
    const levels = await watched((watch) => make(values, { levels: 4, blockSize: 32, ...watch }));
    const format = { name: "codebook", values: levels, blockSize: 32 };
    const packed: fewbits.QuantizedTensor = await fewbits.quantize(values, format, { device });
    assert.deepEqual((await fewbits.dequantize(packed, { device })).data, values);
  }
});

Deno.test("0.1.0: products take a factor, a bias and an output type", async () => {
  const weights = { data: Float32Array.of(1, 2, 3, 4), shape: [2, 2] };
  const options = { alpha: 2, bias: Float32Array.of(10, 20), device };
  const y = await watched((watch) =>
    fewbits.gemv(weights, Float32Array.of(1, 1), { ...options, ...watch })
  );
  assert.deepEqual(y, { data: Float32Array.of(16, 34), shape: [2] });
  const ys = await fewbits.gemm(weights, weights, { ...options, output: "f16" });
  assert.deepEqual(ys, { data: Float16Array.of(20, 42, 32, 70), shape: [2, 2] });
});

Deno.test("0.1.0: tensors stay on the default device until they are disposed", async () => {
  const ones = new Float32Array(32).fill(1);
  using weights = await fewbits.quantize({ data: ones, shape: [1, 32] }, "q4_0", {
    resident: true,
  });
  const x = await fewbits.upload(ones, { device: await fewbits.defaultDevice() });
  const y: fewbits.GpuTensor<fewbits.Tensor<Float32Array>> = await fewbits.gemv(weights, x);
  assert(y instanceof fewbits.GpuTensor);
  assert.deepEqual([y.shape, weights.format.name, y.device], [[1], "q4_0", x.device]);
  assert.deepEqual((await fewbits.download(y, { device: y.device })).data, Float32Array.of(32));
  x.dispose();
  assert.deepEqual([x.disposed, y.disposed], [true, false]);
  fewbits.disposeAll();
  assert(y.disposed);
});

Deno.test("0.1.0: an adapter is opened by its index or its name", async () => {
  for (const { index, name, software, bindingBytes } of await fewbits.listAdapters()) {
    assert(typeof software === "boolean" && bindingBytes > 0);
    for (const adapter of [index, name]) {
      const opened = await fewbits.openDevice({ adapter });
      assert(opened instanceof GPUDevice);
      opened.destroy();
    }
  }
  await assert.rejects(fewbits.openDevice({ adapter: "no such adapter" }), /^\w*Error: Cannot /);
});

Deno.test("0.1.0: two tensors are compared", async () => {
  const [reference, approximation] = [Float32Array.of(1, 3, -9), Float32Array.of(1, 4, 0)];
  const found: fewbits.Comparison = await watched((watch) =>
    fewbits.compare(reference, approximation, { fillValue: -9, device, ...watch })
  );
  const expected = {
    ...{ count: 2, masked: 1, nonFinite: 0, min: 1, max: 3, maxAbs: 1, maxAbsIndex: 1 },
    ...{ maxRel: 1 / 3, maxRelIndex: 1, meanAbs: 0.5, bias: 0.5, rmse: 0.5 ** 0.5 },
    ...{ nrmse: 0.125 ** 0.5, sqnr: 10, psnr: 10 * Math.log10(8), pearson: 1 },
    cosine: 13 / 170 ** 0.5,
  };
  const names = Object.keys(expected) as (keyof typeof expected)[];
  assertWithin(names.map((name) => found[name]), Object.values(expected), 1e-6);
});

Deno.test("0.1.0: a field is compressed under each bound, in each mode", async () => {
  const field = wave(10, 20);
  const region: fewbits.Region = [[2, 3], null];
  const bounds: fewbits.BoundOptions[] = [
    { abs: 0.01 },
    { rel: 0.005 },
    { psnr: 47 },
    { pointwiseRel: 0.01 },
  ];
  for (const bound of bounds) {
    for (const mode of ["fast", "small"] satisfies fewbits.CompressMode[]) {
      const stream: Uint8Array<ArrayBuffer> = await watched((watch) =>
        fewbits.compress(field, { ...bound, mode, fillValue: -9, device, ...watch })
      );
      const info: fewbits.StreamInfo = fewbits.inspect(stream.buffer);
      assert.deepEqual(
        [info.shape, info.type, info.mode, info.bound, info.fillValue, info.bytes, info.ratio],
        [[10, 20], "f32", mode, bound, -9, stream.length, 800 / stream.length],
      );
      const row = await watched((watch) =>
        fewbits.decompress(stream, { region, device, ...watch })
      );
      assertWithin(row.data, field.data.subarray(40, 60), 0.01);
      using whole: fewbits.GpuTensor = await fewbits.decompress(stream, { resident: true, device });
      assert.deepEqual([whole.shape, whole.fillValue], [[10, 20], -9]);
    }
  }
});

Deno.test("0.1.0: dual quantization gives the values of prequantize", async () => {
  const field = wave(10, 20);
  const options = { abs: 0.01, radius: 8, blockSize: 4, device };
  const dual: fewbits.DualQuantized = await fewbits.dualQuantize(field, options);
  assert.deepEqual([dual.shape, dual.radius, dual.blockSize, dual.bound], [[10, 20], 8, 4, 0.01]);
  assert.equal(dual.codes.filter((code) => code === 0).length, dual.outliers.indices.length);
  const onGrid = await fewbits.prequantize(field, { abs: 0.01, device });
  assertWithin(onGrid.data, field.data, 0.01);
  assert.deepEqual(await fewbits.dualDequantize(dual, { device }), onGrid);
  using held: fewbits.Resident<fewbits.DualQuantized> = await fewbits.dualQuantize(field, {
    ...options,
    resident: true,
  });
  assert.deepEqual(await fewbits.dualDequantize(held, { resident: false }), onGrid);
});

Deno.test("0.1.0: errors are instances of the built-in classes", async () => {
  await assert.rejects(fewbits.quantize(Float32Array.of(1e9), "f16", { device }), RangeError);
  await assert.rejects(fewbits.quantize(Float32Array.of(NaN), "q4_0", { device }), RangeError);
  await assert.rejects(fewbits.compress(wave(4), { device }), TypeError);
  await assert.rejects(fewbits.compress(wave(4), { abs: -1, device }), RangeError);
  await assert.rejects(fewbits.gemv(wave(2, 4), wave(3), { device }), RangeError);
});
