// Lets plain data show itself in a notebook, as tables under headings.

import { printable } from "../base/text.ts";
import { DISPLAY, escapeHtml, type MimeBundle, NO_MATH } from "./jupyter.ts";
import { tableOf } from "./table.ts";

/** The rows of a table, under a heading in plain text. */
export type Section = readonly [heading: string, rows: readonly object[]];

/** Gives `value` a display. No listing, comparison or clone of the value sees it. */
export function shownAs<Value extends object>(value: Value, sections: () => Section[]): Value {
  const display = (): MimeBundle => {
    const parts = sections().filter(([, rows]) => rows.length > 0)
      .map(([heading, rows]) => ({ heading, table: tableOf(rows) }));
    return {
      "text/plain": parts.map(({ heading, table }) => `${printable(heading)}\n${table}`)
        .join("\n\n"),
      "text/html": parts.map(({ heading, table }) =>
        `<p class="${NO_MATH}"><b>${escapeHtml(heading)}</b></p>${table[DISPLAY]()["text/html"]}`
      ).join(""),
    };
  };
  return Object.defineProperty(value, DISPLAY, { value: display });
}

/** A shape as a cell of a table. */
export function shapeText(shape: readonly number[]): string {
  return shape.join(" × ");
}

/** A count with its thousands set apart. */
export function countText(count: number): string {
  return count.toLocaleString("en");
}
