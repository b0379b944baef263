// What holds for every row of the format table.

import assert from "node:assert/strict";
import {
  bitsPerWeight,
  byteLength,
  dequantize,
  describeFormat,
  download,
  formatNames,
  quantize,
  upload,
} from "../../mod.ts";
import { testOnBoth, testOnGpu, testOption } from "../support/backends.ts";
import { assertSame, assertSameTensor, matrix, roundTrip, sqnr } from "../support/checks.ts";
import { edgeCases, heavyTailed, withinRange } from "../support/inputs.ts";
import { squaredError } from "../support/vectors.ts";
import { warningsOf } from "../support/warnings.ts";

const weights = matrix(20, 512, 2, heavyTailed);
const VARIANTS = [{ name: "nf4", doubleQuant: true }, { name: "int4", symmetric: false }];
/** Their scales, or the floats themselves, have three bits of fraction or fewer. */
const COARSE = ["mxfp4", "nvfp4", "f8_e4m3", "f8_e5m2"];

for (const format of [...formatNames, ...VARIANTS]) {
  const name = typeof format === "string" ? format : Object.values(format).join(" ");
  const { family, blockSize, ggml } = describeFormat(format);
  const awkward = withinRange(name, edgeCases());

  testOnGpu(`${name} agrees with its plain definition`, async (device) => {
    const expected = await quantize(weights, format, { device: "cpu" });
    const values = (await dequantize(expected, { device: "cpu" })).data;
    using resident = await upload(expected, { device });
    assertSameTensor(await download(resident), expected, "download");
    assertSame((await dequantize(resident, { resident: false })).data, values, "dequantize");
    if (!ggml) assertSameTensor(await quantize(weights, format, { device }), expected, "quantize");
    else if (family !== "float") {
      const found = sqnr(weights.data, await roundTrip(weights, format, { device }));
      assert(Math.abs(found - sqnr(weights.data, values)) < 0.02);
    }
  });

  testOnBoth(`${name} keeps zeros, and holds constants and awkward blocks`, async (device) => {
    const constants = [0, 1, -3, 0.4];
    const data = Float32Array.from({ length: 16 * 512 }, (_, i) => constants[(i >> 9) % 4]);
    // Double quantization shifts every scale by their mean, so there no block stands alone.
    const tolerance = format.doubleQuant
      ? () => 0.03
      : (x) => (COARSE.includes(name) ? 0.1 : 0.01) * Math.abs(x);
    const withinRows = name === "dynamic8" ? { name, blockSize: 512 } : format;
    const back = await roundTrip({ data, shape: [16, 512] }, withinRows, { device });
    back.forEach((value, i) => {
      assert(Math.abs(value - data[i]) <= tolerance(data[i]), `${value} at ${i}`);
    });
    assert((await roundTrip(awkward, format, { device })).every(Number.isFinite));
  });

  if (family === "float") continue;
  testOption(format, `${name} at best effort is worse on no block`, async (device) => {
    for (const tensor of [weights, awkward]) {
      const usual = await roundTrip(tensor, format, { device });
      const best = await roundTrip(tensor, format, { device, effort: "best" });
      for (let at = 0; at < usual.length; at += blockSize) {
        const [x, a, b] = [tensor.data, usual, best].map((all) => all.subarray(at, at + blockSize));
        assert(squaredError(x, b) <= squaredError(x, a), `block at ${at}`);
      }
    }
  });
}

Deno.test("the stated sizes are those of the arrays, padding included", async () => {
  for (const format of [...formatNames, ...VARIANTS]) {
    const q = await quantize(matrix(3, 301), format, { device: "cpu" });
    const arrays = Object.values(q).filter(ArrayBuffer.isView);
    assert.equal(byteLength(q), arrays.reduce((sum, array) => sum + array.byteLength, 0));
    assert(bitsPerWeight(q) >= describeFormat(format).bitsPerWeight);
    assertSameTensor(structuredClone(q), q);
  }
});

Deno.test("a name in any case resolves with every parameter filled in", () => {
  assert.deepEqual(describeFormat("NF4").format, {
    name: "nf4",
    blockSize: 64,
    doubleQuant: false,
  });
  assert.deepEqual(describeFormat("Dynamic8").format, { name: "dynamic8", blockSize: 4096 });
  assert.deepEqual(describeFormat({ name: "Q4_K", blockSize: 256 }).format, { name: "q4_k" });
});

Deno.test("an unknown format or a wrong parameter is refused with the choices", () => {
  assert.throws(
    () => describeFormat("q9"),
    /unknown format "q9". The formats are f32, .*q4_k, .*nf4/,
  );
  assert.throws(
    () => describeFormat({ name: "q4_0", blockSize: 64 }),
    /always has a blockSize of 32/,
  );
  assert.throws(() => describeFormat({ name: "nf4", blockSize: 48 }), /32, 64, .* not 48/);
  assert.throws(() => describeFormat({ name: "int4", groupSize: 64 }), /no parameter groupSize/);
  assert.throws(() => describeFormat({ name: "int4", blockSize: 0 }), /or "row", not 0/);
  assert.throws(() => describeFormat({ name: "int4", symmetric: "no" }), /true or false/);
  assert.throws(() => describeFormat(undefined), TypeError);
});

Deno.test("a format may be written as text, with its parameters after colons", async () => {
  const spec = { name: "nf4", blockSize: 128, doubleQuant: true };
  assert.deepEqual(describeFormat(" NF4:blockSize=128:doubleQuant").format, spec);
  const format = "int4:blockSize=row:symmetric=false";
  const q = await quantize(weights, format, { device: "cpu" });
  assert.deepEqual(q.format, { name: "int4", blockSize: "row", symmetric: false });
  assert.equal(byteLength({ format, shape: q.shape }), byteLength(q));
  assertSameTensor(
    await dequantize({ ...q, format }, { device: "cpu" }),
    await dequantize(q, { device: "cpu" }),
  );
  assert.throws(() => describeFormat("int4:blocksize=64"), /no parameter blocksize/);
  for (const text of ["int4:", "int4:name=q4_0", "int4:blockSize=64=32"]) {
    assert.throws(() => describeFormat(text), /is no parameter. Write a format as/);
  }
});

Deno.test("a parameter that is written twice is not dropped in silence", async () => {
  const text = "int4:blockSize=64:blockSize=32";
  const warnings = await warningsOf(() => assert.equal(describeFormat(text).blockSize, 32));
  assert.deepEqual(warnings, [
    `fewbits ignores all but the last blockSize in "${text}". Give it once.`,
  ]);
});
