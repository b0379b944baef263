// Charts of one column against another, with a line per series.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import { escapeHtml } from "../jupyter.ts";
import { OUTLIERS_AT } from "../studies/sweep_bounds.ts";
import { Chart, CHART_OPTIONS, type ChartOptions } from "./chart.ts";
import { hoverOf, numbersOf, type Row, type Rows, rowsOf, titleOf } from "./columns.ts";
import { axis, HEIGHT, LEGEND_BELOW, lineStyles } from "./style.ts";

/** Options of {@link plotLines}. */
export interface LinesOptions extends ChartOptions {
  /** The column along the bottom. Text makes categories, in the order of the rows. */
  x: string;
  /** The column up the side. */
  y: string;
  /** The column whose values name the lines. Default: one line. */
  series?: string;
  /** The axis's name and unit. Default: those of a study's column, or else the column's name. */
  xTitle?: string;
  /** The same for `y`. */
  yTitle?: string;
  /** Which axes are logarithmic. Default: neither. */
  log?: "x" | "y" | "xy";
}

const OPTIONS: OptionNames<LinesOptions> = {
  ...CHART_OPTIONS,
  x: true,
  y: true,
  series: true,
  xTitle: true,
  yTitle: true,
  log: true,
};

/** The most lines whose legend fits beside the chart. */
const LONGEST_SIDE_LEGEND = 12;

/**
 * Draws any table as lines. A series whose rows share a `family` has that family's colour.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { plotLines } from "@fewbits/fewbits/notebook";
 *
 * const rows = [{ blockSize: 64, sqnr: 20 }, { blockSize: 32, sqnr: 21 }];
 * const { figure } = plotLines(rows, { x: "blockSize", y: "sqnr", log: "x" });
 * assert.deepEqual(figure.data[0].y, [21, 20]);
 * ```
 */
export function plotLines(table: Rows, options: LinesOptions): Chart {
  checkOptions("plot lines", options, OPTIONS);
  const { x, y, series, xTitle = titleOf(x), yTitle = titleOf(y), log = "" } = options;
  const rows = rowsOf("plot lines", table, series ? [x, y, series] : [x, y]);
  if (!numbersOf(rows, y).some(Number.isFinite)) {
    throw new RangeError(`Cannot plot lines: no row has a finite ${y}`);
  }
  const lines = [...Map.groupBy(rows, (row) => series ? String(row[series]) : y)];
  const categories = categoriesOf(rows, x);
  if (categories && log.includes("x")) {
    throw new RangeError(`Cannot plot lines: ${x} holds text, which has no logarithm`);
  }
  const placeOf = (row: Row): number => categories?.indexOf(String(row[x])) ?? Number(row[x]);
  for (const [, points] of lines) points.sort((a, b) => placeOf(a) - placeOf(b));
  const styles = lineStyles(
    lines.map(([, [{ family }, ...rest]]) => rest.every((row) => row.family === family) && family),
  );
  const data = lines.map(([name, points], index) => ({
    name: escapeHtml(name),
    x: categories ? points.map((row) => escapeHtml(String(row[x]))) : numbersOf(points, x),
    y: numbersOf(points, y),
    mode: "lines+markers",
    marker: { size: 8, ...styles[index].marker },
    line: styles[index].line,
    ...hoverOf(points),
  }));
  const xScale = categories
    ? { type: "category", categoryarray: categories.map(escapeHtml) }
    : log.includes("x") && logScale(numbersOf(rows, x));
  const layout = {
    xaxis: axis(xTitle, xScale || {}),
    yaxis: axis(yTitle, log.includes("y") ? logScale(numbersOf(rows, y)) : {}),
    showlegend: series !== undefined,
    ...lines.length > LONGEST_SIDE_LEGEND &&
      { legend: LEGEND_BELOW, height: HEIGHT + 7 * lines.length },
  };
  return new Chart({ data, layout }, { title: options.title });
}

/** A column's distinct values, if some are text that is no number. */
function categoriesOf(rows: readonly Row[], column: string): string[] | undefined {
  const values = rows.map((row) => row[column]);
  const hasText = values.some((value) => typeof value === "string" && Number.isNaN(Number(value)));
  return hasText ? [...new Set(values.map(String))] : undefined;
}

/** Ticks at the values themselves if they are a few whole numbers, as block sizes are. */
function logScale(values: number[]): object {
  const distinct = [...new Set(values)].filter((value) => value > 0 && value < Infinity);
  if (distinct.length <= 12 && distinct.every(Number.isInteger)) {
    return { type: "log", tickvals: distinct };
  }
  const isWide = Math.max(...distinct) > 100 * Math.min(...distinct);
  return {
    type: "log",
    ...isWide ? { dtick: 1 } : { minorloglabels: "complete", tickformat: "~g" },
  };
}

/**
 * Draws a table from `sweepBounds`: PSNR against bits per value, with a line per mode.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { plotRateDistortion } from "@fewbits/fewbits/notebook";
 *
 * const { figure } = plotRateDistortion([{ mode: "fast", bitsPerValue: 6, psnr: 65 }]);
 * assert.equal(figure.data[0].name, "fast");
 * ```
 */
export function plotRateDistortion(table: Rows, options: ChartOptions = {}): Chart {
  const action = "plot rate and distortion";
  checkOptions(action, options, CHART_OPTIONS);
  const { title = "Rate and distortion" } = options;
  const rows = rowsOf(action, table, ["bitsPerValue", "psnr", "mode"]);
  return plotLines(rows, { x: "bitsPerValue", y: "psnr", series: "mode", title });
}

/**
 * Draws a table from `sweepBounds`: the share of outliers against the radius, with a line per bound.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { plotOutliers } from "@fewbits/fewbits/notebook";
 *
 * const { figure } = plotOutliers([{ kind: "abs", bound: 1, outliersAt8: 0.5, outliersAt64: 0 }]);
 * assert.deepEqual([figure.data[0].x, figure.data[0].y], [[8, 64], [50, 0]]);
 * ```
 */
export function plotOutliers(table: Rows, options: ChartOptions = {}): Chart {
  const action = "plot outliers";
  checkOptions(action, options, CHART_OPTIONS);
  const { title = "Outliers against the radius" } = options;
  const rows = rowsOf(action, table, ["kind", "bound"]);
  const points = [...Map.groupBy(rows, (row) => `${row.kind} ${row.bound}`)].flatMap((
    [bound, [row]],
  ) =>
    Object.keys(row).filter((column) => column.startsWith(OUTLIERS_AT)).map((column) => (
      {
        bound,
        radius: Number(column.slice(OUTLIERS_AT.length)),
        percent: 100 * Number(row[column]),
      }
    ))
  );
  const titles = { title, xTitle: "Radius (grid steps)", yTitle: "Outliers (% of valid values)" };
  return plotLines(points, { x: "radius", y: "percent", series: "bound", log: "x", ...titles });
}
