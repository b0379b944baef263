// Text for people, in a terminal or a notebook: names made safe to print, and aligned tables.

/** Control characters, and the others that XML forbids. */
const UNPRINTABLE = /[\p{Cc}\p{Surrogate}\ufffe\uffff]/gu;

/** Escapes control characters, so that a name from a file stays on its line and stays text. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => {
    const code = char.charCodeAt(0).toString(16).padStart(2, "0");
    return code.length === 2 ? `\\x${code}` : `\\u${code}`;
  });
}

/** Aligns rows under their headings. A heading that starts with `>` is set flush right. */
export function textTable(
  headings: readonly string[],
  rows: readonly (readonly string[])[],
): string {
  const lines = [headings.map((heading) => heading.replace(/^>/, "")), ...rows]
    .map((row) => row.map(printable));
  const widths = headings.map((_, column) =>
    lines.reduce((width, row) => Math.max(width, row[column].length), 0)
  );
  const pad = (cell: string, column: number) =>
    headings[column].startsWith(">") ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return lines.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}
