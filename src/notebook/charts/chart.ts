// A plotly figure that a notebook displays and a script saves.

import { extname } from "node:path";
import { checkOptions, type OptionNames } from "../../base/options.ts";
import { pathOf } from "../../io/contents.ts";
import { WRITE_OPTIONS, type WriteOptions, writeWhole } from "../../io/output.ts";
import { DISPLAY, escapeHtml, type MimeBundle } from "../jupyter.ts";
import type { Figure } from "./figure.ts";
import { liveChart, page } from "./page.ts";
import { CONFIG, HEIGHT, TEMPLATE, WIDTH } from "./style.ts";

/** The options of every chart. */
export interface ChartOptions {
  /** The heading, as plain text. */
  title?: string;
}

/** The names of the {@link ChartOptions}. */
export const CHART_OPTIONS: OptionNames<ChartOptions> = { title: true };

/**
 * A chart in fewbits' style. In a notebook it is interactive, and needs no network.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Chart } from "@fewbits/fewbits/notebook";
 *
 * const data = [{ type: "bar", x: ["q4_0", "q8_0"], y: [4.5, 8.5] }];
 * const chart = new Chart({ data, layout: {} }, { title: "Bits per weight" });
 * assert.match(await chart.toSVG(), /^<svg.*>Bits per weight</s);
 * ```
 */
export class Chart {
  /** What is drawn. Change it to restyle the chart. */
  readonly figure: Figure;
  readonly #title: string;

  /** Typed arrays in the figure become plain ones, and NaN becomes a gap. */
  constructor({ data, layout, config }: Figure, options: ChartOptions = {}) {
    checkOptions("make a chart", options, CHART_OPTIONS);
    const { title } = options;
    this.#title = title ?? "Chart";
    const heading = title && { title: { text: escapeHtml(title) } };
    const figure = {
      data,
      layout: { template: TEMPLATE, width: WIDTH, height: HEIGHT, ...heading, ...layout },
      config: { ...CONFIG, ...config },
    };
    const plain = (_: string, value: unknown): unknown =>
      ArrayBuffer.isView(value) ? Array.from(value as Float64Array) : value;
    this.figure = JSON.parse(JSON.stringify(figure, plain));
  }

  /** The picture, as an SVG document. */
  async toSVG(): Promise<string> {
    return await (await import("./svg.ts")).drawSvg(this.figure);
  }

  /** The interactive chart, as a page that holds all it needs. */
  async toHTML(): Promise<string> {
    return page(this.#title, await liveChart(this.figure, await this.toSVG(), this.#title));
  }

  /** Writes a `.svg` or `.html` file. */
  async save(path: string | URL, options: WriteOptions = {}): Promise<void> {
    checkOptions("save a chart", options, WRITE_OPTIONS);
    const target = pathOf(path);
    const extension = extname(target).toLowerCase();
    if (extension !== ".svg" && extension !== ".html") {
      throw new RangeError(`Cannot save a chart as "${target}": name a .svg or .html file`);
    }
    const text = await (extension === ".svg" ? this.toSVG() : this.toHTML());
    await writeWhole(target, options, (output) => output.write(new TextEncoder().encode(text)));
  }

  /** @internal */
  async [DISPLAY](): Promise<MimeBundle> {
    const svg = await this.toSVG();
    return {
      "application/vnd.plotly.v1+json": this.figure,
      "text/html": await liveChart(this.figure, svg, this.#title),
      "image/svg+xml": svg,
      "text/plain": this.#title,
    };
  }
}
