// Notices misspelt options, which would otherwise give a wrong result in silence.

import { kindOf } from "./errors.ts";

/** The name of every option. As a record, it fails to compile if one is missing or left over. */
export type OptionNames<Options> = Readonly<Record<keyof Options, true>>;

const warnings = new Set<string>();

/** Throws unless `options` is an object, and warns once of each option that is not `known`. */
export function checkOptions(
  action: string,
  options: unknown,
  known: Readonly<Record<string, true>>,
): void {
  if (typeof options !== "object" || options === null || !isBag(options)) {
    throw new TypeError(`Cannot ${action}: the options must be an object, not ${kindOf(options)}`);
  }
  for (const name in options) {
    const value = options[name];
    if (value === undefined || value === null) continue;
    if (known[name] !== true) {
      const mistake = `the unknown option ${JSON.stringify(name)} when asked to ${action}`;
      warnOnce(mistake, () => suggestionFor(name, Object.keys(known)));
    } else if (name === "signal" && typeof (value as AbortSignal).throwIfAborted !== "function") {
      throw new TypeError(`Cannot ${action}: signal must be an AbortSignal, not ${kindOf(value)}`);
    } else if (name === "onProgress" && typeof value !== "function") {
      throw new TypeError(`Cannot ${action}: onProgress must be a function, not ${kindOf(value)}`);
    }
  }
}

/** Says that a `mistake` has no effect, the first time that it is made. */
export function warnOnce(mistake: string, remedy: () => string): void {
  if (warnings.has(mistake)) return;
  warnings.add(mistake);
  console.warn(`fewbits ignores ${mistake}. ${remedy()}`);
}

function suggestionFor(name: string, known: string[]): string {
  const nearest = nearestName(name, known);
  return nearest ? `Did you mean "${nearest}"?` : `The options are ${known.join(", ")}.`;
}

/** Arrays, maps, promises, signals and devices are objects too, but none holds options. */
function isBag(value: object): value is Record<string, unknown> {
  return !Array.isArray(value) && !(Symbol.toStringTag in value);
}

/** The name among `known` that `name` is most likely a misspelling of, if any is close. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");
  const distances = known.map((each) => editDistance(plain(name), plain(each)));
  const least = Math.min(...distances);
  return least <= name.length / 2 ? known[distances.indexOf(least)] : undefined;
}

/** Levenshtein's distance. */
function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length];
}
