// A product that a matrix has seen before only queues its commands again.

import assert from "node:assert/strict";
import { disposeAll, download, gemm, gemv, quantize, upload } from "../../mod.ts";
import { Gpu } from "../../src/gpu/gpu.ts";
import { plainDevice, testOnGpu } from "../support/backends.ts";
import { assertSameTensor, matrix } from "../support/checks.ts";
import { gaussian } from "../support/inputs.ts";

const weightsOn = (device, seed) =>
  quantize(matrix(64, 64, seed), "q4_0", { device, resident: true });

testOnGpu("a repeated product follows its inputs and its options", async (device) => {
  using weights = await weightsOn(device, 1);
  using bias = await upload(gaussian(64, 2), { device });
  const variants = [{}, { alpha: 2 }, { bias }, { output: "f16" }, { alpha: 0 }, { alpha: -0 }];
  for (const [seed, options] of variants.flatMap((each) => [each, each, {}]).entries()) {
    const values = gaussian(64, seed);
    using x = await upload(values, { device });
    using y = await gemv(weights, x, options);
    assertSameTensor(await download(y), await gemv(weights, values, options));
    y.dispose();
    using row = await upload({ data: values, shape: [1, 64] }, { device });
    using batch = await gemm(weights, row, options);
    assert.deepEqual(batch.shape, [1, 64]);
  }
});

testOnGpu("a repeated product leaves the results that are still held alone", async (device) => {
  using weights = await weightsOn(device, 1);
  using held = new DisposableStack();
  const results = [];
  for (let seed = 0; seed < 8; seed++) {
    using x = await upload(gaussian(64, seed), { device });
    (await gemv(weights, x)).dispose();
    results.push(held.use(await gemv(weights, x)));
  }
  for (const [seed, y] of results.entries()) {
    assertSameTensor(await download(y), await gemv(weights, gaussian(64, seed)));
  }
});

testOnGpu("a repeated product carries the faults of its operands", async (device) => {
  const faulty = { data: gaussian(64 * 64).with(3, NaN), shape: [64, 64] };
  using weights = await quantize(faulty, "q4_0", { device, resident: true });
  using x = await upload(gaussian(64), { device });
  (await gemv(weights, x)).dispose();
  using y = await gemv(weights, x);
  weights.dispose();
  await assert.rejects(download(y), /the value at \[0, 3\] is NaN/);
});

testOnGpu("each matrix writes a buffer of its own, and binds it once", async (device) => {
  using first = await weightsOn(device, 1), second = await weightsOn(device, 2);
  using x = await upload(gaussian(64), { device });
  const { bindGroups } = Gpu.of(device).queue;
  const written = [];
  bindGroups.of = (bindings) => {
    const { pipeline, windows } = bindings;
    written.push(windows[pipeline.storage.findIndex(({ name }) => name === "results")].pooled);
    return bindGroups.constructor.prototype.of.call(bindGroups, bindings);
  };
  try {
    for (const weights of [first, second, first, second]) (await gemv(weights, x)).dispose();
  } finally {
    delete bindGroups.of;
  }
  assert.equal(written.length, 2);
  assert.notEqual(written[0], written[1]);
});

testOnGpu("a matrix gives its buffers up with itself, or when the GPU is full", async () => {
  const device = await plainDevice({ memoryBytes: 8192 });
  const { storage } = Gpu.of(device);
  const weights = await upload(await quantize(matrix(64, 64), "q4_0", { device: "cpu" }), {
    device,
  });
  const x = await upload(gaussian(64), { device });
  const multiply = async () => {
    using y = await gemv(weights, x);
    return await download(y);
  };
  const expected = await multiply();
  assert(storage.reservedBytes > 0);
  await assert.rejects(upload(gaussian(4096), { device }), { code: "OUT_OF_MEMORY" });
  assert.equal(storage.reservedBytes, 0);
  assertSameTensor(await multiply(), expected);
  weights.dispose();
  assert.equal(storage.reservedBytes, 0);
  disposeAll();
  assert.equal(storage.lentBytes, 256); // The placeholder.
});

testOnGpu("a product is repeated rightly once its parameters are overwritten", async (device) => {
  using weights = await weightsOn(device, 1);
  using x = await upload(gaussian(64), { device });
  const multiply = async () => {
    using y = await gemv(weights, x);
    return await download(y);
  };
  const expected = await multiply();

  const { bindGroups } = Gpu.of(device).queue;
  const of = bindGroups.of.bind(bindGroups);
  let last;
  bindGroups.of = (bindings) => of(last = bindings);
  (await gemv(weights, x, { alpha: 2 })).dispose();
  delete bindGroups.of;
  // Twice, so that every slot holds something else.
  const end = bindGroups.generation + 2;
  for (let word = 0; bindGroups.generation < end; word++) {
    of({ ...last, structs: last.structs.map(() => [word]) });
  }
  assertSameTensor(await multiply(), expected);
});

testOnGpu(
  "disposeAll at any moment of a product never has a submission refused",
  async (device) => {
    const q = await quantize(matrix(64, 64), "q4_0", { device: "cpu" });
    await gemv(q, gaussian(64), { device }); // Compiles.
    for (let delay = 0; delay < 40; delay++) {
      const [weights, x] = [await upload(q, { device }), await upload(gaussian(64), { device })];
      const victim = gemv(weights, x).then(() => "done", ({ message }) => message);
      for (let tick = 0; tick < delay; tick++) await undefined;
      disposeAll();
      assert.match(await victim, /^done$|was disposed before the call had resolved/);
      const verdicts = new Set();
      Gpu.of(device).queue.encoder(verdicts);
      Gpu.of(device).queue.flush();
      const [verdict] = verdicts;
      await verdict.submitted;
      assert.ifError(verdict.error);
    }
  },
);

testOnGpu("a remembered call excuses no wrong one on the same buffers", async (device) => {
  using weights = await weightsOn(device, 1);
  using bias = await upload(gaussian(64), { device });
  for (const [shape, wrong] of [[[64]], [[63], true], [[2, 32], true], [[64, 1]]]) {
    using x = await upload({ data: gaussian(shape[0] * (shape[1] ?? 1)), shape }, { device });
    const call = gemv(weights, x, { bias }).then((y) => y.dispose());
    await (wrong ? assert.rejects(call, /need a vector of 64 values/) : call);
    if (shape[1] === 1) await assert.rejects(gemm(weights, x, { bias }), /need activations of/);
  }
});

testOnGpu("products that come round again start a pass, but one alone does not", async (device) => {
  using held = new DisposableStack();
  const all = [];
  while (all.length < 4) all.push(held.use(await weightsOn(device, all.length)));
  const x = held.use(await upload(gaussian(64), { device }));
  const { queue } = Gpu.of(device);
  async function passesFor(matrices) {
    let passes = 0;
    queue.flush();
    queue.timestamps = () => void passes++;
    for (const weights of matrices) (await gemv(weights, x)).dispose();
    queue.timestamps = undefined;
    return passes;
  }
  assert.equal(await passesFor([...all, ...all, ...all]), 3);
  assert.equal(await passesFor(Array(12).fill(all[0])), 1);
});
