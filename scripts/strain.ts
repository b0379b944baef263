// Checks that time and memory grow in proportion to size, and not with the number of calls.
// It needs a real GPU and 16 GB of host memory. docs/limitations.md has the figures.

import assert from "node:assert/strict";
import process from "node:process";
import {
  compare,
  compress,
  decompress,
  defaultDevice,
  download,
  gemv,
  quantize,
  upload,
} from "../mod.ts";
import { printTable, type Row } from "../bench/table.ts";
import { Gpu } from "../src/gpu/gpu.ts";
import { normalValues } from "../src/metrics/timing/speed.ts";

// With --v8-flags=--expose-gc, the heap is measured without its garbage.
const { gc } = globalThis as { gc?: () => void };
const device = await defaultDevice();
assert(device !== "cpu", "There is no GPU");
const { storage, staging } = Gpu.of(device);
const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);
const held = (): number =>
  storage.lentBytes + storage.idleBytes + staging.lentBytes + staging.idleBytes;

async function* manyCalls(): AsyncGenerator<Row> {
  const floats = { data: normalValues(256 * 1024, 1), shape: [256, 1024] };
  const x = normalValues(1024, 1);
  for (let calls = 0; calls <= 50_000; calls += 5) {
    using resident = await upload(floats);
    using weights = await quantize(resident, ["q4_0", "q4_k", "nf4"][calls % 3]);
    using y = await gemv(weights, x, { resident: true });
    await assert.rejects(gemv(weights, y));
    if (calls % 100 === 0) {
      await decompress(await compress(await download(y), { rel: 1e-3, mode: "fast" }));
    } else (await upload(y)).dispose();
    if (calls % 10_000 !== 0) continue;
    gc?.();
    yield {
      "calls": `${calls}`,
      "host MB": megabytes(process.memoryUsage().rss),
      "heap MB": megabytes(process.memoryUsage().heapUsed),
      "GPU MB": megabytes(held()),
    };
  }
}

async function* largeInputs(): AsyncGenerator<Row> {
  for (const rows of [25_000, 250_000]) {
    const tensor = { data: normalValues(rows * 4000, 1), shape: [rows, 4000] };
    const row: Row = { "input MB": megabytes(tensor.data.byteLength) };
    const timed = async <T>(name: string, work: () => Promise<T>): Promise<T> => {
      const start = performance.now();
      const result = await work();
      row[`${name} s`] = (performance.now() - start) / 1000;
      return result;
    };
    using weights = await upload(await timed("quantize", () => quantize(tensor, "q4_k")));
    assert((await compare(tensor, weights)).sqnr > 22);
    const bytes = await timed("compress", () => compress(tensor, { abs: 0.05, mode: "fast" }));
    const back = await timed("decompress", () => decompress(bytes));
    using resident = await upload(back);
    assert((await compare(tensor, resident)).maxAbs <= 0.05);
    yield { ...row, "peak host MB": megabytes(1024 * process.resourceUsage().maxRSS) };
  }
}

await printTable({ title: "Memory over many mixed calls", rows: manyCalls() });
await printTable({ title: "Ten times the size", rows: largeInputs() });
