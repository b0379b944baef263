// Turns what a reader found into the object that users hold.

import { countOf } from "../tensors/shape.ts";
import type { Contents, Entry, TensorFile } from "./types.ts";

/** How many names an error offers. */
const NAMES_SHOWN = 8;

/** The public view of a file's contents. */
export function toTensorFile(path: string, { kind, entries, metadata }: Contents): TensorFile {
  return {
    kind,
    metadata,
    tensors: entries.map(({ name, shape, type }) => ({ name, shape, type })),
    read: async (name) => await findEntry(path, entries, name).read(),
  };
}

/** The entry of that name or, given none, the only one that is no coordinate. */
function findEntry(path: string, entries: readonly Entry[], name?: string): Entry {
  if (entries.length === 0) throw new RangeError(`Cannot read "${path}": it holds no tensors`);
  const found = name === undefined
    ? entries.filter((entry) => entries.length === 1 || !entry.isCoordinate)
    : entries.filter((entry) => entry.name === name || `/${entry.name}` === name);
  if (found.length === 1) return found[0];

  const names = entries.toSorted((a, b) => countOf(b.shape) - countOf(a.shape))
    .slice(0, NAMES_SHOWN).map((entry) => `"${entry.name}"`).join(", ");
  const more = entries.length > NAMES_SHOWN ? ` and ${entries.length - NAMES_SHOWN} more` : "";
  const cause = name === undefined ? "it holds several tensors" : `it has no tensor "${name}"`;
  throw new RangeError(`Cannot read "${path}": ${cause}. Name one of ${names}${more}`);
}
