// The heat map of a figure over a model's tensors.

import { checkOptions, type OptionNames } from "../../base/options.ts";
import { escapeHtml } from "../jupyter.ts";
import { Chart, CHART_OPTIONS, type ChartOptions } from "./chart.ts";
import { hoverOf, type Row, type Rows, rowsOf, titleOf } from "./columns.ts";
import { axis } from "./style.ts";

/** Options of {@link plotLayers}. */
export interface LayersOptions extends ChartOptions {
  /** The column that sets the colour. Default: `"sqnr"`. */
  value?: string;
  /** The colour bar's name and unit. Default: those of a study's column, or the column's name. */
  valueTitle?: string;
}

const OPTIONS: OptionNames<LayersOptions> = { ...CHART_OPTIONS, value: true, valueTitle: true };

/** The first number that is a whole part of a tensor's name. */
const LAYER = /(?<=^|\.)\d+(?=\.|$)/;
const ROW_HEIGHT = 26;
/** A colour that Viridis does not have. */
const OFF_SCALE = "#cc79a7";

/**
 * Draws a table with a `tensor` column. With one row per tensor, as from `planBudget`, it sets each
 * kind of tensor against the layer number in its name; with several, tensors against formats.
 * Tensors that are reproduced exactly have a colour of their own.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { plotLayers } from "@fewbits/fewbits/notebook";
 *
 * const { figure } = plotLayers([{ tensor: "h.0.up", sqnr: 20 }, { tensor: "h.1.up", sqnr: 22 }]);
 * assert.deepEqual([figure.data[0].y, figure.data[0].z], [["h.*.up"], [[20, 22]]]);
 * ```
 */
export function plotLayers(table: Rows, options: LayersOptions = {}): Chart {
  const action = "plot layers";
  checkOptions(action, options, OPTIONS);
  const { value = "sqnr", valueTitle = titleOf(value), title = "Layer by layer" } = options;
  const rows = rowsOf(action, table, ["tensor", value]);
  const byLayer = new Set(rows.map((row) => row.tensor)).size === rows.length;
  if (!byLayer) rowsOf(action, rows, ["format"]);
  const xOf = ({ tensor, format }: Row): string =>
    byLayer ? LAYER.exec(String(tensor))?.[0] ?? "none" : String(format);
  const yOf = ({ tensor }: Row): string =>
    byLayer ? String(tensor).replace(LAYER, "*") : String(tensor);

  const xs = [...new Set(rows.map(xOf))];
  if (byLayer) xs.sort(new Intl.Collator("en", { numeric: true }).compare);
  const lines = Map.groupBy(rows, yOf);
  const cells = [...lines.values()].map((line) =>
    xs.map((x) => line.find((row) => xOf(row) === x))
  );
  const heatMap = {
    type: "heatmap",
    x: xs.map(escapeHtml),
    y: [...lines.keys()].map(escapeHtml),
    hovertext: cells.map((line) => hoverOf(line.map((row) => row ?? {})).hovertext),
    hoverinfo: "text",
    hoverongaps: false,
    xgap: 1,
    ygap: 1,
  };
  const finite = {
    ...heatMap,
    z: cells.map((line) => line.map((row) => row?.[value] ?? null)),
    colorscale: "Viridis",
    showscale: rows.some((row) => Number.isFinite(row[value])),
    colorbar: {
      title: { text: escapeHtml(valueTitle), side: "top" },
      thickness: 12,
      outlinewidth: 0,
      exponentformat: "power",
    },
  };
  // No colour on a scale stands for infinity, which is the SQNR of an exact tensor.
  const infinite = {
    ...heatMap,
    name: /sqnr$/i.test(value) ? "exact" : "infinite",
    z: cells.map((line) => line.map((row) => row?.[value] === Infinity ? 1 : null)),
    colorscale: [[0, OFF_SCALE], [1, OFF_SCALE]],
    showscale: false,
    showlegend: true,
  };
  const categories = { type: "category", showgrid: false };
  const layout = {
    height: Math.max(300, 120 + ROW_HEIGHT * lines.size),
    xaxis: axis(byLayer ? "Layer" : "Format", categories),
    yaxis: axis("Tensor", { ...categories, autorange: "reversed" }),
    legend: { x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
  };
  const data = rows.some((row) => row[value] === Infinity) ? [finite, infinite] : [finite];
  return new Chart({ data, layout }, { title });
}
