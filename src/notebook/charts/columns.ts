// Reads a table for a chart, and knows the names and units of the studies' columns.

import { escapeHtml } from "../jupyter.ts";
import { shortNumber } from "./style.ts";

/** One row of a table. */
export type Row = Readonly<Record<string, unknown>>;

/** What a chart is drawn from: any arquero table, or an array of objects. */
export type Rows = Iterable<object>;

const TITLES: ReadonlyMap<string, string> = new Map(Object.entries({
  bitsPerWeight: "Size (bits per weight)",
  bitsPerValue: "Size (bits per value)",
  bytes: "Size (bytes)",
  blockSize: "Block size (weights per scale)",
  ratio: "Compression ratio",
  sqnr: "SQNR (dB)",
  outputSqnr: "SQNR of the output (dB)",
  weightedSqnr: "SQNR weighted by importance (dB)",
  psnr: "PSNR (dB)",
  maxAbs: "Worst error",
  error: "Weighted squared error",
  gigabytesPerSecond: "Weights read (GB/s)",
  microseconds: "Time (µs)",
}));

/** What an axis calls a column. */
export function titleOf(column: string): string {
  return TITLES.get(column) ?? column;
}

/** The rows of a table, which must have some, and the `needed` columns. */
export function rowsOf(action: string, table: Rows, needed: readonly string[]): Row[] {
  if (typeof table?.[Symbol.iterator] !== "function") {
    throw new TypeError(`Cannot ${action}: it takes a table. A study returns one, once awaited`);
  }
  const rows = [...table] as Row[];
  if (rows.length === 0) throw new RangeError(`Cannot ${action}: the table has no rows`);
  const missing = needed.find((column) => !(column in rows[0]));
  if (missing === undefined) return rows;
  const columns = Object.keys(rows[0]).join(", ");
  throw new RangeError(`Cannot ${action}: the table has no column ${missing}, only ${columns}`);
}

/** One column as numbers. */
export function numbersOf(rows: readonly Row[], column: string): number[] {
  return rows.map((row) => Number(row[column] ?? NaN));
}

/** The settings that make a trace show the whole row of the point under the pointer. */
export function hoverOf(rows: readonly Row[]): { hoverinfo: string; hovertext: string[] } {
  const line = ([column, value]: [string, unknown]): string =>
    escapeHtml(`${column}: ${typeof value === "number" ? shortNumber(value) : value}`);
  const hovertext = rows.map((row) =>
    Object.entries(row).filter(([, value]) => value !== undefined).map(line).join("<br>")
  );
  return { hoverinfo: "text", hovertext };
}
