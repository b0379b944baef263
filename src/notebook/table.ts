// Arquero tables that show themselves, in a notebook and in a terminal.

import { ColumnTable, from } from "npm:arquero@8.0.3";
import { DISPLAY, escapeHtml, type MimeBundle, NO_MATH } from "./jupyter.ts";
import { printable, textTable } from "../base/text.ts";

const ROWS_SHOWN = 60;

/**
 * An arquero table that a notebook displays and `console.log` prints. So are the tables that its
 * verbs return.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { tableOf } from "@fewbits/fewbits/notebook";
 *
 * const table = tableOf([{ format: "q8_0", bits: 8.5 }, { format: "q4_0", bits: 4.5 }]);
 * assert.equal(`${table.orderby("bits")}`, "format  bits\nq4_0    4.50\nq8_0    8.50");
 * ```
 */
export class Table extends ColumnTable {
  /** The first rows as aligned text. */
  override toString(): string {
    const { columns, rows, note } = cellsOf(this);
    const headings = columns.map(({ name, numeric }) => numeric ? `>${name}` : name);
    return [textTable(headings, rows), ...note].join("\n");
  }

  /** The rows as CSV, with the control characters in any text spelt out. */
  override toCSV(options?: Parameters<ColumnTable["toCSV"]>[0]): string {
    const safe = (value: unknown): unknown => typeof value === "string" ? printable(value) : value;
    const names = this.columnNames();
    const columns = names.map((name) => [printable(name), Array.from(this.array(name), safe)]);
    return new ColumnTable(Object.fromEntries(columns), names.map(printable)).toCSV(options);
  }

  /** @internal */
  [Symbol.for("Deno.customInspect")](): string {
    return this.toString();
  }

  /** @internal */
  [DISPLAY](): MimeBundle {
    const { columns, rows, note } = cellsOf(this);
    const line = (tag: string, cells: string[]): string =>
      `<tr>${
        cells.map((cell, index) =>
          `<${tag} style="text-align:${columns[index].numeric ? "right" : "left"};` +
          `white-space:nowrap;max-width:none">${escapeHtml(cell)}</${tag}>`
        ).join("")
      }</tr>`;
    const head = line("th", columns.map(({ name }) => name));
    const body = rows.map((cells) => line("td", cells)).join("");
    return {
      "text/plain": this.toString(),
      "text/html": `<div class="${NO_MATH}" style="overflow-x:auto;contain:inline-size">` +
        `<table><thead>${head}</thead><tbody>${body}</tbody></table>${note.join("")}</div>`,
    };
  }
}

/**
 * A {@link Table} with one row per object, or with the rows of another table.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { tableOf } from "@fewbits/fewbits/notebook";
 *
 * const table = tableOf([{ bits: 4, sqnr: 21 }, { bits: 8, sqnr: 45 }]);
 * assert.deepEqual(table.filter("d.bits > 4").array("sqnr"), [45]);
 * ```
 */
export function tableOf(rows: Iterable<object>): Table {
  const objects = [...rows];
  const names = [...new Set(objects.flatMap(Object.keys))];
  return new Table(from(objects, names).data(), names);
}

/** The cells of a table as they are shown. */
interface Cells {
  columns: { name: string; numeric: boolean }[];
  rows: string[][];
  /** A line on the rows left out, if there are any. */
  note: string[];
}

function cellsOf(table: Table): Cells {
  const shown = table.objects({ limit: ROWS_SHOWN }) as Record<string, unknown>[];
  const columns = table.columnNames().map((name) => {
    const numbers = shown.map((row) => row[name]).filter((value) => typeof value === "number");
    return { name, numeric: numbers.length > 0, write: notationFor(numbers) };
  });
  const rows = shown.map((row) =>
    columns.map(({ name, write }) =>
      typeof row[name] === "number" ? write(row[name]) : String(row[name] ?? "")
    )
  );
  const hidden = table.numRows() - rows.length;
  return { columns, rows, note: hidden > 0 ? [`… and ${hidden} more`] : [] };
}

/** One notation for a column, which gives its smallest number three significant digits. */
function notationFor(numbers: number[]): (value: number) => string {
  const sizes = numbers.map(Math.abs).filter((size) => size > 0 && size < Infinity);
  if (sizes.every(Number.isSafeInteger)) return String;
  const smallest = Math.min(...sizes);
  if (smallest < 1e-3 || Math.max(...sizes) >= 1e7) return (value) => value.toExponential(2);
  const decimals = Math.max(2, 2 - Math.floor(Math.log10(smallest)));
  return (value) => value.toFixed(decimals);
}
