// Finds the variables and dimensions that a caller names.

import { ownName } from "../io/dataset/paths.ts";
import type { Dataset, Dimension, Variable } from "../io/dataset/types.ts";

/** The variable at a path, which may have a leading slash. */
export function variableNamed(action: string, { variables }: Dataset, name: string): Variable {
  const found = variables.find((variable) => variable.name === pathOf(name));
  if (found) return found;
  throw noSuch(action, "variable", name, variables);
}

/** What `record` gives each dimension. A bare name stands for those of that name in any group. */
export function byDimension<Value>(
  action: string,
  { dimensions }: Dataset,
  record: Readonly<Record<string, Value>> = {},
): Map<Dimension, Value> {
  return new Map(
    Object.entries(record).flatMap(([name, value]) => {
      const found = dimensions.filter((each) =>
        each.name === pathOf(name) || ownName(each.name) === name
      );
      if (found.length === 0) throw noSuch(action, "dimension", name, dimensions);
      return found.map((dimension) => [dimension, value] as const);
    }),
  );
}

function pathOf(name: string): string {
  return String(name).replace(/^\//, "");
}

function noSuch(
  action: string,
  kind: string,
  name: string,
  known: readonly { name: string }[],
): Error {
  const names = known.map((each) => `"${each.name}"`).join(", ");
  const choice = names ? `Its ${kind}s are ${names}` : "It has none";
  return new RangeError(`Cannot ${action}: it has no ${kind} "${name}". ${choice}`);
}
