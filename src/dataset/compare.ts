// Sets two datasets side by side, a slab at a time.

import { checkOptions, type OptionNames } from "../base/options.ts";
import { type Advance, PROGRESS_OPTIONS, type ProgressOptions, Task } from "../base/progress.ts";
import { pathOf } from "../io/contents.ts";
import type { Box, DatasetReader, Values, Variable } from "../io/dataset/types.ts";
import { isElementType } from "../io/elements.ts";
import { comparisonOf } from "../metrics/compare/comparison.ts";
import { summarizeOnCpu } from "../metrics/compare/on_cpu.ts";
import { merge, NOTHING, type Peak } from "../metrics/compare/summary.ts";
import type { TensorComparison } from "../model/compare_files.ts";
import { countOf, positionOf, show } from "../tensors/shape.ts";
import { slabsOf } from "./chunks.ts";
import { countValues } from "./copy.ts";
import { Meaning } from "./meaning.ts";
import { variableNamed } from "./names.ts";
import { openReader } from "./reader.ts";

/** Options of {@link compareDatasets}. Progress counts values. */
export interface CompareDatasetsOptions extends ProgressOptions {
  /** The variables to compare. Default: all. */
  variables?: readonly string[];
  /** A stored value that marks missing data, besides those that the variables declare. */
  fillValue?: number;
}

const OPTIONS: OptionNames<CompareDatasetsOptions> = {
  ...PROGRESS_OPTIONS,
  variables: true,
  fillValue: true,
};

/** A variable, and what reads it. */
interface Side {
  reader: DatasetReader;
  variable: Variable;
}

type Finding = Pick<TensorComparison, "comparison" | "note">;

/**
 * Measures how far each variable of `approximation` is from the one of that name in `reference`,
 * in physical units. Text has a `note` that says whether it is equal, and so has a changed mask.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compareDatasets, compressDataset } from "@fewbits/fewbits/dataset";
 *
 * const [input, output] = ["examples/data/coads.nc", `${await Deno.makeTempDir()}/small.nc`];
 * await compressDataset(input, output, { abs: 0.1 });
 * const [{ comparison }] = await compareDatasets(input, output, { variables: ["SST"] });
 * assert(comparison!.maxAbs <= 0.1);
 * ```
 */
export async function compareDatasets(
  reference: string | URL,
  approximation: string | URL,
  options: CompareDatasetsOptions = {},
): Promise<TensorComparison[]> {
  checkOptions("compare datasets", options, OPTIONS);
  const readers = [await openReader(pathOf(reference)), await openReader(pathOf(approximation))];
  const all = readers.flatMap(({ dataset }) => dataset.variables);
  const either = { ...readers[0].dataset, variables: all };
  const chosen = options.variables?.map((name) =>
    variableNamed(`compare "${pathOf(reference)}"`, either, name)
  );
  const pairs = [...new Set((chosen ?? all).map(({ name }) => name))].map((name) => {
    const [a, b] = readers.map((reader) => {
      const variable = reader.dataset.variables.find((each) => each.name === name);
      return variable && { reader, variable };
    });
    return { name, a, b, note: whyIncomparable(a?.variable, b?.variable) };
  });
  const task = new Task(options);
  const advance = task.meter(countValues(pairs.flatMap(({ a, note }) => note ? [] : a!.variable)));

  const results: TensorComparison[] = [];
  const infoOf = ({ variable: { name, shape, type } }: Side) => ({ name, shape, type });
  for (const { name, a, b, note } of pairs) {
    const measure = a && isElementType(a.variable.type) ? measureNumbers : measureText;
    results.push({
      name,
      ...a && { reference: infoOf(a) },
      ...b && { approximation: infoOf(b) },
      ...note ? { note } : await measure(a!, b!, advance, options.fillValue),
    });
  }
  task.finish();
  return results;
}

function whyIncomparable(a?: Variable, b?: Variable): string | undefined {
  if (!b) return "only in the reference";
  if (!a) return "only in the approximation";
  if (show(a.shape) !== show(b.shape)) {
    return `the shapes ${show(a.shape)} and ${show(b.shape)} differ`;
  }
  if (a.type !== b.type && !(isElementType(a.type) && isElementType(b.type))) {
    return `the types ${a.type} and ${b.type} differ`;
  }
}

async function* pairedSlabs(
  a: Side,
  b: Side,
  advance: Advance,
): AsyncGenerator<[Box, ...Values[]]> {
  for (const box of slabsOf(a.variable, b.variable.chunkShape?.map((n) => Math.max(n, 1)))) {
    yield [box, await a.reader.read(a.variable, box), await b.reader.read(b.variable, box)];
    await advance(countOf(box.shape));
  }
}

async function measureText(a: Side, b: Side, advance: Advance): Promise<Finding> {
  let isEqual = true;
  for await (const [, xs, ys] of pairedSlabs(a, b, advance)) {
    isEqual &&= xs.every((value, i) => value === ys[i]);
  }
  return { note: isEqual ? "equal text" : "the text differs" };
}

async function measureNumbers(
  a: Side,
  b: Side,
  advance: Advance,
  fillValue?: number,
): Promise<Finding> {
  const meanings = [a, b].map(({ variable, reader }) =>
    new Meaning(variable, reader.isNetcdf, fillValue)
  );
  const { shape } = a.variable;
  let [summary, unmasked] = [NOTHING, 0];
  for await (const [box, ...values] of pairedSlabs(a, b, advance)) {
    const [xs, ys] = meanings.map((meaning, side) => meaning.physical(values[side]));
    for (let i = 0; i < xs.length; i++) if (Number.isNaN(xs[i]) && !Number.isNaN(ys[i])) unmasked++;
    const inWhole = ({ value, index }: Peak): Peak => ({
      value,
      index: index < 0 ? index : positionOf(box.shape, index)
        .reduce((flat, at, axis) => flat * shape[axis] + box.start[axis] + at, 0),
    });
    const { absolute, relative, ...rest } = await summarizeOnCpu(xs, ys, NaN, new Task({}));
    summary = merge(summary, { ...rest, absolute: inWhole(absolute), relative: inWhole(relative) });
  }
  const comparison = comparisonOf(summary, countOf(shape));
  if (unmasked === 0) return { comparison };
  return { comparison, note: `${unmasked} of the reference's missing values are not missing` };
}
