// Checks `compare` on a billion values, whose figures are known in closed form. It needs 8 GB of
// memory on the host and 4 GB on the GPU, so it is no part of the tests.
//
//   deno run scripts/compare_billion.ts

import assert from "node:assert/strict";
import { compare, type Comparison, upload } from "../mod.ts";

const COUNT = 1e9;
const PERIOD = 1000;
/** A power of two, so every value is exact. The largest is near 1e-19, too small to square in f32. */
const UNIT = 2 ** -73;
const SPIKE_AT = COUNT - 7;
const SPIKE = 100;

// The reference counts from 0 to 999, over and over. The error is ¼ everywhere but at the spike.
const reference = new Float32Array(COUNT);
const approximation = new Float32Array(COUNT);
for (let i = 0; i < COUNT; i++) {
  reference[i] = (i % PERIOD) * UNIT;
  approximation[i] = (i % PERIOD + (i === SPIKE_AT ? SPIKE : 0.25)) * UNIT;
}

const power = (PERIOD - 1) * (2 * PERIOD - 1) / 6;
const noise = (0.25 ** 2 * (COUNT - 1) + SPIKE ** 2) / COUNT;
const expected = {
  maxAbs: SPIKE * UNIT,
  bias: (0.25 * (COUNT - 1) + SPIKE) / COUNT * UNIT,
  rmse: Math.sqrt(noise) * UNIT,
  sqnr: 10 * Math.log10(power / noise),
};

async function check(where: string, budget: number, run: () => Promise<Comparison>): Promise<void> {
  const start = performance.now();
  const stats = await run();
  const seconds = (performance.now() - start) / 1000;
  const worst = Math.max(
    ...Object.entries(expected).map(([name, value]) =>
      Math.abs(stats[name as keyof Comparison] / value - 1)
    ),
  );
  console.log(`${where}: worst relative error ${worst.toExponential(1)}, ${seconds.toFixed(1)} s`);
  assert.deepEqual([stats.count, stats.maxAbsIndex], [COUNT, SPIKE_AT]);
  assert.ok(worst <= budget);
}

await check("host", 1e-10, () => compare(reference, approximation));
using resident = await upload(approximation);
await check("resident", 1e-6, () => compare(reference, resident));
