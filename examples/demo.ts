// `deno task demo`: what each bit width costs on a real weight matrix, and on a real field.

import {
  bitsPerWeight,
  compare,
  compress,
  decompress,
  defaultDevice,
  describeFormat,
  formatNames,
  gemv,
  inspect,
  quantize,
  upload,
} from "@fewbits/fewbits";
import { loadField } from "./field.ts";
import { loadWeights } from "./weights.ts";

const device = await defaultDevice();
console.log(`Adapter: ${device === "cpu" ? "none, so the CPU" : device.adapterInfo.description}\n`);

const host = await loadWeights();
using weights = await upload(host);
const x = Float32Array.from({ length: host.shape[1] }, (_, i) => Math.sin(i * i));
const exact = await gemv(host, x, { device: "cpu" });
using activations = await upload(x);
const REPEATS = device === "cpu" ? 1 : device.adapterInfo.isFallbackAdapter ? 10 : 2000;

async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const print = (...cells: string[]): void =>
  console.log(cells.map((cell) => cell.padStart(13)).join(""));

console.log(`An MLP matrix of all-MiniLM-L6-v2, ${host.shape.join("×")}`);
print("format", "bits/weight", "SQNR, dB", "GEMV error", "GEMV, µs");
const bits = (format: string): number => bitsPerWeight({ format, shape: host.shape });
for (const format of formatNames.toSorted((a, b) => bits(a) - bits(b))) {
  // The coarsest formats ask which columns matter most. Here they count alike.
  const importance = describeFormat(format).needsImportance &&
    new Float32Array(host.shape[1]).fill(1);
  using quantized = await quantize(weights, format, { importance });
  const { sqnr } = await compare(weights, quantized);
  const product = await compare(exact, await gemv(quantized, x));
  // The calls queue without waiting. Only the last one, whose result is on the host, waits.
  const elapsed = await milliseconds(async () => {
    for (let i = 1; i < REPEATS; i++) (await gemv(quantized, activations)).dispose();
    await gemv(quantized, activations, { resident: false });
  });
  print(
    format,
    bits(format).toFixed(2),
    sqnr === Infinity ? "exact" : sqnr.toFixed(2),
    (10 ** (-product.sqnr / 20)).toExponential(1),
    (1000 * elapsed / REPEATS).toFixed(0),
  );
}
console.log(
  "GEMV error is relative to the unquantized product. The time is wall time per call, which on\n" +
    "a GPU is mostly overhead for a matrix this small: `deno task bench` times the kernels.\n",
);

const field = await loadField();
const size = `${field.shape.join("×")}, ${field.data.byteLength} bytes`;
console.log(`Sea surface temperature, ${size}, with a land mask`);
print("bound, °C", "mode", "bytes", "ratio", "worst error");
const TRIALS = [[0.01, "fast"], [0.01, "small"], [0.1, "small"], [0.5, "small"]] as const;
for (const [abs, mode] of TRIALS) {
  const bytes = await compress(field, { abs, mode });
  const { maxAbs } = await compare(field, await decompress(bytes));
  print(`${abs}`, mode, `${bytes.length}`, inspect(bytes).ratio.toFixed(1), maxAbs.toFixed(5));
}
