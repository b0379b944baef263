import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { dequantize, download, gemv, GpuTensor, quantize, upload } from "../../mod.ts";
import { Gpu } from "../../src/gpu/gpu.ts";
import { cramped, plainDevice, testOnBoth, testOnGpu } from "../support/backends.ts";
import { assertProduct, assertSame, assertSameTensor, matrix } from "../support/checks.ts";
import { gaussian } from "../support/inputs.ts";

const cpu = { device: "cpu" };

testOnBoth("a resident tensor is a copy, of any float type and length", async (device) => {
  for (const type of [Float16Array, Float32Array, Float64Array]) {
    for (const length of [0, 1, 1001]) {
      const data = type.from(gaussian(length));
      using resident = await upload(data, { device });
      const original = data.slice();
      data.fill(7);
      (await download(resident)).data.fill(8);
      assertSameTensor(await download(resident), { data: original, shape: [length] });
    }
  }
});

testOnBoth("a fill value goes to the device and back", async (device) => {
  const field = { data: Float32Array.of(1, -999), shape: [2], fillValue: -999 };
  using resident = await upload(field, { device });
  assert.equal(resident.fillValue, -999);
  assertSameTensor(await download(resident), field);
});

testOnBoth("a result lives where the last tensor does, unless told otherwise", async (device) => {
  const q = await quantize(matrix(45, 512), "q4_0", cpu);
  const x = gaussian(512);
  using weights = await upload(q, { device });
  using vector = await upload(x, { device });
  using bias = await upload(gaussian(45), { device });
  const isResident = async (call) => {
    const result = await call;
    result.dispose?.();
    return result instanceof GpuTensor;
  };
  assert.equal(await isResident(gemv(weights, x)), false);
  assert.equal(await isResident(gemv(q, x, { bias })), false);
  assert.equal(await isResident(gemv(q, vector)), true);
  assert.equal(await isResident(gemv(weights, x, { resident: true })), true);
  assert.equal(await isResident(gemv(weights, vector, { resident: false })), false);
  assert.equal(await isResident(dequantize(weights)), true);
  assert.equal(await isResident(quantize(vector, "q4_0")), true);
});

testOnGpu("a chain of a thousand products waits for the GPU once", async (device) => {
  const shift = new Float32Array(32 * 32).map((_, i) => i % 32 === ((i >> 5) + 1) % 32 ? -8 : 0);
  using weights = await quantize({ data: shift, shape: [32, 32] }, "q4_0", {
    device,
    resident: true,
  });
  const start = gaussian(32);
  let x = await upload(start, { device });
  const { queue } = Gpu.of(device);
  const { mapAsync } = GPUBuffer.prototype;
  let waits = 0;
  GPUBuffer.prototype.mapAsync = queue.drain = () => waits++;
  try {
    for (let link = 0; link < 1000; link++) {
      using previous = x;
      x = await gemv(weights, previous, { alpha: -1 / 8 });
    }
  } finally {
    GPUBuffer.prototype.mapAsync = mapAsync;
    delete queue.drain;
  }
  assert.equal(waits, 0);
  assertSame((await download(x)).data, start.map((_, i) => start[(i + 1000) % 32]));
  x.dispose();
});

testOnGpu("a long chain of quantizations holds few flags, and keeps its fault", async (device) => {
  const { storage } = Gpu.of(device);
  using faulty = await quantize(gaussian(32).with(3, NaN), "q8_0", { device, resident: true });
  let x = await dequantize(faulty);
  const before = storage.lentBytes;
  for (let link = 0; link < 600; link++) {
    using previous = x;
    using q = await quantize(previous, "q8_0");
    x = await dequantize(q);
  }
  assert(storage.lentBytes - before <= 256 * 256, `${storage.lentBytes - before} bytes more`);
  await assert.rejects(download(x), /the value at \[3\] is NaN/);
  x.dispose();
});

testOnBoth(
  "calls that run together, some of them failing, do not disturb each other",
  async (device) => {
    await Promise.all(Array.from({ length: 24 }, async (_, seed) => {
      const [weights, x] = [matrix(45, 512, seed), gaussian(512, seed + 100)];
      if (seed % 6 === 0) {
        weights.data[seed] = NaN;
        return await assert.rejects(
          quantize(weights, "q4_0", { device }),
          new RegExp(`0, ${seed}]`),
        );
      }
      const q = await quantize(weights, "q4_0", { device });
      assertSameTensor(q, await quantize(weights, "q4_0", cpu));
      await assertProduct(await gemv(q, x, { device }), q, x);
    }));
  },
);

testOnBoth("a disposed tensor is refused, and disposing twice is harmless", async (device) => {
  const resident = await upload(gaussian(32), { device });
  resident.dispose();
  resident.dispose();
  assert(resident.disposed);
  for (const call of [download, dequantize, upload, (x) => gemv(matrix(1, 32), x)]) {
    await assert.rejects(call(resident), /the tensor has been disposed/);
  }
});

testOnGpu("disposing of a tensor under a running call rejects that call", async (device) => {
  const resident = await upload(gaussian(32), { device });
  const running = dequantize(resident);
  resident.dispose();
  await assert.rejects(running, /disposed before the call had resolved/);
});

testOnGpu("calls give back the memory they took, whether they succeed or fail", async (device) => {
  const { storage, staging } = Gpu.of(device);
  const [weights, x] = [matrix(45, 512), gaussian(512)];
  const work = async () => {
    await gemv(await quantize(weights, "nf4", { device }), x, { device });
    using resident = await upload(weights, { device });
    await gemv(resident, x);
    using q = await quantize(resident, "q4_0");
    await download(q);
    await assert.rejects(quantize(weights.data.with(3, NaN), "q4_0", { device }));
  };
  await work();
  const before = storage.lentBytes;
  await work();
  assert(storage.lentBytes <= before, `${storage.lentBytes - before} bytes more`);
  assert.equal(staging.lentBytes, 0);
});

testOnGpu("mixing devices is refused", async (device) => {
  using here = await upload(matrix(1, 32), { device });
  using there = await upload(gaussian(32), { device: cramped });
  await assert.rejects(gemv(here, there), /lives on another device/);
  await assert.rejects(dequantize(here, cpu), /lives on another device/);
});

testOnGpu("tensors on a destroyed device say why they are gone", async () => {
  const device = await plainDevice();
  using resident = await upload(gaussian(32), { device });
  device.destroy();
  await assert.rejects(download(resident), /Cannot download: the GPU device was destroyed/);
});

testOnGpu(
  "a download of several rounds gives every value, and frees its buffers",
  async (device) => {
    const data = new Float32Array(34e6);
    for (let i = 0; i < data.length; i += 997) data[i] = i + 1;
    using resident = await upload(data, { device });
    assert(Buffer.from((await download(resident)).data.buffer).equals(Buffer.from(data.buffer)));
    assert.equal(Gpu.of(device).staging.lentBytes, 0);
  },
);
