// Running out of memory, losing the device, and forgetting to dispose.

import assert from "node:assert/strict";
import {
  compress,
  decompress,
  defaultDevice,
  dequantize,
  disposeAll,
  download,
  gemm,
  gemv,
  quantize,
  upload,
} from "../../mod.ts";
import { Gpu } from "../../src/gpu/gpu.ts";
import { plainDevice, testOnGpu } from "../support/backends.ts";
import { assertProduct, assertSame, assertSameTensor, matrix } from "../support/checks.ts";
import { gaussian } from "../support/inputs.ts";

const cpu = { device: "cpu" };

testOnGpu("calls from host to host go on in smaller pieces when memory is short", async () => {
  const device = await plainDevice({ bindingBytes: 1 << 22, memoryBytes: 400_000 });
  const weights = matrix(2048, 512); // Even quantized, it does not fit.
  for (const format of ["q4_0", "nf4"]) {
    const expected = await quantize(weights, format, cpu);
    assertSameTensor(await quantize(weights, format, { device }), expected);
    const half = { output: "f16" };
    assertSameTensor(
      await dequantize(expected, { device, ...half }),
      await dequantize(expected, { ...cpu, ...half }),
    );
    const x = matrix(2, 512, 2);
    await assertProduct(await gemm(expected, x, { device }), expected, x.data);
  }
  weights.data[2000 * 512] = NaN;
  await assert.rejects(quantize(weights, "q4_0", { device }), /\[2000, 0\] is NaN/);
  assert(Gpu.of(device).storage.lentBytes <= 256);
  device.destroy();
});

testOnGpu("compress and decompress go on too, and give the same bytes", async () => {
  const device = await plainDevice({ bindingBytes: 1 << 24, memoryBytes: 3 << 20 });
  const field = matrix(1024, 1024);
  const options = { abs: 0.01, mode: "fast" };
  const bytes = await compress(field, { ...options, ...cpu });
  assertSame(await compress(field, { ...options, device }), bytes);
  assertSame((await decompress(bytes, { device })).data, (await decompress(bytes, cpu)).data);
  device.destroy();
});

testOnGpu("a call with no room for even one chunk says that memory is short", async () => {
  const device = await plainDevice({ memoryBytes: 400_000 });
  await assert.rejects(
    compress(matrix(512, 512), { abs: 0.01, device }),
    /^RangeError: Cannot compress: the GPU has no room .* disposeAll\(\)$/,
  );
  device.destroy();
});

testOnGpu("upload names the size it needed, the bytes held, and disposeAll", async () => {
  const device = await plainDevice({ memoryBytes: 400_000 });
  const forgotten = await upload(new Float32Array(65_536), { device });
  const more = new Float32Array(50_000);
  await assert.rejects(
    upload(more, { device }),
    /^RangeError: Cannot upload: .* 200000 more bytes beside the 262144 .* disposeAll\(\)$/,
  );
  await download(forgotten);
  disposeAll();
  await assert.rejects(download(forgotten), /has been disposed/);
  forgotten.dispose();
  const { storage, staging } = Gpu.of(device);
  assert.equal(storage.lentBytes + storage.idleBytes + staging.idleBytes, 0);
  using fits = await upload(more, { device });
  assertSame((await download(fits)).data, more);
  device.destroy();
});

testOnGpu(
  "when the shared device is lost, its calls reject and the next opens another",
  async () => {
    const first = await defaultDevice();
    using resident = await upload(gaussian(32));
    const pending = quantize(matrix(45, 512), "q4_0");
    first.destroy();
    await assert.rejects(pending, /Cannot quantize: the GPU device was destroyed/);
    await assert.rejects(gemv(matrix(1, 32), resident), /destroyed, and its tensors with it/);
    assert.equal((await quantize(matrix(45, 512), "q4_0")).data.length, 45 * 16 * 18);
    assert.notEqual(await defaultDevice(), first);
  },
);

testOnGpu("an aborted call frees what it took", async () => {
  const device = await plainDevice({ bindingBytes: 65536 });
  const stop = new AbortController();
  const onProgress = ({ done, total }) => done > total / 2 && stop.abort();
  await assert.rejects(
    quantize(matrix(512, 512), "q4_0", { device, resident: true, signal: stop.signal, onProgress }),
    { name: "AbortError" },
  );
  assert(Gpu.of(device).storage.lentBytes <= 256);
  device.destroy();
});

testOnGpu("collection frees a forgotten tensor, and a forgotten adapter does no harm", async () => {
  const url = (path) => import.meta.resolve(`../../${path}`);
  const script = `
    import { quantize } from "${url("mod.ts")}";
    import { Gpu } from "${url("src/gpu/gpu.ts")}";
    const collect = async () => {
      for (let i = 0; i < 5; i++) await new Promise((resume) => setTimeout(resume, gc()));
    };
    const device = await navigator.gpu.requestAdapter().then((adapter) => adapter.requestDevice());
    await collect();
    await quantize(new Float32Array(1e5), "q4_0", { device, resident: true }).then(() => {});
    const { storage } = Gpu.of(device);
    const held = storage.lentBytes;
    await collect();
    console.log(JSON.stringify([held, storage.lentBytes]));`;
  const args = ["eval", "--v8-flags=--expose-gc", script];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args }).output();
  const [held, left] = JSON.parse(new TextDecoder().decode(stdout));
  assert(held > 50_000 && left <= 256, `${held} and then ${left} bytes`);
});
