// What release 0.1.0 stored opens with the same values, and its formats keep their bytes.

import assert from "node:assert/strict";
import { testOnGpu } from "../support/backends.ts";
import { describeFile, describeStream, hashQuantized } from "./cases.ts";
import hashes from "./hashes.json" with { type: "json" };

for (const [name, expected] of Object.entries(hashes.streams)) {
  Deno.test(`the released stream ${name} decodes to the same values`, async () => {
    assert.equal(await describeStream(name, "cpu"), expected);
  });
}

testOnGpu("released streams in both modes decode to the same values", async (device) => {
  for (const name of ["masked_f32.fast.fwb", "masked_f32.small.fwb"]) {
    assert.equal(await describeStream(name, device), hashes.streams[name]);
  }
});

for (const [name, expected] of Object.entries(hashes.files)) {
  Deno.test(`the released file ${name} holds the same tensors`, async () => {
    assert.deepEqual(await describeFile(name), expected);
  });
}

for (const [format, ways] of Object.entries(hashes.quantized)) {
  Deno.test(`${format} quantizes to the released bytes`, async () => {
    for (const [way, expected] of Object.entries(ways)) {
      assert.equal(await hashQuantized(format, way), expected, way);
    }
  });
}
