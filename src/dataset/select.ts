// A part of a dataset, which reads like a whole one.

import type { OptionNames } from "../base/options.ts";
import { namedAsCoordinate } from "../io/cf/coordinates.ts";
import type { Dataset, DatasetReader, Variable } from "../io/dataset/types.ts";
import { byDimension, variableNamed } from "./names.ts";

/** Which part of a dataset to take. */
export interface Selection {
  /** The variables, which bring their coordinates along. Default: all. */
  variables?: readonly string[];
  /**
   * By the name of a dimension, the `[start, end]` of the positions to take, without `end`. With no
   * `end`, all from `start` on. Default: everything.
   */
  region?: Readonly<Record<string, readonly [start: number, end?: number]>>;
}

/** Their names. */
export const SELECTION_OPTIONS: OptionNames<Selection> = { variables: true, region: true };

/** The reader of a part of `whole`. It touches only the chunks of that part. */
export function select(
  action: string,
  whole: DatasetReader,
  { variables: names, region }: Selection,
): DatasetReader {
  const spans = spansOf(action, whole.dataset, region);
  const chosen = names ? withCoordinates(action, whole.dataset, names) : whole.dataset.variables;
  const originals = new Map(chosen.map((variable) => [variable.name, variable]));
  const used = new Set(chosen.flatMap(({ dimensions }) => dimensions));
  return {
    ...whole,
    dataset: {
      groups: whole.dataset.groups,
      dimensions: whole.dataset.dimensions.filter(({ name }) => !names || used.has(name))
        .map((dimension) => ({ ...dimension, length: spans.get(dimension.name)!.length })),
      variables: chosen.map((variable) => (
        { ...variable, shape: variable.dimensions.map((name) => spans.get(name)!.length) }
      )),
    },
    read({ name, dimensions }, { start, shape }) {
      const moved = start.map((first, axis) => first + spans.get(dimensions[axis])!.start);
      return whole.read(originals.get(name)!, { start: moved, shape });
    },
  };
}

/** The positions that are taken along every dimension. */
function spansOf(
  action: string,
  dataset: Dataset,
  region: Selection["region"],
): Map<string, { start: number; length: number }> {
  const given = byDimension(action, dataset, region);
  return new Map(dataset.dimensions.map((dimension) => {
    const { name, length } = dimension;
    const span = given.get(dimension) ?? [0];
    const [start, end = length] = Array.isArray(span) ? span : [NaN];
    const isInside = [start, end].every(Number.isInteger) && start >= 0 && end <= length;
    if (!isInside || given.has(dimension) && start >= end) {
      throw new RangeError(
        `Cannot ${action}: the region along "${name}" needs whole numbers with ` +
          `0 ≤ start < end ≤ ${length}, not ${JSON.stringify(span)}`,
      );
    }
    return [name, { start, length: end - start }];
  }));
}

/** The variables named, their coordinates, and the bounds of those, in the dataset's order. */
function withCoordinates(action: string, dataset: Dataset, names: readonly string[]): Variable[] {
  if (!Array.isArray(names)) {
    throw new TypeError(`Cannot ${action}: variables must be an array of names`);
  }
  const chosen = new Set(names.map((name) => variableNamed(action, dataset, name)));
  for (const { attributes, dimensions } of chosen) {
    const isNamed = namedAsCoordinate([attributes]);
    for (const other of dataset.variables) {
      if (dimensions.includes(other.name) || isNamed(other.name)) chosen.add(other);
    }
  }
  return dataset.variables.filter((variable) => chosen.has(variable));
}
