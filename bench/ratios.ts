// Ratios and worst errors on real fields, beside SZ3 and zfp.

import { basename } from "node:path";
import { compare, compress, decompress, inspect } from "../mod.ts";
import { readNpy } from "../src/io/numpy/npy.ts";
import type { Bench } from "./bench.ts";
import { hasPeers, runPeers } from "./peers/sz3_zfp.ts";
import { geometricMean, type Row, type Table } from "./table.ts";

const MEAN_LABEL = "unmasked, geometric mean";

/** An error in units of the bound, so that above 1 the bound is broken. */
function inBounds(error: number, bound: number): number {
  return error === 0 ? 0 : error / bound;
}

async function* ratioRows(bench: Bench, rel: number, peers: Promise<boolean>): AsyncGenerator<Row> {
  const { schedule: { device }, fillValue } = bench;
  const gains: number[] = [];
  for (const path of bench.fields) {
    const field = await readNpy(path);
    const small = await compress(field, { rel, fillValue, device });
    const fast = await compress(field, { rel, fillValue, device, mode: "fast" });
    const { abs = 0, ratio } = inspect(small);
    const back = await decompress(small, { device });
    const { maxAbs, count } = await compare(field, back, { fillValue });
    const masked = count < field.data.length;
    const row: Row = {
      field: basename(path, ".npy"),
      masked: masked ? "yes" : "",
      small: ratio,
      fast: inspect(fast).ratio,
      error: inBounds(maxAbs, abs),
    };
    if (await peers) {
      const [theirs] = await runPeers(bench.python, [{ path, abs, fillValue }]);
      for (const [name, { bytes, worst }] of Object.entries(theirs)) {
        row[name] = field.data.byteLength / bytes;
        row[`${name} error`] = inBounds(worst, abs);
      }
      const gain = row["small/SZ3"] = theirs.SZ3.bytes / small.length;
      if (!masked) gains.push(gain);
    }
    yield row;
  }
  if (gains.length === 0) return;
  yield { "field": MEAN_LABEL, "small/SZ3": geometricMean(gains) };
}

/** For each bound, a row for each field. */
export function ratioTables(bench: Bench): Table[] {
  const peers = hasPeers(bench.python);
  const labels = [MEAN_LABEL, ...bench.fields.map((path) => basename(path, ".npy"))];
  return (bench.bounds ?? [1e-2, 1e-3, 1e-4]).map((rel) => ({
    title: `Ratios at rel ${rel}, and worst errors in units of the bound`,
    labelWidth: Math.max(...labels.map(({ length }) => length)),
    digits: 5,
    rows: ratioRows(bench, rel, peers),
  }));
}
