// Ratios and worst errors on real fields, beside SZ3 and zfp.

import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { compare, compress, decompress, type Device, inspect } from "../../mod.ts";
import { readNpy } from "../../src/io/npy.ts";
import type { Row } from "../table.ts";

/** What to measure. */
export interface RatioPlan {
  paths: readonly string[];
  device: Device;
  fillValue?: number;
  /** A Python with hdf5plugin. Without one, the peers' columns are left out. */
  python?: string;
}

type PeerResults = Record<string, { bytes: number; worst: number }>;

const PEERS = fileURLToPath(new URL("peers.py", import.meta.url));

/** Whether `python` can run the peers. If not, it says why. */
export async function hasPeers(python: string): Promise<boolean> {
  try {
    await runPeers(python, []);
    return true;
  } catch (error) {
    console.warn(
      `SZ3 and zfp are left out: ${(error as Error).message}\n` +
        "Run `pip install hdf5plugin`, or name another Python with --python.",
    );
    return false;
  }
}

async function runPeers(python: string, cases: object[]): Promise<PeerResults[]> {
  const { success, stdout, stderr } = await new Deno.Command(python, {
    args: [PEERS, JSON.stringify(cases)],
  }).output();
  const lines = (bytes: Uint8Array): string[] => new TextDecoder().decode(bytes).trim().split("\n");
  if (!success) throw new Error(lines(stderr).at(-1) || "a peer crashed");
  return lines(stdout).filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
}

/**
 * One row for each field at one bound. Errors are in units of the bound, so above 1 it is broken.
 */
export async function* ratioRows(
  { paths, device, fillValue, python }: RatioPlan,
  rel: number,
): AsyncGenerator<Row> {
  const width = Math.max(
    ...paths.map((path) => basename(path, ".npy").length),
    "unmasked, geometric mean".length,
  );
  const gains: number[] = [];
  let row: Row = {};
  for (const path of paths) {
    const field = await readNpy(path);
    const small = await compress(field, { rel, fillValue, device });
    const fast = await compress(field, { rel, fillValue, device, mode: "fast" });
    const { abs = 0, ratio } = inspect(small);
    const { maxAbs, count } = await compare(field, await decompress(small, { device }), {
      fillValue,
    });
    const masked = count < field.data.length;
    row = {
      ["field".padEnd(width)]: basename(path, ".npy").padEnd(width),
      masked: masked ? "yes" : "",
      small: ratio.toFixed(2),
      fast: inspect(fast).ratio.toFixed(2),
      error: inBounds(maxAbs, abs),
    };
    if (python) {
      const [peers] = await runPeers(python, [{ path, abs, fillValue }]);
      for (const [name, { bytes, worst }] of Object.entries(peers)) {
        row[name] = (field.data.byteLength / bytes).toFixed(2);
        row[`${name} error`] = inBounds(worst, abs);
      }
      row["small/SZ3"] = peers.SZ3.bytes / small.length;
      if (!masked) gains.push(peers.SZ3.bytes / small.length);
    }
    yield row;
  }
  if (gains.length === 0) return;
  const blanks = Object.keys(row).map((
    key,
    i,
  ) => [key, i ? "" : "unmasked, geometric mean".padEnd(width)]);
  const mean = Math.exp(gains.reduce((sum, gain) => sum + Math.log(gain), 0) / gains.length);
  yield { ...Object.fromEntries(blanks), "small/SZ3": mean };
}

function inBounds(error: number, bound: number): string {
  const share = error === 0 ? 0 : error / bound;
  return share < 1000 ? share.toFixed(4) : share.toExponential(0);
}
