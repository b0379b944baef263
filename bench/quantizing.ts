// Quantizing: on the GPU alone, and from a typed array to bytes.

import { compare, quantize, upload } from "../mod.ts";
import type { Matrix } from "../src/formats/layout.ts";
import { measureQuantize, normalValues } from "../src/metrics/timing/speed.ts";
import { median } from "../src/metrics/timing/stopwatch.ts";
import type { Bench } from "./bench.ts";
import type { Row } from "./table.ts";

/** Resident f32 to a resident result, at both efforts. */
export async function* residentRows(
  { schedule }: Bench,
  formats: readonly string[],
  { rows, cols }: Matrix,
): AsyncGenerator<Row> {
  for (const format of formats) {
    const rate = async (effort: "default" | "best"): Promise<number> =>
      rows * cols /
      await measureQuantize({ format, rows, cols }, { effort }, schedule) / 1e9;
    yield {
      format,
      "billion weights/s": await rate("default"),
      "at best effort": await rate("best"),
    };
  }
}

/** Host to host, transfers included. */
export async function* hostRows(
  { schedule: { device, passes = 5 } }: Bench,
  formats: readonly string[],
  { rows, cols }: Matrix,
): AsyncGenerator<Row> {
  const weights = { data: normalValues(rows * cols, 0.02), shape: [rows, cols] };
  for (const format of formats) {
    const times: number[] = [];
    let result = await quantize(weights, format, { device });
    while (times.length < passes) {
      const start = performance.now();
      result = await quantize(weights, format, { device });
      times.push((performance.now() - start) / 1000);
    }
    using resident = await upload(result, { device });
    yield {
      format,
      "seconds": median(times),
      "GB/s in": weights.data.byteLength / median(times) / 1e9,
      "SQNR dB": (await compare(weights, resident)).sqnr,
    };
  }
}
