// A chart as HTML that needs no network: its picture, and a script that swaps in the live chart.

import { escapeHtml, NO_MATH } from "../jupyter.ts";
import type { Figure } from "./figure.ts";
import { packedPlotlySource } from "./library.ts";
import { FOLLOW_PAGE } from "./live.ts";

/**
 * A fragment that stands alone. Each one carries plotly.js, so that clearing one output cannot
 * break another, but a page unpacks it only once. Without its script it is still a picture.
 */
export async function liveChart(figure: Figure, svg: string, title: string): Promise<string> {
  const id = `fewbits-${crypto.randomUUID()}`;
  const picture = `data:image/svg+xml;base64,${new TextEncoder().encode(svg).toBase64()}`;
  const image = `<img alt="${escapeHtml(title)}" style="max-width:100%" src="${picture}">`;
  return `<div id="${id}" class="${NO_MATH}">${image}</div>
<script>(async () => {
  const Plotly = await (window.fewbitsPlotly ??= (async () => {
    const bytes = Uint8Array.from(atob("${await packedPlotlySource()}"), (c) => c.charCodeAt(0));
    const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    const module = { exports: {} };
    new Function("module", await new Response(unpacked).text())(module);
    return module.exports;
  })());
  for (const place of document.querySelectorAll("#${id}:not(.fewbits-live)")) {
    place.classList.add("fewbits-live");
    (${FOLLOW_PAGE})(Plotly, place, ${JSON.stringify(figure).replaceAll("<", "\\u003c")});
  }
})()</script>`;
}

/** A whole page around a fragment. */
export function page(title: string, fragment: string): string {
  return `<!DOCTYPE html>
<meta charset="utf-8">
<meta name="color-scheme" content="light dark">
<meta name="viewport" content="width=device-width">
<title>${escapeHtml(title)}</title>
${fragment}
`;
}
