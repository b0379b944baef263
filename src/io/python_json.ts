// Python writes the bare words NaN and Infinity into JSON, which `JSON.parse` refuses.

/** The stand-in for NaN, which parses as 0. Python spells no number so. */
export const NAN = "0E999";
const INFINITY = "1E999";

/** The text with a number in place of each bare word. */
export function toStrictJson(text: string): string {
  return text.replace(
    /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|Infinity/g,
    (token) => token === "NaN" ? NAN : token === "Infinity" ? INFINITY : token,
  );
}
