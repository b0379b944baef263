// The bound that the caller asks for each variable.

import { checkOptions, type OptionNames } from "../base/options.ts";
import { type Asked, askedBound, BOUND_KINDS, type BoundOptions } from "../bounded/bound.ts";
import type { Dataset } from "../io/dataset/types.ts";
import { type ExactKind, exactVariables, kindByName } from "./exact.ts";
import { variableNamed } from "./names.ts";

/** One bound, in a variable's physical units: after unpacking. Zero is lossless. */
export type VariableBound = Omit<BoundOptions, "fillValue">;

/** The bound for most variables, and the bounds that override it. */
export interface DatasetBounds extends BoundOptions {
  /** Bounds by the name of a variable. With no other bound, all other variables stay exact. */
  bounds?: Readonly<Record<string, VariableBound>>;
  /** A stored value that marks missing data in every variable, besides those that they declare. */
  fillValue?: number;
}

const VARIABLE_BOUND_OPTIONS: OptionNames<VariableBound> = {
  abs: true,
  rel: true,
  psnr: true,
  pointwiseRel: true,
};

const LOSSLESS: Asked = { kind: "abs", value: 0 };

/** The bounds as given, which need no dataset to be checked. */
export function checkedBounds(
  action: string,
  options: DatasetBounds,
): { usual: Asked; named: [name: string, bound: Asked][] } {
  const { bounds = {}, fillValue = 0 } = options;
  if (typeof fillValue !== "number") {
    throw new TypeError(`Cannot ${action}: fillValue must be a number`);
  }
  const named = Object.entries(bounds).map(([name, bound]): [string, Asked] => {
    checkOptions(`bound "${name}"`, bound, VARIABLE_BOUND_OPTIONS);
    return [name, askedBound(`bound "${name}"`, bound)];
  });
  const hasUsual = named.length === 0 || BOUND_KINDS.some((kind) => options[kind] !== undefined);
  return { usual: hasUsual ? askedBound(action, options) : LOSSLESS, named };
}

/** For each variable by name, its bound, or else why it has none. */
export function boundsByName(
  action: string,
  dataset: Dataset,
  options: DatasetBounds,
): Map<string, Asked | ExactKind> {
  const { usual, named } = checkedBounds(action, options);
  const exact = exactVariables(dataset);
  const bounds = new Map(
    dataset.variables.map(({ name }) => [name, exact.get(name) ?? kindByName(name) ?? usual]),
  );
  for (const [given, bound] of named) {
    const { name } = variableNamed(action, dataset, given);
    if (!exact.has(name)) bounds.set(name, bound);
    else if (bound.value > 0) {
      console.warn(`fewbits keeps "${name}" exact (${exact.get(name)}), whatever its bound`);
    }
  }
  return bounds;
}
