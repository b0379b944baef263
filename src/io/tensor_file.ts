// Turns what a reader found into the object that users hold.

import { countOf } from "../tensors/shape.ts";
import { mayHoldCodes } from "./schemes/gather.ts";
import type { QuantizedTensor } from "../tensors/types.ts";
import type { Contents, Entry, Field, TensorFile } from "./types.ts";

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
      if (obstacle && (!found || found.some((entry) => passesForLayer(entry, contents)))) {
        throw obstacle;
      }
      if (found?.length !== 1) throw noSuchTensor(path, entries, name);
      return await found[0].read();
    },
  };
}

/** Reads one tensor, with a warning if that is a layer's codes under the name of its weight. */
export async function readOne(
  path: string,
  contents: Contents,
  name?: string,
): Promise<Field | QuantizedTensor> {
  const tensor = await toTensorFile(path, contents).read(name);
  const { obstacle, entries } = contents;
  if (obstacle && entries.some((entry) => entry.name === name && isWeightOfCodes(entry))) {
    console.warn(`${obstacle.message}. "${name}" is read as it is stored, without its scales`);
  }
  return tensor;
}

function isWeightOfCodes(entry: Entry): boolean {
  return entry.name.endsWith(".weight") && (mayHoldCodes(entry) || entry.type === "nvfp4");
}

/**
 * Whether a reader would take these codes for a layer's values: they are floats, or the scheme is
 * one whose `.weight` is always the layer.
 */
function passesForLayer(entry: Entry, { hasKnownScheme }: Contents): boolean {
  return isWeightOfCodes(entry) && (hasKnownScheme || !/^[iu]\d/.test(entry.type));
}

function noSuchTensor(path: string, entries: readonly Entry[], name?: string): Error {
  if (entries.length === 0) return new RangeError(`Cannot read "${path}": it holds no tensors`);
  const names = entries.toSorted((a, b) => countOf(b.shape) - countOf(a.shape))
    .slice(0, NAMES_SHOWN).map((entry) => `"${entry.name}"`).join(", ");
  const more = entries.length > NAMES_SHOWN ? ` and ${entries.length - NAMES_SHOWN} more` : "";
  const cause = name === undefined ? "it holds several tensors" : `it has no tensor "${name}"`;
  return new RangeError(`Cannot read "${path}": ${cause}. Name one of ${names}${more}`);
}
