// Ratios and worst errors on real fields, beside SZ3, SPERR and zfp.

import { basename } from "node:path";
import { compare, compress, decompress, inspect } from "../mod.ts";
import { MODE_NAMES } from "../src/bounded/header.ts";
import { readNpy } from "../src/io/numpy/npy.ts";
import type { Flags } from "./flags.ts";
import { hasPeers, PEERS, type Results, runPeers } from "./peers/hdf5_filters.ts";
import { geometricMean, type Row, type Table } from "./table.ts";

const MEAN_LABEL = "unmasked, geometric mean";

/** An error in units of the bound, so that above 1 the bound is broken. */
function inBounds(error: number, bound: number): number {
  return error === 0 ? 0 : error / bound;
}

async function* ratioRows(flags: Flags, rel: number, peers: Promise<boolean>): AsyncGenerator<Row> {
  const { fillValue } = flags;
  const device = "cpu";
  // Each mode's ratios over the better of SZ3 and SPERR.
  const gains: Record<string, number[]> = { small: [], smooth: [], best: [] };
  for (const path of flags.fields) {
    const field = await readNpy(path);
    const row: Row = { field: basename(path, ".npy"), masked: "" };
    const ratios: Record<string, number> = {};
    const errors: Record<string, number> = { fewbits: 0 };
    let abs = 0;
    for (const mode of MODE_NAMES) {
      const bytes = await compress(field, { rel, fillValue, device, mode });
      const { maxAbs, count } = await compare(field, await decompress(bytes, { device }), {
        fillValue,
      });
      ({ abs = 0, ratio: ratios[mode] } = inspect(bytes));
      errors.fewbits = Math.max(errors.fewbits, inBounds(maxAbs, abs));
      if (count < field.data.length) row.masked = "yes";
    }
    const [theirs]: Results[] = await peers
      ? await runPeers(flags.python, [{ path, peers: PEERS, abs, fillValue }])
      : [{}];
    for (const [name, { bytes, worst }] of Object.entries(theirs)) {
      ratios[name] = field.data.byteLength / bytes;
      errors[name] = inBounds(worst, abs);
    }
    for (const name of [...MODE_NAMES, ...PEERS]) row[name] = ratios[name];
    for (const name of ["fewbits", ...PEERS]) row[`${name} error`] = errors[name];
    if (await peers) {
      for (const [mode, list] of Object.entries(gains)) {
        const gain = row[`${mode}/peer`] = ratios[mode] / Math.max(ratios.SZ3, ratios.SPERR ?? 0);
        if (!row.masked) list.push(gain);
      }
    }
    yield row;
  }
  if (gains.best.length === 0) return;
  const means = Object.entries(gains).map(([mode, list]) => [`${mode}/peer`, geometricMean(list)]);
  yield { field: MEAN_LABEL, ...Object.fromEntries(means) };
}

/** For each bound, a row for each field. */
export function ratioTables(flags: Flags): Table[] {
  const peers = hasPeers(flags.python);
  const labels = [MEAN_LABEL, ...flags.fields.map((path) => basename(path, ".npy"))];
  return (flags.bounds ?? [1e-1, 1e-2, 1e-3, 1e-4]).map((rel) => ({
    title: `Ratios at rel ${rel}, and worst errors in units of the bound`,
    labelWidth: Math.max(...labels.map(({ length }) => length)),
    digits: 5,
    rows: ratioRows(flags, rel, peers),
  }));
}
