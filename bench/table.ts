// Prints results as they come, in Markdown's table syntax.

/** One line of results. A missing value is a blank. */
export type Row = Record<string, string | number | undefined>;

/** Rows that are still to be measured. The first says what the columns are. */
export interface Table {
  readonly title: string;
  /** The width of the first column. */
  readonly labelWidth?: number;
  readonly rows: AsyncIterable<Row>;
}

function cell(value: Row[string]): string {
  if (typeof value !== "number") return value ?? "";
  if (value !== 0 && Math.abs(value) < 0.01) return value.toExponential(0);
  return value.toFixed(Math.abs(value) >= 1000 ? 0 : Math.abs(value) >= 5 ? 1 : 2);
}

/** Prints each row, and returns them all. */
export async function printTable({ title, labelWidth = 10, rows }: Table): Promise<Row[]> {
  const print = (cells: string[]): void => console.log(`| ${cells.join(" | ")} |`);
  const fit = (text: string, column: number, keys: string[], filler = " "): string =>
    column === 0
      ? text.padEnd(labelWidth, filler)
      : text.padStart(Math.max(keys[column].length, 7), filler);

  console.log(`\n${title}\n`);
  const all: Row[] = [];
  for await (const row of rows) {
    const keys = Object.keys(all[0] ?? row);
    if (all.length === 0) {
      print(keys.map((key, column) => fit(key, column, keys)));
      print(keys.map((_, column) => fit(":", column, keys, "-")));
    }
    print(keys.map((key, column) => fit(cell(row[key]), column, keys)));
    all.push(row);
  }
  return all;
}
