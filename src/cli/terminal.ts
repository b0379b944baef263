// What the commands print: tables, sizes and a line of progress.

import type { Progress } from "../gpu/progress.ts";

const BAR_WIDTH = 30;
let shownProgress = "";

/** Escapes control characters, so that a name from a file stays on its line and stays text. */
export function printable(text: string): string {
  return text.replace(
    /\p{Cc}/gu,
    (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
}

/** Aligns rows under their headings. A heading that starts with `>` is set flush right. */
export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const lines = [headings.map((heading) => heading.replace(/^>/, "")), ...rows]
    .map((row) => row.map(printable));
  const widths = headings.map((_, column) =>
    lines.reduce((width, row) => Math.max(width, row[column].length), 0)
  );
  const pad = (cell: string, column: number) =>
    headings[column].startsWith(">") ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return lines.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** A count with its noun: "1 tensor", "1,024 tensors". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A size in decimal units. */
export function sizeText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return power === 0
    ? counted(bytes, "byte")
    : `${(bytes / 1000 ** power).toFixed(1)} ${" kMGT"[power]}B`;
}

/** A shape as `--shape` takes it. */
export function shapeText(shape: readonly number[]): string {
  return shape.join("x") || "scalar";
}

/** An `onProgress` that draws a bar, if a person is watching. */
export function showProgress(label: string): (progress: Progress) => void {
  return ({ done, total }) => {
    const share = total === 0 ? 1 : Math.min(done / total, 1);
    const bar = "#".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, ".");
    draw(share < 1 ? `${label} [${bar}] ${Math.floor(100 * share)}%` : "");
  };
}

/** Takes the bar away. */
export function clearProgress(): void {
  draw("");
}

function draw(line: string): void {
  if (line === shownProgress || !Deno.stderr.isTerminal()) return;
  Deno.stderr.writeSync(new TextEncoder().encode(`\r${line}\x1b[K`));
  shownProgress = line;
}
