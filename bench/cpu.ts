// The speed of error-bounded compression without a GPU, in processor time, beside SZ3's.

import { basename } from "node:path";
import { cpuUsage } from "node:process";
import { compress, decompress, inspect } from "../mod.ts";
import { MODE_NAMES } from "../src/bounded/header.ts";
import { readNpy } from "../src/io/numpy/npy.ts";
import { repeated } from "./compressing.ts";
import type { Flags } from "./flags.ts";
import { hasPeers, runPeers } from "./peers/hdf5_filters.ts";
import { geometricMean, type Row, type Table } from "./table.ts";

const MEAN_LABEL = "geometric mean";

/** The least processor time of so many calls, in seconds, with all threads summed. */
async function processorTime(passes: number, call: () => Promise<unknown>): Promise<number> {
  let least = Infinity;
  for (let pass = 0; pass < passes; pass++) {
    const start = cpuUsage();
    await call();
    const { user, system } = cpuUsage(start);
    least = Math.min(least, (user + system) / 1e6);
  }
  return least;
}

async function* cpuRows(flags: Flags, rel: number): AsyncGenerator<Row> {
  const { fillValue, repeat = 1, python, schedule: { passes = 5 } } = flags;
  if (!await hasPeers(python)) return;
  const rows: Record<string, number>[] = [];
  for (const path of flags.fields) {
    const field = repeated(await readNpy(path), repeat);
    const options = { rel, fillValue, device: "cpu" } as const;
    const { abs = 0 } = inspect(await compress(field, { ...options, mode: "fast" }));
    const [{ SZ3 }] = await runPeers(python, [{
      path,
      peers: ["SZ3"],
      abs,
      fillValue,
      repeat,
      passes,
    }]);
    const megabytes = field.data.byteLength / 1e6;
    const row = { "SZ3 MB/s": megabytes / SZ3.compress, "back": megabytes / SZ3.decompress };
    for (const mode of MODE_NAMES) {
      const pack = (): Promise<Uint8Array> => compress(field, { ...options, mode });
      const bytes = await pack();
      const unpack = (): Promise<unknown> => decompress(bytes, { device: "cpu" });
      Object.assign(row, {
        [mode]: await processorTime(passes, pack) / SZ3.compress,
        [`${mode} back`]: await processorTime(passes, unpack) / SZ3.decompress,
      });
    }
    rows.push(row);
    yield { field: basename(path, ".npy"), ...row };
  }
  const means = Object.keys(rows[0]).map((
    key,
  ) => [key, geometricMean(rows.map((row) => row[key]))]);
  yield { field: MEAN_LABEL, ...Object.fromEntries(means) };
}

/** For each bound, a row for each field. */
export function cpuTables(flags: Flags): Table[] {
  const labels = [MEAN_LABEL, ...flags.fields.map((path) => basename(path, ".npy"))];
  return (flags.bounds ?? [1e-3]).map((rel) => ({
    title: `Processor time to compress and to go back, in units of SZ3's, at rel ${rel}`,
    labelWidth: Math.max(...labels.map(({ length }) => length)),
    rows: cpuRows(flags, rel),
  }));
}
