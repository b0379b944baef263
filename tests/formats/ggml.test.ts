import assert from "node:assert/strict";
import { dequantize, describeFormat, formatNames, quantize } from "../../mod.ts";
import { gpu, hardware, testOnBoth, testOnGpu, testOption } from "../support/backends.ts";
import { assertSame, decibels, roundTrip, sqnr } from "../support/checks.ts";
import { edgeCases, gaussian, uniformStream, withinRange } from "../support/inputs.ts";
import { loadGgmlVectors, loadSamples, sha256, squaredError } from "../support/vectors.ts";

const vectors = loadGgmlVectors();
const samples = await loadSamples();
const FORMATS = formatNames.filter((name) => describeFormat(name).ggml);
const QUANTIZED = FORMATS.filter((name) => describeFormat(name).family !== "float");
const BY_RULE = FORMATS.filter((name) => !QUANTIZED.includes(name) || /^q[458]_[01]$/.test(name));
/** The formats whose default search is their only one. */
const ONE_EFFORT = /^(iq[123]_|tq1_0|q[12]_0|nvfp4)/;
const SQNR_BUDGET_DB = 0.02;

for (const format of FORMATS) {
  testOnBoth(`${format} decodes ggml's bytes to ggml's values`, async (device) => {
    const recorded = vectors[format];
    for (const { shape, data, valuesSha256 } of [recorded.edgeCases, recorded.random]) {
      const back = await dequantize({ format, shape, data }, { device });
      assert.equal(sha256(back.data), valuesSha256);
    }
  });
}

for (const format of BY_RULE) {
  testOnBoth(`${format} writes ggml's bytes`, async (device) => {
    assertSame(
      (await quantize(withinRange(format, edgeCases()), format, { device })).data,
      vectors[format].edgeCases.data,
    );
  });

  testOnGpu(`${format} writes the CPU's bytes at every magnitude and amid ties`, async (device) => {
    const random = uniformStream(5);
    const data = gaussian(64 * 2048, 9);
    for (let at = 0; at < data.length; at += 32) {
      const scale = 2 ** Math.floor(-149 + 160 * random() ** 0.5);
      const steps = 2 ** Math.floor(12 * random());
      for (let i = at; i < at + 32; i++) data[i] = scale * Math.round(data[i] * steps) / steps;
    }
    const tensor = withinRange(format, { data, shape: [64, 2048] });
    const expected = await quantize(tensor, format, { device: "cpu" });
    assertSame((await quantize(tensor, format, { device })).data, expected.data);
  });
}

for (const format of QUANTIZED) {
  testOnBoth(`${format} is no less accurate than ggml's quantizer`, async (device) => {
    for (const { name, tensor } of samples) {
      const error = squaredError(tensor.data, await roundTrip(tensor, format, { device }));
      const loss = decibels(error / vectors[format].squaredError[name]);
      assert(loss < SQNR_BUDGET_DB, `${name}: ${loss} dB worse`);
    }
  });

  testOption(
    format,
    `${format} with importance is no less accurate than ggml with it`,
    async (device) => {
      for (const { name, tensor, importance } of samples) {
        const back = await roundTrip(tensor, format, { device, importance });
        const error = squaredError(tensor.data, back, importance);
        assert(error <= vectors[format].weightedError[name], name);
      }
    },
  );
}

Deno.test("best effort beats ggml everywhere, and the default by 0.3 dB", async () => {
  const device = hardware ? gpu : "cpu";
  for (const { name, tensor } of samples) {
    const gains = [];
    for (const format of QUANTIZED.filter((name) => !ONE_EFFORT.test(name))) {
      const usual = squaredError(tensor.data, await roundTrip(tensor, format, { device }));
      const best = squaredError(
        tensor.data,
        await roundTrip(tensor, format, { device, effort: "best" }),
      );
      assert(best <= vectors[format].squaredError[name], `${format} on ${name}`);
      // The target is for the formats above 2.5 bits.
      if (describeFormat(format).bitsPerWeight > 2.5) gains.push(decibels(usual / best));
    }
    const gain = gains.reduce((sum, each) => sum + each) / gains.length;
    assert(gain >= 0.3, `${name}: ${gain} dB`);
  }
});

testOnBoth("weights too small for a normal f16 block scale do not vanish", async (device) => {
  const data = gaussian(16 * 256).map((value) => value * 1e-5);
  const back = await roundTrip({ data, shape: [16, 256] }, "q6_k", { device });
  assert(sqnr(data, back) > 34);
});

testOnBoth(
  "ternary weights lose no more than the rounding of a normal f16 scale",
  async (device) => {
    const data = gaussian(16 * 256).map((value) =>
      0.7 * Math.max(Math.min(Math.round(value), 1), -1)
    );
    for (const format of ["tq2_0", "q2_k", "q3_k", "q4_k", "q5_k", "q6_k"]) {
      const found = sqnr(data, await roundTrip({ data, shape: [16, 256] }, format, { device }));
      // An f16 scale allows 66 dB. q6_k has many exact fits, of which the CPU takes the first. In f32
      // their errors come out a little below zero, by chance, so on a GPU the groups take different
      // ones, and must then round their 8-bit scales. Mending that would change released bytes.
      const least = format === "q6_k" && device !== "cpu" ? 55 : 66;
      assert(found > least, `${format}: ${found} dB`);
    }
  },
);
