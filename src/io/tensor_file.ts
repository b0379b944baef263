// Turns what a reader found into the object that users hold.

import { countOf } from "../tensors/shape.ts";
import { mayHoldCodes } from "./schemes/gather.ts";
import type { Contents, Entry, TensorFile } from "./types.ts";

/** How many names an error offers. */
const NAMES_SHOWN = 8;

/** The public view of a file's contents. */
export function toTensorFile(path: string, contents: Contents): TensorFile {
  const { kind, entries, metadata, rawArrays = [], obstacle } = contents;
  const byName = new Map(
    [rawArrays, entries].flatMap((some) => [...Map.groupBy(some, ({ name }) => name)]),
  );
  // HDF5's paths may be given with their leading slash.
  const named = (name: string) => byName.get(name) ?? byName.get(String(name).replace(/^\//, ""));
  const unnamed = () => entries.filter((entry) => entries.length === 1 || !entry.isCoordinate);
  return {
    kind,
    metadata,
    tensors: entries.map(({ name, shape, type }) => ({ name, shape, type })),
    async read(name) {
      const found = name === undefined ? unnamed() : named(name);
      // Whoever asks for a layer's weight must not get its codes.
      if (obstacle && (!found || name?.endsWith(".weight") && mayHoldCodes(found[0]))) {
        throw obstacle;
      }
      if (found?.length !== 1) throw noSuchTensor(path, entries, name);
      return await found[0].read();
    },
  };
}

function noSuchTensor(path: string, entries: readonly Entry[], name?: string): Error {
  if (entries.length === 0) return new RangeError(`Cannot read "${path}": it holds no tensors`);
  const names = entries.toSorted((a, b) => countOf(b.shape) - countOf(a.shape))
    .slice(0, NAMES_SHOWN).map((entry) => `"${entry.name}"`).join(", ");
  const more = entries.length > NAMES_SHOWN ? ` and ${entries.length - NAMES_SHOWN} more` : "";
  const cause = name === undefined ? "it holds several tensors" : `it has no tensor "${name}"`;
  return new RangeError(`Cannot read "${path}": ${cause}. Name one of ${names}${more}`);
}
