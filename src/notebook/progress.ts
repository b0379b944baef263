// A study's progress: a live bar in a notebook, which ends as a line that names the adapter.

import { checkOptions } from "../base/options.ts";
import { defaultDevice, type Device } from "../gpu/backend.ts";
import type { Progress, ProgressOptions } from "../base/progress.ts";
import type { DeviceOptions } from "../tensors/placement.ts";
import { escapeHtml, inJupyter, NO_MATH } from "./jupyter.ts";
import { stoppable, stopSignal } from "./stop.ts";

/** The options of every study. */
export interface StudyOptions extends DeviceOptions, ProgressOptions {}

const REDRAW_MS = 200;

/**
 * Runs `work`, whose reports go to `onProgress` and, in a notebook, to a bar under the cell.
 * Once the stop button has been pressed, the next report throws.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { quantize } from "@fewbits/fewbits";
 * import { withProgress } from "@fewbits/fewbits/notebook";
 *
 * const q = await withProgress(
 *   "Quantizing",
 *   (onProgress) => quantize(new Float32Array(64), "q4_0", { onProgress }),
 * );
 * assert.equal(q.data.length, 36);
 * ```
 */
export async function withProgress<Result, Step extends Progress = Progress>(
  title: string,
  work: (report: (progress: Step) => void) => Promise<Result>,
  options: DeviceOptions & { onProgress?: (progress: Step) => void } = {},
): Promise<Result> {
  checkOptions("show progress", options, { device: true, onProgress: true });
  const { device, onProgress } = options;
  if (!inJupyter()) return await work((progress) => onProgress?.(progress));
  const adapter = await adapterName(device ?? await defaultDevice());
  return await withBar(title, ` on ${adapter}`, work, onProgress);
}

/** Runs `work` with options that report to a bar, and heed the stop button. */
export function underBar<Step extends Progress, Options extends object, Result>(
  title: string,
  options: Options & Omit<StudyOptions, "onProgress"> & { onProgress?: (progress: Step) => void },
  work: (options: Options) => Promise<Result>,
): Promise<Result> {
  return withProgress<Result, Step>(
    title,
    (onProgress) => work(stoppable({ ...options, onProgress })),
    { device: options?.device, onProgress: options?.onProgress },
  );
}

/** Runs `open`, under a bar if `source` is on the Hub. */
export function withDownload<Result>(
  source: string | URL,
  open: (report: (progress: Progress) => void) => Promise<Result>,
  onProgress?: (progress: Progress) => void,
): Promise<Result> {
  return inJupyter() && String(source).startsWith("hf:")
    ? withBar(`Fetching ${source}`, "", open, onProgress)
    : open((progress) => onProgress?.(progress));
}

async function withBar<Result, Step extends Progress>(
  title: string,
  ending: string,
  work: (report: (progress: Step) => void) => Promise<Result>,
  onProgress?: (progress: Step) => void,
): Promise<Result> {
  const stop = stopSignal();
  const draw = liveLine();
  const start = performance.now();
  let drawnAt = start;
  let outcome = "stopped after ";
  await draw(title, 0);
  try {
    const result = await work((progress) => {
      stop.throwIfAborted();
      onProgress?.(progress);
      if (performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      const text = "stage" in progress ? `${title}: ${progress.stage}` : title;
      draw(text, progress.done / progress.total);
    });
    outcome = "";
    return result;
  } finally {
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    await draw(`${title}: ${outcome}${seconds} s${ending}`);
  }
}

async function adapterName(device: Device): Promise<string> {
  if (device === "cpu") return "the CPU";
  // Reading `adapterInfo` kills Deno if the device's adapter is gone, as a caller's own may be.
  return device === await defaultDevice() ? device.adapterInfo.description : "the given device";
}

/** A function that redraws one output: a text, and a bar if it is given a share. */
function liveLine(): (text: string, share?: number) => Promise<void> {
  const transient = { display_id: crypto.randomUUID() };
  let last: Promise<void> | undefined;
  return (text, share) => {
    const bar = share === undefined ? "" : barOf(share);
    const html = `<small class="${NO_MATH}">${bar}${escapeHtml(text)}</small>`;
    const content = { data: { "text/plain": text, "text/html": html }, metadata: {}, transient };
    const kind = last ? "update_display_data" : "display_data";
    return last = Promise.resolve(last).then(() => Deno.jupyter.broadcast(kind, content));
  };
}

/** A bar in the colour of the text, so that it suits any theme. */
function barOf(share: number): string {
  const percent = Math.round(100 * share) || 0;
  const background = `linear-gradient(to right,currentColor ${percent}%,transparent 0)`;
  return `<span role="progressbar" aria-valuenow="${percent}" style="display:inline-block;` +
    `width:12em;height:0.6em;border:1px solid;background:${background}"></span> `;
}
