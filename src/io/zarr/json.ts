// JSON as Python reads and writes it, where 1 and 1.0 differ, integers have any size, and NaN occurs.

import { NAN, toStrictJson } from "../python_json.ts";

/** A parsed value. A number that was written as an integer is a bigint. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;

/** A parsed object. */
export interface JsonObject {
  [key: string]: Json;
}

/** What TypeScript's library does not declare yet. */
const { parse, rawJSON } = JSON as unknown as {
  parse(text: string, revive: (key: string, value: Json, at: { source: string }) => Json): Json;
  rawJSON(text: string): unknown;
};

/** Parses `text`, which may have the words `NaN` and `Infinity` for numbers. */
export function parseJson(text: string): Json {
  return parse(toStrictJson(text), (_, value, { source }) => {
    if (typeof value !== "number") return value;
    return source === NAN ? NaN : /^-?\d+$/.test(source) ? BigInt(source) : value;
  });
}

/** Strict JSON, in which a number is a float and a bigint is an integer. NaN becomes `"NaN"`. */
export function formatJson(json: Json, indent?: number): string {
  return JSON.stringify(json, (_, value) => {
    if (typeof value === "bigint") return rawJSON(String(value));
    if (typeof value !== "number") return value;
    if (!Number.isFinite(value)) return String(value);
    const text = Object.is(value, -0) ? "-0" : String(value);
    return rawJSON(/[.e]/.test(text) ? text : `${text}.0`);
  }, indent);
}

/** Whether a value is an object, and no array. */
export function isObject(json: Json | undefined): json is JsonObject {
  return typeof json === "object" && json !== null && !Array.isArray(json);
}
