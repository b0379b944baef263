// Reads a format written as text, for the library and the command line alike.

import { warnOnce } from "../base/options.ts";
import { BadFormat } from "./parameters.ts";
import type { FormatSpec } from "./types.ts";

function parseValue(text: string): number | boolean | string {
  if (/^\d+$/.test(text)) return Number(text);
  return text === "true" || text === "false" ? text === "true" : text;
}

/**
 * Splits `q4_k`, `nf4:blockSize=128:doubleQuant` or `int4:symmetric=false` into a name and
 * parameters, which the table then checks. Throws {@link BadFormat}.
 */
export function parseFormat(text: string): FormatSpec {
  const [name, ...parameters] = text.trim().split(":");
  const given = new Map<string, ReturnType<typeof parseValue>>();
  for (const parameter of parameters) {
    const [key, value = "true", ...rest] = parameter.split("=");
    if (key === "" || key === "name" || rest.length > 0) {
      throw new BadFormat(
        `${JSON.stringify(parameter)} in ${JSON.stringify(text)} is no parameter. ` +
          'Write a format as "int4:blockSize=64"',
      );
    }
    if (given.has(key)) {
      warnOnce(`all but the last ${key} in ${JSON.stringify(text)}`, () => "Give it once.");
    }
    given.set(key, parseValue(value));
  }
  return { name, ...Object.fromEntries(given) };
}
