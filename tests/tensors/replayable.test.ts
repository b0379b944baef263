import assert from "node:assert/strict";
import * as fewbits from "../../mod.ts";
import { Gpu } from "../../src/gpu/gpu.ts";
import { cramped, testOnBoth, testOnGpu } from "../support/backends.ts";
import { assertSameTensor, matrix } from "../support/checks.ts";
import { gaussian } from "../support/inputs.ts";

const { dequantize, disposeAll, download, gemm, gemv, quantize, replayable, upload } = fewbits;

const weightsOn = (device, rows = 64, cols = 64) =>
  quantize(matrix(rows, cols), "q4_0", { device, resident: true });

/** Checks that `replayed` gives for `x` what `work` does. */
async function assertReplays(replayed, work, x, device) {
  using resident = await upload(x, { device });
  using expected = await work(resident);
  for (const input of [x, resident]) {
    using actual = await replayed(input);
    assertSameTensor(await download(actual), await download(expected));
  }
}

testOnBoth("a replay gives what the calls would, and a GPU runs them once", async (device) => {
  using up = await weightsOn(device, 128, 64), down = await weightsOn(device, 64, 128);
  const work = async (x) => {
    using bias = await upload(gaussian(128), { device });
    using hidden = await gemv(up, x, { bias, output: "f16" });
    return await gemv(down, hidden);
  };
  let runs = 0;
  using replayed = replayable((x) => (runs++, work(x)), { device });
  for (const seed of [1, 2, 3]) await assertReplays(replayed, work, gaussian(64, seed), device);
  assert.equal(runs, device === "cpu" ? 6 : 1);
});

testOnGpu("a replay works where the calls must split", async () => {
  using weights = await weightsOn(cramped, 300, 1024);
  const work = (x) => gemm(weights, x);
  using replayed = replayable(work, { device: cramped });
  for (const seed of [1, 2]) await assertReplays(replayed, work, matrix(20, 1024, seed), cramped);
});

testOnBoth("inputs of another shape or type start afresh", async (device) => {
  using weights = await upload(matrix(8, 64), { device });
  const work = (x) => gemm(weights, x);
  using replayed = replayable(work, { device });
  for (const x of [gaussian(64), matrix(2, 64), Float16Array.from(gaussian(64)), gaussian(64, 5)]) {
    await assertReplays(replayed, work, x, device);
  }
});

testOnBoth("calls that run together each get their own results", async (device) => {
  using weights = await weightsOn(device);
  const both = (a, b) => Promise.all([gemv(weights, a), gemv(weights, b)]);
  using replayed = replayable(both, { device });
  const [bystander, ...pairs] = await Promise.all([
    gemv(weights, gaussian(64, 9)),
    ...[0, 2, 4].map((seed) => replayed(gaussian(64, seed), gaussian(64, seed + 1))),
  ]);
  assertSameTensor(bystander, await gemv(weights, gaussian(64, 9)));
  for (const [seed, result] of pairs.flat().entries()) {
    assertSameTensor(await download(result), await gemv(weights, gaussian(64, seed)));
    result.dispose();
  }
});

testOnBoth("one replayable function can call another", async (device) => {
  using weights = await weightsOn(device);
  using once = replayable((x) => gemv(weights, x));
  const work = async (x) => await once(await once(x));
  using twice = replayable(work, { device });
  for (const seed of [1, 2]) await assertReplays(twice, work, gaussian(64, seed), device);
});

testOnBoth("a fault in one replay belongs to its results alone", async (device) => {
  const work = (x) => quantize(x, "nf4");
  using replayed = replayable(work, { device });
  const faulty = replayed(gaussian(64).with(3, NaN));
  faulty.catch(() => {});
  await assertReplays(replayed, work, gaussian(64), device);
  await assert.rejects(faulty.then(download), /the value at \[3\] is NaN/);
  await assertReplays(replayed, work, gaussian(64, 2), device);
});

testOnBoth("what a replay could not repeat is refused", async (device) => {
  using weights = await weightsOn(device);
  const x = gaussian(64);
  for (
    const [work, message] of [
      [
        (x) => download(x),
        /Cannot download: a replayable function cannot bring values to the host/,
      ],
      [(x) => gemv(weights, x, { resident: false }), /cannot bring values to the host/],
      [(y) => gemv(weights, y, { bias: x }), /cannot use a tensor on the host/],
      [() => dequantize(weights), /not one that is independent of them/],
      [() => 3, /must return a tensor that it computed from its inputs/],
    ]
  ) await assert.rejects(replayable(work, { device })(x), message);
  await assert.rejects(replayable(dequantize)(weights), /an input is quantized/);
  assert.throws(() => replayable(), /Cannot replay: expected a function/);
});

testOnGpu("a call that waits for the GPU is refused", async (device) => {
  const replayed = replayable((x) => quantize(x, { name: "nf4", doubleQuant: true }), { device });
  await assert.rejects(replayed(gaussian(64)), /Cannot quantize: it waits for the GPU/);
});

testOnBoth("a replay is refused once a tensor that it uses is disposed", async (device) => {
  for (const make of [weightsOn, (device) => upload(matrix(8, 64), { device })]) {
    for (const dispose of [(weights) => weights.dispose(), disposeAll]) {
      const weights = await make(device);
      using replayed = replayable((x) => gemv(weights, x), { device });
      (await replayed(gaussian(64))).dispose();
      dispose(weights);
      await assert.rejects(replayed(gaussian(64)), /the tensor has been disposed/);
    }
  }
});

testOnGpu(
  "a replayable function frees what it computed, and the rest with itself",
  async (device) => {
    using weights = await weightsOn(device);
    await gemv(weights, gaussian(64));
    const { storage } = Gpu.of(device);
    const before = storage.lentBytes;
    let hidden;
    const replayed = replayable(async (x) => gemv(weights, hidden = await gemv(weights, x)), {
      device,
    });
    (await replayed(gaussian(64))).dispose();
    assert(hidden.disposed);
    replayed.dispose();
    await assert.rejects(
      replayable((x) => gemv(weights, x).then(download), { device })(gaussian(64)),
    );
    assert.equal(storage.lentBytes, before);
  },
);

testOnBoth(
  "a replay may be fed its own result, and return an input or one tensor twice",
  async (device) => {
    using weights = await weightsOn(device);
    using replayed = replayable(async (a, b) => {
      const y = await gemv(weights, a, { bias: b });
      return [await gemv(weights, y), y, y, b];
    });
    let x = await upload(gaussian(64), { device });
    for (let round = 0; round < 3; round++) {
      const { data } = await download(x);
      const y = await gemv(weights, data, { bias: data });
      const expected = [await gemv(weights, y), y, y, { data, shape: [64] }];
      const results = await replayed(x, x);
      x.dispose();
      for (const [i, result] of results.entries()) {
        assertSameTensor(
          await download(result),
          expected[i],
        );
      }
      x = results[0];
    }
  },
);
