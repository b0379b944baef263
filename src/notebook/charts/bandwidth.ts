// The chart of each format's speed against the memory's.

import { checkOptions } from "../../base/options.ts";
import { escapeHtml } from "../jupyter.ts";
import { Chart, CHART_OPTIONS, type ChartOptions } from "./chart.ts";
import { hoverOf, numbersOf, type Rows, rowsOf, titleOf } from "./columns.ts";
import { axis, HEIGHT, INK, LEGEND_BELOW, markOf, shortNumber } from "./style.ts";

/**
 * Draws a table from `sweepSpeed`: how fast each format's `gemv` reads its weights, under the speed
 * of a kernel that only reads.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { plotBandwidth } from "@fewbits/fewbits/notebook";
 *
 * const row = { format: "q4_0", family: "ggml", gigabytesPerSecond: 300, ceiling: 400 };
 * assert.match(await plotBandwidth([row]).toSVG(), /ceiling, 400 GB/);
 * ```
 */
export function plotBandwidth(table: Rows, options: ChartOptions = {}): Chart {
  const action = "plot bandwidth";
  checkOptions(action, options, CHART_OPTIONS);
  const { title = "Bandwidth against the ceiling" } = options;
  const y = "gigabytesPerSecond";
  const rows = rowsOf(action, table, ["format", "family", y, "ceiling"]);
  const formats = rows.map((row) => escapeHtml(String(row.format)));
  const bars = [...Map.groupBy(rows, (row) => String(row.family))].map(([family, members]) => ({
    type: "bar",
    name: escapeHtml(family),
    x: members.map((row) => formats[rows.indexOf(row)]),
    y: numbersOf(members, y),
    marker: { color: markOf(family).color },
    ...hoverOf(members),
  }));
  const ceiling = Number(rows[0].ceiling);
  const line = {
    type: "line",
    xref: "paper",
    x0: 0,
    x1: 1,
    y0: ceiling,
    y1: ceiling,
    line: { color: INK, dash: "dash", width: 1.5 },
  };
  const label = {
    text: `ceiling, ${shortNumber(ceiling)} GB/s`,
    showarrow: false,
    xref: "paper",
    x: 0,
    xanchor: "left",
    y: ceiling,
    yanchor: "bottom",
  };
  // Left to itself, plotly skips names where they crowd.
  const ticks = rows.length > 12 && { dtick: 1, tickangle: -90, tickfont: { size: 10 } };
  const layout = {
    height: HEIGHT + 80,
    legend: LEGEND_BELOW,
    xaxis: axis("Format", { type: "category", categoryarray: formats, ...ticks }),
    yaxis: axis(titleOf(y), { range: [0, 1.1 * Math.max(ceiling, ...numbersOf(rows, y))] }),
    barmode: "overlay",
    showlegend: true,
    shapes: [line],
    annotations: [label],
  };
  return new Chart({ data: bars, layout }, { title });
}
