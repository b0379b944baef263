// The speed of error-bounded compression on one large field.

import { statSync } from "node:fs";
import { basename } from "node:path";
import {
  compress,
  decompress,
  download,
  dualQuantize,
  inspect,
  type Tensor,
  upload,
} from "../mod.ts";
import { readNpy } from "../src/io/numpy/npy.ts";
import { Stopwatch } from "../src/metrics/timing/stopwatch.ts";
import type { Bench } from "./bench.ts";
import type { Row, Table } from "./table.ts";

/** `field` repeated along its first axis. */
export function repeated({ data, shape: [first = 1, ...others] }: Tensor, times: number): Tensor {
  const all = new (data.constructor as Float32ArrayConstructor)(times * data.length);
  for (let i = 0; i < times; i++) all.set(data, i * data.length);
  return { data: all, shape: [times * first, ...others] };
}

/** New memory that the system has had to supply. */
function touched(size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  for (let at = 0; at < size; at += 4096) bytes[at] = 1;
  return bytes;
}

async function* speedRows(bench: Bench, path: string, rel: number): AsyncGenerator<Row> {
  const { schedule, schedule: { device }, fillValue, repeat, software } = bench;
  const once = await readNpy(path);
  const field = repeated(once, repeat ?? (software ? 1 : Math.ceil(1e9 / once.data.byteLength)));
  const gigabytes = field.data.byteLength / 1e9;
  const bound = { rel, fillValue, device };

  async function row(call: string, run: () => Promise<unknown>, ratio?: number): Promise<Row> {
    const { seconds, wallSeconds } = await Stopwatch.run(schedule, (watch) => watch.callTime(run));
    return {
      call,
      "GB": gigabytes,
      "GPU GB/s": seconds > 0 ? gigabytes / seconds : undefined,
      "wall GB/s": gigabytes / wallSeconds,
      ratio,
    };
  }

  const into = field.data.slice();
  using onGpu = await upload(field, { device });
  for (const mode of ["fast", "small", "smooth", "best"] as const) {
    const bytes = await compress(onGpu, { ...bound, mode });
    const { ratio } = inspect(bytes);
    const unpack = async (): Promise<void> =>
      (await decompress(bytes, { device, resident: true })).dispose();
    yield row(`compress ${mode}, resident`, () => compress(onGpu, { ...bound, mode }), ratio);
    yield row(`decompress ${mode}, resident`, unpack);
    yield row(`compress ${mode}, typed array`, () => compress(field, { ...bound, mode }), ratio);
    yield row(`decompress ${mode}, typed array`, () => decompress(bytes, { device }));
    yield row(`decompress ${mode}, into one`, () => decompress(bytes, { device, into }));
  }
  yield row("dualQuantize, resident", async () => (await dualQuantize(onGpu, bound)).dispose());
  // What the machine allows any call that takes or returns a typed array.
  yield row("upload", async () => (await upload(field, { device })).dispose());
  yield row("download", () => download(onGpu));
  yield row("a new array, a byte a page", () => Promise.resolve(touched(field.data.byteLength)));
}

/** For each bound, GB/s of the field's bytes: over every dispatch of a call, and in wall time. */
export function compressTables(bench: Bench): Table[] {
  const path = bench.fields.reduce((a, b) => statSync(b).size > statSync(a).size ? b : a);
  return (bench.bounds ?? [1e-3]).map((rel) => ({
    title: `Speed on copies of ${basename(path)}, at rel ${rel}`,
    labelWidth: 30,
    rows: speedRows(bench, path, rel),
  }));
}
