// The text of plotly.js, which charts run inside Deno and carry into pages.

import { gzipSync } from "node:zlib";

let source: Promise<string> | undefined;
let packed: string | undefined;

async function readSource(): Promise<string> {
  // The script cannot be imported where there is no window. Importing its manifest installs it.
  await import("npm:plotly.js-cartesian-dist-min@4.1.1/package.json", { with: { type: "json" } });
  // Built for npm, this file is JavaScript and may only name a package bare. The build rewrites
  // imports, but not what is given to `resolve`.
  const name = "plotly.js-cartesian-dist-min";
  const specifier = import.meta.url.endsWith(".js") ? name : `npm:${name}@4.1.1`;
  return await Deno.readTextFile(new URL(import.meta.resolve(specifier)));
}

/** The body of a function of `module` that sets `module.exports` to plotly.js. */
export function plotlySource(): Promise<string> {
  return source ??= readSource();
}

/** {@link plotlySource}, gzipped and in base64. */
export async function packedPlotlySource(): Promise<string> {
  return packed ??= gzipSync(await plotlySource()).toString("base64");
}
