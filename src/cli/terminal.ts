// What the commands print: counts, sizes, shapes and a line of progress.

import type { Progress } from "../base/progress.ts";
import type { StageProgress } from "../model/stages.ts";

const BAR_WIDTH = 30;
const SECONDS_TO_FIND_PACE = 2;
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

/** A signal-to-noise ratio in dB. */
export function decibelText(decibels: number): string {
  return decibels === Infinity ? "exact" : decibels.toFixed(2);
}

/** An `onProgress` that draws a bar with the time left, if standard error is a terminal. */
export function showProgress(label: string): (progress: Progress) => void {
  let first: { time: number; share: number } | undefined;
  return ({ done, total }) => {
    const share = total === 0 ? 1 : Math.min(done / total, 1);
    const bar = "#".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, ".");
    if (!first || share < first.share) first = { time: performance.now(), share };
    const left = timeLeft((performance.now() - first.time) / 1000, share - first.share, 1 - share);
    draw(share < 1 ? `${label} [${bar}] ${Math.floor(100 * share)}%${left}` : "");
  };
}

/** The same for work in stages, with a bar for each. */
export function showStages(): (progress: StageProgress) => void {
  const bars = new Map<string, (progress: Progress) => void>();
  return ({ stage, ...progress }) => {
    if (!bars.has(stage)) bars.set(stage, showProgress(stage));
    bars.get(stage)!(progress);
  };
}

/** How long the `rest` will take if `done` took so many `seconds`, once there is a pace to go by. */
export function timeLeft(seconds: number, done: number, rest: number): string {
  if (seconds < SECONDS_TO_FIND_PACE || done === 0) return "";
  const left = Math.ceil(seconds * rest / done);
  return left < 100 ? `, ${left} s left` : `, ${Math.round(left / 60)} min left`;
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
