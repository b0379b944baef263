// Output for other programs: JSON and CSV.

/** JSON, with what it has no number for (64-bit integers, infinities, NaN) written as text. */
export function toJson(value: unknown): string {
  const isInexpressible = (each: unknown) =>
    typeof each === "bigint" || typeof each === "number" && !Number.isFinite(each);
  return JSON.stringify(value, (_, each) => isInexpressible(each) ? String(each) : each, 2);
}

/** CSV with a header. Text is quoted, and gets an apostrophe where a spreadsheet would run it. */
export function toCsv<Row>(columns: readonly (keyof Row & string)[], rows: readonly Row[]): string {
  const cell = (value: unknown) =>
    typeof value === "string"
      ? `"${value.replace(/^(?=[\t\r]|\s*[=+\-@])/, "'").replaceAll('"', '""')}"`
      : String(value);
  return [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))].join("\n");
}
