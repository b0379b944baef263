// What the commands print: counts, sizes, shapes and a line of progress.

import type { Progress } from "../base/progress.ts";

const BAR_WIDTH = 30;
let shownProgress = "";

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

/** An `onProgress` that draws a bar, if standard error is a terminal. */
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
