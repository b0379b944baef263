// Inputs that are changed or taken away while a call is pending.

import assert from "node:assert/strict";
import { compress, decompress, dualDequantize, dualQuantize, prequantize } from "../../mod.ts";
import { cramped, testOnBoth, testOnGpu } from "../support/backends.ts";
import { assertKeepsBound, assertSameBytes, hills, MODES, rawBits } from "./support.ts";

/** Compresses a smooth field whose start turns into noise between the two passes of "small". */
async function compressChanging(device) {
  const field = hills([2, 9000]);
  const onProgress = ({ done, total }) => {
    if (done > 0.49 * total) field.data.set([...rawBits(Float32Array, 20), NaN, Infinity]);
  };
  const bytes = await compress(field, { abs: 1e-3, device, onProgress });
  assertKeepsBound(field.data, (await decompress(bytes, { device: "cpu" })).data, { abs: 1e-3 });
  return bytes;
}

Deno.test("values that the fitted coder cannot code are stored plainly", async () => {
  await compressChanging("cpu");
});

// Only a field larger than a binding is read from the host twice.
testOnGpu("so they are by a kernel", async () => {
  assertSameBytes(await compressChanging(cramped), await compressChanging("cpu"));
});

testOnBoth("a stream that is overwritten, even by a sound one, is an error", async (device) => {
  for (const mode of MODES) {
    const field = hills([300]);
    const bytes = await compress(field, { abs: 2 ** -8, mode, device: "cpu" });
    const pending = decompress(bytes, { device });
    bytes.fill(255);
    await assert.rejects(pending, { code: "DAMAGED_FILE" });
  }
  const [first, second] = await Promise.all(
    [1, 2].map((seed) => compress(rawBits(Float32Array, 50, seed), { abs: 0, device: "cpu" })),
  );
  assert.equal(first.length, second.length);
  const pending = decompress(first, { device });
  first.set(second);
  await assert.rejects(pending, { code: "DAMAGED_FILE" });
});

testOnBoth("an input that is transferred, before or during a call, is an error", async (device) => {
  const options = { rel: 1e-3, device };
  const inputs = async () => {
    const { data } = hills([300]);
    const onCpu = { ...options, device: "cpu" };
    const [bytes, coded] = [await compress(data, onCpu), await dualQuantize(data, onCpu)];
    return { data, bytes, coded, buffers: [data.buffer, bytes.buffer, coded.codes.buffer] };
  };
  const calls = [
    ({ data }) => compress(data, options),
    ({ data }) => prequantize(data, options),
    ({ data }) => dualQuantize(data, options),
    ({ bytes }) => decompress(bytes, { device }),
    ({ bytes }) => decompress(bytes.buffer, { device }),
    ({ coded }) => dualDequantize(coded, { device }),
  ];
  const detached = { name: "TypeError", message: /^Cannot .* an array's buffer/ };
  for (const call of calls) {
    const given = await inputs();
    const pending = call(given);
    for (const buffer of given.buffers) buffer.transfer();
    await assert.rejects(pending, detached);
    await assert.rejects(call(given), detached);
  }
});
