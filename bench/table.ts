// Prints results as they come, in Markdown's table syntax.

/** One line of results. A missing value is a blank. */
export type Row = Record<string, string | number | undefined>;

function cell(value: Row[string]): string {
  if (typeof value !== "number") return value ?? "";
  if (value !== 0 && Math.abs(value) < 0.01) return value.toExponential(0);
  return value.toFixed(Math.abs(value) >= 1000 ? 0 : Math.abs(value) >= 5 ? 1 : 2);
}

/** Prints each row under the keys of the first, and returns them all. */
export async function printTable(title: string, rows: AsyncIterable<Row>): Promise<Row[]> {
  console.log(`\n${title}\n`);
  const all: Row[] = [];
  for await (const row of rows) {
    const widths = Object.keys(all[0] ?? row).map((key, i) => Math.max(key.length, i ? 7 : 12));
    const print = (cells: string[]): void =>
      console.log(`| ${cells.map((text, i) => text.padStart(widths[i])).join(" | ")} |`);
    if (all.length === 0) {
      print(Object.keys(row));
      print(widths.map((width) => ":".padStart(width, "-")));
    }
    print(Object.values(row).map(cell));
    all.push(row);
  }
  return all;
}
