// Output for other programs: JSON and CSV.

import { printable } from "../base/text.ts";

/** JSON, with what it has no number for (64-bit integers, infinities, NaN) written as text. */
export function toJson(value: unknown): string {
  const isInexpressible = (each: unknown) =>
    typeof each === "bigint" || typeof each === "number" && !Number.isFinite(each);
  // JSON leaves these as they are, though terminals take some for controls.
  return JSON.stringify(value, (_, each) => isInexpressible(each) ? String(each) : each, 2)
    .replace(/[\x7f-\x9f\ufffe\uffff]/g, unicodeEscape);
}

function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/**
 * CSV with a header. Text is quoted, has its control characters spelt out, and gets an apostrophe
 * where a spreadsheet would run it as a formula.
 */
export function toCsv<Row>(columns: readonly (keyof Row & string)[], rows: readonly Row[]): string {
  const cell = (value: unknown) =>
    typeof value === "string"
      ? `"${printable(value).replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`
      : String(value ?? "");
  return [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))].join("\n");
}
