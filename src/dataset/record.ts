// What a dataset says about its own compression: each variable's bound, and a line of history.

import { type Attribute, numbersOf } from "../io/cf/variable.ts";
import type { Dataset, Variable } from "../io/dataset/types.ts";
import type { UsedBound } from "./loss.ts";

const ATTRIBUTES = { abs: "fewbits_abs", pointwiseRel: "fewbits_pointwise_rel" } as const;

/** The bound that a variable records. If it has both kinds, their errors add up. */
export function recordedBound({ attributes }: Variable): { abs?: number; pointwiseRel?: number } {
  return Object.fromEntries(
    Object.entries(ATTRIBUTES).flatMap(([kind, name]) =>
      numbersOf(attributes.get(name)).map((value) => [kind, Number(value)])
    ),
  );
}

/** The variable with a bound recorded. It adds to any from an earlier compression. */
export function withBound(variable: Variable, bound: UsedBound): Variable {
  const { abs = 0, pointwiseRel = 0 } = recordedBound(variable);
  const [name, total] = "abs" in bound
    ? [ATTRIBUTES.abs, abs + bound.abs]
    : [ATTRIBUTES.pointwiseRel, pointwiseRel + bound.pointwiseRel * (1 + pointwiseRel)];
  const attributes = new Map(variable.attributes).set(name, { type: "f64", values: [total] });
  return { ...variable, attributes };
}

/** The dataset with one more line at the end of its `history`. */
export function withHistory(dataset: Dataset, deed: string): Dataset {
  const [root, ...others] = dataset.groups;
  const old: Attribute = root.attributes.get("history") ?? { type: "text", values: [""] };
  if (old.type !== "text" || old.isJson) return dataset;
  const line = `${new Date().toISOString().replace(/\.\d+/, "")}: fewbits ${deed}`;
  const [text] = old.values;
  const values = old.values.length === 1
    ? [/(^|\n)$/.test(text) ? text + line : `${text}\n${line}`]
    : [...old.values, line];
  const attributes = new Map(root.attributes).set("history", { ...old, values });
  return { ...dataset, groups: [{ ...root, attributes }, ...others] };
}
