// How well each mode keeps the gradients of real fields, beside SZ3 and SPERR.

import { basename, join } from "node:path";
import { compress, decompress, inspect, type Tensor } from "../mod.ts";
import { rangeOf } from "../src/bounded/bound.ts";
import { readNpy } from "../src/io/numpy/npy.ts";
import { gradientError } from "../src/metrics/sweep/gradient.ts";
import { typeOf } from "../src/tensors/float_types.ts";
import type { Flags } from "./flags.ts";
import { hasPeers, runPeers } from "./peers/hdf5_filters.ts";
import type { Row, Table } from "./table.ts";

async function* gradientRows(
  { fields, fillValue, python }: Flags,
  rel: number,
): AsyncGenerator<Row> {
  const peers = await hasPeers(python) ? ["SZ3", "SPERR"] as const : [];
  const folder = await Deno.makeTempDir();
  try {
    for (const path of fields) {
      const field = await readNpy(path);
      field.fillValue = fillValue && typeOf(field.data).round(fillValue);
      const { min, max } = rangeOf(field.data, field.fillValue);
      const results = new Map<string, Tensor | undefined>();
      let abs = 0;
      for (const mode of ["small", "smooth", "best"] as const) {
        const bytes = await compress(field, { rel, mode, device: "cpu" });
        ({ abs = 0 } = inspect(bytes));
        results.set(mode, await decompress(bytes, { device: "cpu" }));
      }
      for (const peer of peers) {
        const saveAs = join(folder, "decoded.npy");
        const [ran] = await runPeers(python, [{ path, peers: [peer], abs, fillValue, saveAs }]);
        results.set(peer, peer in ran ? await readNpy(saveAs) : undefined);
      }
      const row: Row = { field: basename(path, ".npy") };
      for (const [name, result] of results) {
        row[name] = result && 100 * gradientError(field, result.data, max - min);
      }
      yield row;
    }
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
}

/** For each bound, a row for each field. */
export function gradientTables(flags: Flags): Table[] {
  return (flags.bounds ?? [1e-3]).map((rel) => ({
    title: `Error of the gradient at rel ${rel}, in percent`,
    labelWidth: Math.max(...flags.fields.map((path) => basename(path, ".npy").length)),
    rows: gradientRows(flags, rel),
  }));
}
