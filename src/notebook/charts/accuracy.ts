// The chart of accuracy against bits.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import { escapeHtml } from "../jupyter.ts";
import { Chart, CHART_OPTIONS, type ChartOptions } from "./chart.ts";
import { hoverOf, numbersOf, type Row, type Rows, rowsOf, titleOf } from "./columns.ts";
import { LABEL_SIZE, placeLabels } from "./labels.ts";
import { axis, INK, LEGEND_BELOW, MARGIN, markOf, NARROW_WIDTH, SHADE, WIDTH } from "./style.ts";

/** Options of {@link plotAccuracy}. */
export interface AccuracyOptions extends ChartOptions {
  /** The accuracy of the weights, of the layer's output, or by an imatrix. Default: `"sqnr"`. */
  y?: "sqnr" | "outputSqnr" | "weightedSqnr";
}

const OPTIONS: OptionNames<AccuracyOptions> = { ...CHART_OPTIONS, y: true };

type Range = [low: number, high: number];

const ACTION = "plot accuracy";
const LEAST_HEIGHT = 460;
/** The pixels of height that leave each format room for its label. */
const HEIGHT_PER_FORMAT = 17;
/** The pixels under the plot, for its axis and legend. */
const FOOT = 110;
/** The most that one more bit can gain on Gaussian values. */
const DECIBELS_PER_BIT = 20 * Math.log10(2);

/**
 * Draws a table from `sweepFormats`: each format's SQNR against its bits, the Pareto front, and the
 * rate-distortion limit for Gaussian values. Formats that are exact or were refused have no point.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { plotAccuracy, sweepFormats } from "@fewbits/fewbits/notebook";
 *
 * const weights = Float32Array.from({ length: 256 }, (_, i) => Math.sin(i));
 * const chart = plotAccuracy(await sweepFormats(weights, { formats: ["q4_0", "q8_0"] }));
 * assert.match(await chart.toSVG(), /Gaussian limit/);
 * ```
 */
export function plotAccuracy(table: Rows, options: AccuracyOptions = {}): Chart {
  checkOptions(ACTION, options, OPTIONS);
  const { y = "sqnr", title = "Accuracy against bits" } = options;
  const x = "bitsPerWeight";
  const rows = rowsOf(ACTION, table, ["format", "family", x, y])
    .filter((row) => Number.isFinite(row[y]));
  if (rows.length === 0) throw new RangeError(`Cannot ${ACTION}: no row has a finite ${y}`);
  const xRange = padded(numbersOf(rows, x), 0.25);
  const yRange = padded(numbersOf(rows, y), 2);

  const limit = {
    name: "Gaussian limit",
    x: xRange,
    y: xRange.map((bits) => DECIBELS_PER_BIT * bits),
    mode: "lines",
    line: { color: INK, dash: "dash", width: 1 },
    hoverinfo: "skip",
  };
  const best = paretoFront(rows, x, y);
  const front = {
    name: "Pareto front",
    x: numbersOf(best, x),
    y: numbersOf(best, y),
    mode: "lines",
    line: { color: SHADE, width: 2 },
    hoverinfo: "skip",
  };
  const families = [...Map.groupBy(rows, (row) => String(row.family))].map(([family, members]) => ({
    name: escapeHtml(family),
    x: numbersOf(members, x),
    y: numbersOf(members, y),
    mode: "markers",
    marker: { size: 9, ...markOf(family) },
    ...hoverOf(members),
  }));
  const height = Math.min(
    Math.max(LEAST_HEIGHT, HEIGHT_PER_FORMAT * rows.length),
    2 * LEAST_HEIGHT,
  );
  const labelsAt = (width: number): object =>
    labelsOf(rows, y, xRange, yRange, { width: width - MARGIN.l - MARGIN.r, height });
  const layout = {
    height: MARGIN.t + height + FOOT,
    xaxis: axis(titleOf(x), { range: xRange }),
    yaxis: axis(titleOf(y), { range: yRange }),
    legend: LEGEND_BELOW,
    ...labelsAt(WIDTH),
    meta: { narrow: labelsAt(NARROW_WIDTH) },
  };
  return new Chart({ data: [limit, front, ...families], layout }, { title });
}

function padded(values: number[], least: number): Range {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const room = Math.max(least, 0.1 * (high - low));
  return [low - room / 2, high + room];
}

/** Ignores the `pareto` column: the table may have been filtered, and `y` may not be `sqnr`. */
function paretoFront(rows: readonly Row[], x: string, y: string): Row[] {
  const sorted = rows.toSorted((a, b) =>
    Number(a[x]) - Number(b[x]) || Number(b[y]) - Number(a[y])
  );
  const front: Row[] = [];
  for (const row of sorted) {
    if (front.length === 0 || Number(row[y]) > Number(front.at(-1)![y])) front.push(row);
  }
  return front;
}

function labelsOf(
  rows: readonly Row[],
  y: string,
  [left, right]: Range,
  [bottom, top]: Range,
  area: { width: number; height: number },
): { annotations: object[]; shapes: object[] } {
  const points = rows.map((row) => ({
    x: area.width * (Number(row.bitsPerWeight) - left) / (right - left),
    y: area.height * (top - Number(row[y])) / (top - bottom),
    text: String(row.format),
  }));
  const annotations: object[] = [];
  const shapes: object[] = [];
  placeLabels(points, area).forEach((label, index) => {
    if (!label) return;
    // Offsets are in pixels from the point, so that labels follow it through a zoom.
    const [row, point] = [rows[index], points[index]];
    annotations.push({
      text: escapeHtml(point.text),
      font: { size: LABEL_SIZE },
      showarrow: false,
      x: row.bitsPerWeight,
      xshift: label.x - point.x,
      y: row[y],
      yshift: point.y - label.y,
    });
    if (!label.tie) return;
    shapes.push({
      type: "line",
      line: { width: 1, color: markOf(row.family).color },
      xsizemode: "pixel",
      xanchor: row.bitsPerWeight,
      x0: 0,
      x1: label.tie.x - point.x,
      ysizemode: "pixel",
      yanchor: row[y],
      y0: 0,
      y1: point.y - label.tie.y,
    });
  });
  return { annotations, shapes };
}
