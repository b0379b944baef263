// Help with choosing a bound: a target ratio, and a sweep of bounds.

import assert from "node:assert/strict";
import { compress, decompress, inspect, sweepBounds, upload } from "../../mod.ts";
import { saveTensors } from "../../src/io/mod.ts";
import { gradientError } from "../../src/metrics/sweep/gradient.ts";
import { fewbits } from "../cli/support.ts";
import { scratch } from "../io/support.ts";
import { testOnGpu } from "../support/backends.ts";
import { assertKeepsBound, assertSameBytes, hills, scaled, withLand } from "./support.ts";

const field = withLand(hills([70, 90], { noise: 0.02 }), NaN);

for (const mode of ["fast", "small", "smooth", "best"]) {
  Deno.test(`${mode}: a target ratio is met by a bound that is nearly the tightest`, async () => {
    for (const ratio of [4, 12]) {
      const bytes = await compress(field, { ratio, mode });
      const { abs, bound, ratio: reached } = inspect(bytes);
      assert(reached >= ratio, `${reached}`);
      assert.deepEqual(bound, { abs });
      assertKeepsBound(field.data, (await decompress(bytes)).data, { abs });
      assertSameBytes(bytes, await compress(field, { abs, mode }));
      assert(inspect(await compress(field, { abs: abs / 1.1, mode })).ratio < ratio);
    }
  });
}

Deno.test("a target ratio finds its bound at any scale, and in spite of a spike", async () => {
  const wide = hills([70, 90], { Type: Float64Array });
  const spiked = { ...wide, data: wide.data.with(77, 1e36) };
  for (const each of [scaled(wide, (x) => 1e-300 * x), scaled(wide, (x) => 1.5e308 * x), spiked]) {
    const { ratio } = inspect(await compress(each, { ratio: 6, mode: "fast" }));
    assert(ratio >= 6 && ratio < 6.1, `${ratio}`);
  }
});

Deno.test("a ratio that lossless meets loses nothing", async () => {
  const whole = scaled(field, (x) => Math.round(20 * x));
  const bytes = await compress(whole, { ratio: 5, mode: "best" });
  assert.equal(inspect(bytes).abs, 0);
  assertSameBytes((await decompress(bytes)).data, whole.data);
});

Deno.test("a ratio that is out of reach, or no ratio, is refused with its cause", async () => {
  const refusals = [
    [
      field,
      { ratio: 1e5 },
      /^RangeError: Cannot compress: no bound .* 100000\. The highest found is \d/,
    ],
    [new Float32Array(9), { ratio: 2 }, /no bound/],
    [new Float32Array(9).fill(NaN), { ratio: 2 }, /no bound/],
    [new Float32Array(0), { ratio: 2 }, /no bound/],
    [field, { ratio: 0.1 }, /1 or more, not 0.1/],
    [field, { ratio: NaN }, /1 or more, not NaN/],
    [field, { ratio: "10" }, /^TypeError.* must be a number, not "10"/],
    [field, { ratio: 10, rel: 1e-3 }, /^TypeError.* ratio and rel were given/],
  ];
  for (const [values, options, message] of refusals) {
    await assert.rejects(compress(values, { ...options, mode: "fast" }), message);
  }
});

Deno.test("the search for a ratio reports rising progress, and can be stopped", async () => {
  const reports = [];
  await compress(field, { ratio: 9, onProgress: (progress) => reports.push(progress) });
  assert(reports.every(({ done }, i) => i === 0 || done >= reports[i - 1].done));
  assert.equal(reports.filter(({ done, total }) => done === total).length, 1);
  const stop = new AbortController();
  const options = { ratio: 9, signal: stop.signal, onProgress: () => stop.abort() };
  await assert.rejects(compress(field, options), { name: "AbortError" });
});

testOnGpu("a resident field finds the CPU's bound, and has its sweep", async (device) => {
  using resident = await upload(field, { device });
  const options = { ratio: 8, mode: "fast" };
  assertSameBytes(await compress(resident, options), await compress(field, options));
  const ladder = { bounds: [{ rel: 0.01 }], mode: "fast" };
  assert.deepEqual(await sweepBounds(resident, ladder), await sweepBounds(field, ladder));
});

Deno.test("the gradient's error covers both axes, and leaves out what is masked", () => {
  const reference = { data: Float32Array.of(0, 3, NaN, 4, 7, -9), shape: [2, 3], fillValue: -9 };
  const error = gradientError(reference, Float32Array.of(0, 4, NaN, 4, 7, -9), 7);
  assert(Math.abs(error - Math.sqrt(2 / (9 + 9 + 16 + 16))) < 1e-15);
});

Deno.test("a sweep gives what each bound does, down to lossless", async () => {
  const masked = withLand(hills([70, 90]), -999);
  const rows = await sweepBounds(masked, { fillValue: -999, mode: "fast" });
  assert.deepEqual(rows.map(({ bound }) => bound.rel), [0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 0]);
  const { abs, ratio } = inspect(
    await compress(masked, { rel: 0.01, fillValue: -999, mode: "fast" }),
  );
  assert.deepEqual([rows[1].abs, rows[1].ratio], [abs, ratio]);
  assert(rows.every(({ maxAbs, abs }) => maxAbs <= abs && maxAbs >= 0.9 * abs));
  assert(Math.abs(rows[2].psnr - 64.8) < 0.3);
  assert.deepEqual([rows[6].psnr, rows[6].gradientError], [Infinity, 0]);
  await assert.rejects(sweepBounds(masked, { bounds: [0.1] }), /Cannot sweep: no bound was given/);
});

Deno.test("the command line takes a ratio and says its bound, and sweeps a field", async () => {
  using dir = scratch();
  const [input, output] = [dir.path("field.npy"), dir.path("field.fwb")];
  await saveTensors(input, field);
  const { out } = await fewbits("compress", input, output, "--ratio", "10");
  assert(out.endsWith(`, with --abs ${inspect(Deno.readFileSync(output)).abs}`), out);
  const both = await fewbits("compress", input, dir.path("b.fwb"), "--ratio", "10", "--abs", "1");
  assert.match(both.err, /exclude each other/);
  const dataset = await fewbits("compress", input, dir.path("c.nc"), "--ratio", "10");
  assert.match(dataset.err, /--ratio/);

  const table = await fewbits("sweep", input, "--field", "--mode", "fast");
  assert.match(
    table.out,
    /70x90, mode fast\n.*gradient error\n *1e-1 .*%\n(.*\n){5} *0 .* exact +0%$/,
  );
  const json = await fewbits("sweep", input, "--abs", "0.1,0.01", "--json");
  assert.deepEqual(JSON.parse(json.out).map(({ abs }) => abs), [0.1, 0.01]);
  assert.match((await fewbits("sweep", input, "--abs", "x")).err, /--abs takes bounds/);
  assert.match((await fewbits("sweep", input, "--field", "--formats", "q4_0")).err, /--formats/);
});
