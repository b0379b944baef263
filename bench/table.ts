// Prints results as they come, in Markdown's table syntax.

/** One line of results. A missing value is a blank. */
export type Row = Record<string, string | number | undefined>;

/** Rows that are still to be measured. The first says what the columns are. */
export interface Table {
  readonly title: string;
  /** The width of the first column. */
  readonly labelWidth?: number;
  /** The significant digits of a number. Default 3. */
  readonly digits?: number;
  readonly rows: AsyncIterable<Row>;
}

/** The mean that suits ratios. */
export function geometricMean(numbers: readonly number[]): number {
  return Math.exp(numbers.reduce((sum, each) => sum + Math.log(each), 0) / numbers.length);
}

function cell(value: Row[string], digits: number): string {
  if (typeof value !== "number") return value ?? "";
  const size = Math.abs(value);
  if (size !== 0 && size < 0.01 || size >= 1e6) return value.toExponential(0);
  // Whole digits are never dropped, and nor is the first decimal below 1,000.
  return value.toFixed(size >= 1000 ? 0 : Math.max(digits - `${Math.floor(size)}`.length, 1));
}

/** Prints each row, and returns them all. */
export async function printTable(
  { title, labelWidth = 10, digits = 3, rows }: Table,
): Promise<Row[]> {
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
    print(keys.map((key, column) => fit(cell(row[key], digits), column, keys)));
    all.push(row);
  }
  return all;
}
