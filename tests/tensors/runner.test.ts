// What the runner gives every operation: checked options, borrowed inputs, progress and error codes.

import assert from "node:assert/strict";
import * as fewbits from "../../mod.ts";
import { plainDevice, testOnBoth, testOnGpu } from "../support/backends.ts";
import { matrix } from "../support/checks.ts";
import { gaussian } from "../support/inputs.ts";
import { warningsOf } from "../support/warnings.ts";

const { dequantize, disposeAll, download, gemv, hasErrorCode, quantize, upload } = fewbits;
const cpu = { device: "cpu" };
const abs = 0.1;

/** Each operation that reads an array of 64 floats. */
const READERS = {
  upload,
  dequantize,
  quantize: (x, options) => quantize(x, "q4_0", options),
  gemv: (x, options) => gemv(matrix(2, 64), x, options),
  gemm: (x, options) => fewbits.gemm({ data: x, shape: [2, 32] }, matrix(1, 32), options),
  compare: (x, options) => fewbits.compare(gaussian(64), x, options),
  fitCodebook: fewbits.fitCodebook,
  estimateQuantiles: fewbits.estimateQuantiles,
  compress: (x, options) => fewbits.compress(x, withBound(options)),
  prequantize: (x, options) => fewbits.prequantize(x, withBound(options)),
  dualQuantize: (x, options) => fewbits.dualQuantize(x, withBound(options)),
};

function withBound(options) {
  return options?.constructor === Object ? { abs, ...options } : options;
}

Deno.test("every operation warns of an unknown option once, and goes on", async () => {
  const stream = await fewbits.compress(gaussian(64), { abs, ...cpu });
  const coded = await fewbits.dualQuantize(gaussian(64), { abs, ...cpu });
  const calls = {
    ...READERS,
    download,
    decompress: (_, options) => fewbits.decompress(stream, options),
    dualDequantize: (_, options) => fewbits.dualDequantize(coded, options),
  };
  for (const [name, call] of Object.entries(calls)) {
    const once = () => call(gaussian(64), { ...cpu, [`${name}Turbo`]: true });
    const warnings = await warningsOf(() => once().then(once));
    assert.equal(warnings.length, 1, name);
    assert.match(warnings[0], RegExp(`unknown option "${name}Turbo".* The options are .*device`));
  }
});

Deno.test("a misspelt option is told its nearest name", async () => {
  const x = gaussian(64);
  for (
    const [call, name, nearest] of [
      [READERS.gemv, "biases", "bias"],
      [READERS.compress, "fill_value", "fillValue"],
      [READERS.compare, "fillvalue", "fillValue"],
      [READERS.fitCodebook, "blocksize", "blockSize"],
      [READERS.quantize, "blocksize", "blockSize"],
      [READERS.quantize, "double_quant", "doubleQuant"],
      [READERS.dequantize, "ouput", "output"],
    ]
  ) {
    const [warning] = await warningsOf(() => call(x, { ...cpu, [name]: 1 }));
    assert.match(warning, RegExp(`"${name}".* Did you mean "${nearest}"`));
  }
});

Deno.test("options that are no object, and a signal that is none, are refused", async () => {
  for (const [name, call] of Object.entries(READERS)) {
    for (const options of ["best", 3, [], gaussian(2), AbortSignal.abort()]) {
      await assert.rejects(call(gaussian(64), options), /^TypeError: Cannot .*: the options/, name);
    }
    await assert.rejects(call(gaussian(64), null), /Error: Cannot /, name);
    const signal = new AbortController();
    await assert.rejects(call(gaussian(64), { signal }), /AbortSignal, not AbortController/, name);
    await assert.rejects(call(gaussian(64), { onProgress: true }), /must be a function/, name);
  }
});

testOnBoth("an input that is detached before or during a call is an error", async (device) => {
  for (const [name, call] of Object.entries(READERS)) {
    const x = gaussian(64).slice();
    const pending = call(x, { device });
    x.buffer.transfer();
    await assert.rejects(pending, /^TypeError: Cannot .*: an array's buffer was detached/, name);
    await assert.rejects(call(x, { device }), /: an array's buffer is detached/, name);
  }
  const q = await quantize(matrix(2, 64), "nf4", cpu);
  const pending = dequantize(q, { device });
  q.data.buffer.transfer();
  await assert.rejects(pending, /detached or resized while the call was pending/);
});

Deno.test("an input that shrinks during a call is an error", async () => {
  const calls = {
    ...READERS,
    importance: (x, options) => quantize(gaussian(64), "q4_0", { ...options, importance: x }),
    activations: (x, options) => quantize(gaussian(64), "q4_0", { ...options, activations: x }),
    bias: (x, options) => gemv(matrix(64, 2), gaussian(2), { ...options, bias: x }),
  };
  for (const [name, call] of Object.entries(calls)) {
    const buffer = new ArrayBuffer(256, { maxByteLength: 256 });
    const pending = call(new Float32Array(buffer).fill(1), cpu);
    buffer.resize(128);
    await assert.rejects(pending, /detached or resized/, name);
  }
});

testOnBoth("progress never goes back, and ends at its total", async (device) => {
  const calls = {
    ...READERS,
    narrowed: (x, options) => dequantize(x, { ...options, output: "f16" }),
  };
  for (const [name, call] of Object.entries(calls)) {
    const shares = [];
    const onProgress = ({ done, total }) => shares.push(done / total);
    (await call(gaussian(64), { device, onProgress })).dispose?.();
    assert.deepEqual(shares, shares.toSorted((a, b) => a - b), name);
    assert.equal(shares.at(-1), 1, name);
  }
});

testOnBoth("a value that a format cannot hold has a code", async (device) => {
  for (const value of [NaN, Infinity, 1e30]) {
    await assert.rejects(quantize(gaussian(32).with(3, value), "q4_0", { device }), {
      name: "RangeError",
      code: "VALUE_OUT_OF_RANGE",
    });
  }
  const mistake = await quantize(gaussian(32), "q4_0", { effort: "most" }).catch((error) => error);
  assert(mistake instanceof RangeError && !hasErrorCode(mistake, "VALUE_OUT_OF_RANGE"));
});

testOnGpu("a full GPU and a lost one have codes", async () => {
  const device = await plainDevice({ memoryBytes: 4096 });
  await assert.rejects(upload(gaussian(2048), { device }), {
    name: "RangeError",
    code: "OUT_OF_MEMORY",
  });
  using resident = await upload(gaussian(32), { device });
  device.destroy();
  await assert.rejects(download(resident), { name: "Error", code: "DEVICE_LOST" });
});

testOnGpu(
  "disposeAll at any moment of one call leaves a call from host to host alone",
  async (device) => {
    const q = await quantize(
      { data: new Float32Array(2048).fill(1), shape: [8, 256] },
      "q4_0",
      cpu,
    );
    const x = new Float32Array(256).fill(1);
    const ticks = async (count) => {
      while (count--) await undefined;
    };
    for (const lead of [0, 20, 40]) {
      for (let delay = 0; delay < 24; delay++) {
        const resident = await upload(q, { device });
        const bystander = gemv(q, x, { device });
        await ticks(lead);
        const victim = gemv(resident, x).then(({ data }) => data[0], ({ message }) => message);
        await ticks(delay);
        disposeAll();
        assert.equal((await bystander).data[0], 256);
        assert.match(String(await victim), /^256$|was disposed before the call had resolved/);
      }
    }
  },
);
