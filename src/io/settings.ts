// Reads the values of a config.json or of GGUF metadata, and refuses those of the wrong kind.

import { damaged, unsupported } from "./errors.ts";

/** Named values from a model's file. One that is `null` counts as absent. */
export class Settings {
  /** `origin` names the values' home in an error, as in "its config.json". */
  constructor(
    readonly source: string,
    readonly origin: string,
    readonly values: Readonly<Record<string, unknown>>,
  ) {}

  /** A whole number above zero. */
  count(key: string, fallback?: number): number {
    const value = this.positive(key, fallback);
    if (Number.isSafeInteger(value)) return value;
    throw this.invalid(key, "a whole number");
  }

  /** A finite number above zero. */
  positive(key: string, fallback?: number): number {
    const value = this.values[key] ?? fallback;
    if (value === undefined) throw damaged(this.source, `${this.origin} lacks "${key}"`);
    const number = typeof value === "bigint" ? Number(value) : value;
    if (typeof number === "number" && number > 0 && number < Infinity) return number;
    throw this.invalid(key, "a number above zero");
  }

  /** A list. */
  list<Item>(key: string): Item[] {
    const value = this.values[key];
    if (Array.isArray(value)) return value;
    throw damaged(this.source, `${this.origin} lacks the list "${key}"`);
  }

  /** One of the values that fewbits can follow. Text may be in any case. */
  choice<Value>(key: string, choices: readonly Value[], fallback?: Value): Value {
    const given = this.values[key] ?? fallback;
    if (given === undefined) throw damaged(this.source, `${this.origin} lacks "${key}"`);
    const value = (typeof given === "string" ? given.toLowerCase() : given) as Value;
    if (choices.includes(value)) return value;
    throw this.unknown(key, `: ${JSON.stringify(given)}`);
  }

  /** A regular expression from under `key`. As with Python's `match`, it holds from the start. */
  pattern(key: string, text: string): RegExp {
    try {
      return new RegExp(`^(?:${text})`);
    } catch {
      throw this.unknown(key, ` with the pattern ${text}`);
    }
  }

  /** The error for a setting that fewbits cannot follow. */
  unknown(key: string, detail: string = ""): Error {
    return unsupported(
      this.source,
      `${this.origin} has "${key}"${detail}, which fewbits cannot read`,
    );
  }

  /** The error for a value that is not what it should be. */
  invalid(key: string, expected: string): Error {
    return damaged(this.source, `"${key}" in ${this.origin} is not ${expected}`);
  }
}
