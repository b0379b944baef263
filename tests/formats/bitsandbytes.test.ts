import assert from "node:assert/strict";
import { dequantize, quantize } from "../../mod.ts";
import { DYNAMIC, FP4, NF4 } from "../../src/formats/planar/tables.ts";
import { loadWeights } from "../../examples/weights.ts";
import { gpu, hardware, testOnBoth, worthTrying } from "../support/backends.ts";
import { heavyTailed } from "../support/inputs.ts";
import { assertSame, decibels, matrix, roundTrip } from "../support/checks.ts";
import {
  caseInput,
  loadBitsandbytesVectors,
  loadSamples,
  sha256,
  squaredError,
} from "../support/vectors.ts";

const { tables, cases, errors } = loadBitsandbytesVectors();
const samples = await loadSamples();

Deno.test("the tables are bitsandbytes' own", () => {
  assertSame(Float32Array.from(NF4), tables.nf4);
  assertSame(Float32Array.from(FP4), tables.fp4);
  assertSame(Float32Array.from(DYNAMIC), tables.dynamic8);
});

for (const { input, quantized, valuesSha256 } of cases) {
  const { format, shape } = quantized;
  const what = `${Object.values(format).join(" ")} on ${input} ${shape.join("×")}`;

  testOnBoth(`${what} decodes to bitsandbytes' values`, async (device) => {
    assert.equal(sha256((await dequantize(quantized, { device })).data), valuesSha256);
  });

  testOnBoth(`${what} gets bitsandbytes' codes and scales`, async (device) => {
    const ours = await quantize(caseInput(input, shape), format, { device });
    const table = tables[format.name];
    const levels = (data) =>
      format.name === "dynamic8"
        ? [...data]
        : [...data].flatMap((b) => [table[b >> 4], table[b & 15]]);
    // bitsandbytes floors a scale at 1e-38 before dividing by it. fewbits keeps such blocks whole.
    const compared = (_, i) =>
      !(ours.scales[Math.floor(i / format.blockSize)] < 1e-38) || format.doubleQuant;
    // fp4 has two codes for zero, so it is levels that are compared.
    assert.deepEqual(levels(ours.data).filter(compared), levels(quantized.data).filter(compared));
    assertSame(ours.scales, quantized.scales, "scales");
    if (!format.doubleQuant) return;
    // The offset is a mean, which PyTorch sums in f32 and fewbits in f64.
    const slack = 1e-6 * quantized.nestedOffset;
    assert(Math.abs(ours.nestedOffset - quantized.nestedOffset) <= slack);
    quantized.nestedScales.forEach((scale, i) => {
      assert(Math.abs(ours.nestedScales[i] - scale) <= slack + 2 ** -23 * scale);
    });
  });
}

testOnBoth("best effort beats bitsandbytes", async (device) => {
  for (const { format, squaredError: theirs } of errors) {
    if (!worthTrying(device, format)) continue;
    for (const { name, tensor } of samples) {
      const back = await roundTrip(tensor, format, { device, effort: "best" });
      const gain = decibels(theirs[name] / squaredError(tensor.data, back));
      assert(gain >= 0, `${format.name} on ${name}: ${gain} dB`);
    }
  }
});

// The default effort writes bitsandbytes' bytes. A heavy tail needs a large sample to settle.
Deno.test("best effort gains 0.5 dB in nf4", async () => {
  const [device, rows] = hardware ? [gpu, 384] : ["cpu", 48];
  const real = { data: (await loadWeights()).data.subarray(0, rows * 1536), shape: [rows, 1536] };
  for (const tensor of [matrix(rows, 1536), matrix(rows, 1536, 1, heavyTailed), real]) {
    const usual = await roundTrip(tensor, "nf4", { device });
    const best = await roundTrip(tensor, "nf4", { device, effort: "best" });
    const gain = decibels(squaredError(tensor.data, usual) / squaredError(tensor.data, best));
    assert(gain >= 0.5, `${gain} dB`);
  }
});

testOnBoth("nf4 and fp4 have the mean errors that bitsandbytes expects", async (device) => {
  const weights = matrix(256, 1024);
  for (const [format, expected] of [["nf4", 0.072798], ["fp4", 0.096543]]) {
    const back = await roundTrip(weights, format, { device });
    const mean = back.reduce((sum, value, i) => sum + Math.abs(value - weights.data[i]), 0) /
      back.length;
    assert(Math.abs(mean - expected) < 5e-4, `${format}: ${mean}`);
  }
});
