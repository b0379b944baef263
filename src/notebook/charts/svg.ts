// Draws a figure as SVG with no browser: plotly.js runs in happy-dom, which is given the two things
// that it lacks, the size of text and a canvas for heat maps.

import { encode as encodePng } from "npm:fast-png@8.0.0";
import { type Element, Window } from "npm:happy-dom@21.0.4";
import { printable } from "../../base/text.ts";
import type { Figure } from "./figure.ts";
import { plotlySource } from "./library.ts";
import { textWidth } from "./style.ts";

interface Plotly {
  toImage(figure: Figure, options: object): Promise<string>;
}

/** The globals that plotly.js uses, besides `window` and `self`. */
const GLOBALS = [
  "document",
  "Element",
  "HTMLElement",
  "SVGElement",
  "Node",
  "DOMParser",
  "XMLSerializer",
  "getComputedStyle",
  "Image",
  "CSSStyleDeclaration",
  "requestAnimationFrame",
  "cancelAnimationFrame",
];

let plotly: Promise<Plotly> | undefined;

/** The figure as an SVG document. */
export async function drawSvg(figure: Figure): Promise<string> {
  const { width, height } = figure.layout;
  const options = { format: "svg", width, height, imageDataOnly: true };
  // A figure of the user's own may hold control characters, which XML does not allow.
  const copy = JSON.parse(
    JSON.stringify(figure),
    (_, value) => typeof value === "string" ? printable(value) : value,
  );
  return await (await (plotly ??= loadPlotly())).toImage(copy, options);
}

async function loadPlotly(): Promise<Plotly> {
  const window = new Window();
  function measure(this: Element): object {
    return boxOf(this);
  }
  Object.assign(window.Element.prototype, { getBoundingClientRect: measure });
  Object.assign(window.SVGElement.prototype, { getBBox: measure });
  Object.assign(window.HTMLCanvasElement.prototype, canvasMethods);

  const module = { exports: {} } as { exports: Plotly };
  const run = new Function("module", "window", "self", ...GLOBALS, await plotlySource());
  run(module, window, window, ...GLOBALS.map((name) => Reflect.get(window, name)));
  return module.exports;
}

/** The bounding box of the text in an element. Nothing else needs measuring. */
function boxOf(element: Element): Record<string, number> {
  const texts = element.localName === "g" ? [...element.querySelectorAll("text")] : [element];
  const corners = texts.filter(({ localName }) => localName === "text").flatMap(cornersOf);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const along = corners.length > 0 ? corners.map((corner) => corner[axis]) : [0];
    return [Math.min(...along), Math.max(...along)];
  });
  return { x: left, y: top, left, top, right, bottom, width: right - left, height: bottom - top };
}

function cornersOf(text: Element): number[][] {
  const size = Number(/font-size: ?([\d.]+)/.exec(text.getAttribute("style") ?? "")?.[1] ?? 12);
  const width = textWidth(text.textContent, size);
  const anchor = text.getAttribute("text-anchor");
  const left = Number(text.getAttribute("x")) -
    width * (anchor === "end" ? 1 : anchor === "middle" ? 0.5 : 0);
  const baseline = Number(text.getAttribute("y"));

  const step = (name: string): number[] =>
    new RegExp(`${name}\\((.*?)\\)`).exec(text.getAttribute("transform") ?? "")?.[1]
      .split(/[ ,]+/).map(Number) ?? [];
  const [shiftX = 0, shiftY = 0] = step("translate");
  const [degrees = 0, pivotX = 0, pivotY = 0] = step("rotate");
  const [cos, sin] = [Math.cos, Math.sin].map((of) => of(degrees * Math.PI / 180));
  return [left, left + width].flatMap((x) =>
    [baseline - 0.9 * size, baseline + 0.25 * size].map((y) => [
      shiftX + pivotX + (x - pivotX) * cos - (y - pivotY) * sin,
      shiftY + pivotY + (x - pivotX) * sin + (y - pivotY) * cos,
    ])
  );
}

interface Canvas {
  width: number;
  height: number;
  pixels: Uint8ClampedArray;
}

/** As much of a 2D canvas as a heat map uses. */
const canvasMethods = {
  getContext(this: Canvas): object {
    const { width, height } = this;
    const pixels = this.pixels = new Uint8ClampedArray(4 * width * height);
    return {
      fillStyle: "",
      createImageData: () => ({ data: pixels }),
      putImageData() {}, // The image data is the canvas's own memory.
      fillRect(
        this: { fillStyle: string },
        x: number,
        y: number,
        across: number,
        down: number,
      ): void {
        const [red, green, blue, alpha = 1] = this.fillStyle.match(/[\d.]+/g)!.map(Number);
        for (let row = Math.min(y, y + down); row < Math.max(y, y + down); row++) {
          for (let col = Math.min(x, x + across); col < Math.max(x, x + across); col++) {
            pixels.set([red, green, blue, 255 * alpha], 4 * (row * width + col));
          }
        }
      },
    };
  },
  toDataURL(this: Canvas): string {
    const { pixels: data, width, height } = this;
    return `data:image/png;base64,${encodePng({ data, width, height }).toBase64()}`;
  },
};
