// What Deno's Jupyter kernel expects of things that show themselves.

import { printable } from "../base/text.ts";

/** The method that the kernel calls on a cell's result. */
export const DISPLAY: unique symbol = Symbol.for("Jupyter.display");

/** One output in several forms, by MIME type. The front end picks the best that it knows. */
export type MimeBundle = Record<string, unknown>;

/** The classes that keep JupyterLab from typesetting the text between two dollar signs. */
export const NO_MATH = "tex2jax_ignore mathjax_ignore";

/** Whether this program is a notebook's kernel. */
export function inJupyter(): boolean {
  try {
    return Boolean(Deno.jupyter);
  } catch {
    return false; // Outside a kernel, reading the property throws.
  }
}

/** Text that HTML, and plotly's subset of it, show as it is, with control characters spelt out. */
export function escapeHtml(text: string): string {
  return printable(text).replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
}
