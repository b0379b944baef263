// The look that all charts share. The colours are Okabe and Ito's, which colour-blind readers can
// tell apart, and each has a symbol of its own.

import type { FormatFamily } from "../../formats/types.ts";
import { escapeHtml } from "../jupyter.ts";

/** How a series is told from the others. */
export interface Mark {
  color: string;
  symbol: string;
}

export const WIDTH = 780;
/** The least width that a live chart is laid out for. */
export const NARROW_WIDTH = 480;
export const HEIGHT = 420;
export const MARGIN = { l: 64, r: 24, t: 48, b: 56 };
export const INK = "#222222";
const FAINT_INK = "#8a8a8a";
/** For what lies behind the data: a guiding line, or the blanks of a map. */
export const SHADE = "#d9d9d9";
const GRID = "#ebebeb";
const PAPER = "white";

/** What each colour becomes on a dark page. */
export const DARK_COLORS = {
  [INK]: "#e6e6e6",
  [SHADE]: "#4d4d4d",
  [GRID]: "#303030",
  [PAPER]: "#111111",
};

/** A legend of any length, in rows under the chart. */
export const LEGEND_BELOW = {
  orientation: "h",
  x: 0,
  yref: "container",
  y: 0,
  yanchor: "bottom",
  maxheight: 0.6,
};

const FAMILY_MARKS: Readonly<Record<FormatFamily, Mark>> = {
  "ggml": { color: "#0072b2", symbol: "circle" },
  "k-quant": { color: "#d55e00", symbol: "diamond" },
  "codebook": { color: "#009e73", symbol: "square" },
  "integer": { color: "#e69f00", symbol: "triangle-up" },
  "ggml-table": { color: "#cc79a7", symbol: "cross" },
  "float": { color: "#56b4e9", symbol: "star" },
  "lattice": { color: "#7b5ea7", symbol: "hexagon" },
};

const MARKS = Object.values(FAMILY_MARKS);
const NO_FAMILY: Mark = { color: INK, symbol: "x" };
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];
const SYMBOLS = MARKS.flatMap(({ symbol }) => [symbol, `${symbol}-open`]);

/** The mark of a family of formats. */
export function markOf(family: unknown): Mark {
  return Object.entries(FAMILY_MARKS).find(([name]) => name === family)?.[1] ?? NO_FAMILY;
}

/**
 * A style for each line, given the family of each. Lines of one colour differ in dash and
 * symbol. Where no two lines differ in family, the families' colours are free to tell them apart.
 */
export function lineStyles(families: readonly unknown[]): { marker: Mark; line: object }[] {
  const byFamily = families.map(markOf);
  const marks = new Set(byFamily).size === 1 && (byFamily.length > 1 || byFamily[0] === NO_FAMILY)
    ? families.map((_, index) => MARKS[index % MARKS.length])
    : byFamily;
  return marks.map((marker, index) => {
    const alike = marks.slice(0, index).filter((mark) => mark === marker).length;
    const { color, symbol } = marker;
    const next = SYMBOLS[(SYMBOLS.indexOf(symbol) + alike) % SYMBOLS.length];
    return {
      marker: { color, symbol: alike === 0 ? symbol : next },
      line: { color, dash: DASHES[alike % DASHES.length] },
    };
  });
}

/** From blue through white to red, for values on both sides of zero. */
export const DIVERGING_SCALE = [[0, "#0072b2"], [0.5, "#f7f7f7"], [1, "#d55e00"]];

const AXIS = {
  automargin: true,
  gridcolor: GRID,
  linecolor: FAINT_INK,
  showline: true,
  ticks: "outside",
  tickcolor: FAINT_INK,
  zeroline: false,
  exponentformat: "power",
  title: { standoff: 10 },
};

export const TEMPLATE = {
  layout: {
    font: { family: "Helvetica, Arial, sans-serif", size: 12, color: INK },
    title: { x: 0.01, xanchor: "left", font: { size: 15 } },
    margin: MARGIN,
    paper_bgcolor: PAPER,
    plot_bgcolor: PAPER,
    colorway: MARKS.map(({ color }) => color),
    hovermode: "closest",
    xaxis: AXIS,
    yaxis: AXIS,
  },
};

export const CONFIG = { displaylogo: false, showSendToCloud: false, typesetMath: false };

/** An axis with a name in plain text. */
export function axis(name: string, settings: object = {}): object {
  return { title: { text: escapeHtml(name) }, ...settings };
}

/** About how many pixels a text takes in the charts' font. */
export function textWidth(text: string, fontSize: number): number {
  return 0.54 * fontSize * text.length;
}

/** A number as a hover label or a title shows it. */
export function shortNumber(value: number): string {
  return String(Number(value.toPrecision(4)));
}
