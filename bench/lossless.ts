// Lossless ratios on real fields, beside pcodec and zstd.

import { basename } from "node:path";
import { compress } from "../mod.ts";
import { readNpy } from "../src/io/numpy/npy.ts";
import type { Flags } from "./flags.ts";
import { runScript } from "./peers/python.ts";
import { geometricMean, type Row, type Table } from "./table.ts";

const MEAN_LABEL = "geometric mean";

async function* losslessRows({ fields, python }: Flags): AsyncGenerator<Row> {
  const peers = await runScript<Record<"pcodec" | "zstd", number>>(python, "lossless.py", fields);
  const gains = [];
  for (const [i, path] of fields.entries()) {
    const field = await readNpy(path);
    const { byteLength } = field.data;
    const row: Row = { field: basename(path, ".npy") };
    for (const mode of ["small", "best"] as const) {
      row[mode] = byteLength / (await compress(field, { abs: 0, mode, device: "cpu" })).length;
    }
    const [pcodec, zstd] = [byteLength / peers[i].pcodec, byteLength / peers[i].zstd];
    gains.push(Number(row.best) / Math.max(pcodec, zstd));
    yield { ...row, pcodec, zstd, "best/peer": gains[i] };
  }
  yield { "field": MEAN_LABEL, "best/peer": geometricMean(gains) };
}

/** A row for each field. */
export function losslessTables(flags: Flags): Table[] {
  const labels = [MEAN_LABEL, ...flags.fields.map((path) => basename(path, ".npy"))];
  const labelWidth = Math.max(...labels.map(({ length }) => length));
  return [{ title: "Lossless ratios", labelWidth, digits: 4, rows: losslessRows(flags) }];
}
