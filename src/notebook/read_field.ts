// Reads a field with what its file says about it, which charts then use as labels.

import { basename } from "node:path";
import { checkOptions } from "../base/options.ts";
import { inspectDataset, readVariable } from "../dataset/inspect.ts";
import { variableNamed } from "../dataset/names.ts";
import { isDataset } from "../dataset/reader.ts";
import type { Selection } from "../dataset/select.ts";
import { exactVariables } from "../dataset/exact.ts";
import { textOf } from "../io/cf/variable.ts";
import { pathOf } from "../io/contents.ts";
import { ownName } from "../io/dataset/paths.ts";
import type { Dataset, Variable } from "../io/dataset/types.ts";
import { isElementType } from "../io/elements.ts";
import { readTensor } from "../io/open_tensors.ts";
import type { Field } from "../io/types.ts";
import { onHost } from "./tensors.ts";

/** One axis of a field. */
export interface FieldAxis {
  /** The name of its dimension. */
  name: string;
  /** The unit of its coordinates. */
  unit?: string;
  /** The coordinate of each position, if the file has a variable for them. */
  coordinates?: readonly number[];
}

/** A field, with what its file says about it. */
export interface LabelledField extends Field {
  /** Its `long_name`, or else its name, or else its file's. */
  name: string;
  /** Its `units`. */
  unit?: string;
  /** One for each of its axes, if it comes from a dataset. */
  axes?: readonly FieldAxis[];
}

/**
 * Reads a variable of a NetCDF, HDF5 or Zarr dataset with its own fill value, name, unit and
 * coordinates, or a tensor of any other file. `name` may be left out if there is only one field.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { readField } from "@fewbits/fewbits/notebook";
 *
 * const { unit, axes } = await readField("notebooks/data/coads.nc", "SST");
 * assert.deepEqual([unit, axes?.at(-1)?.unit], ["Deg C", "degrees_east"]);
 * ```
 */
export async function readField(
  source: string | URL,
  name?: string,
  options: Pick<Selection, "region"> = {},
): Promise<LabelledField> {
  checkOptions("read a field", options, { region: true });
  const path = pathOf(source);
  const action = `read "${path}"`;
  if (!await isDataset(path)) {
    const tensor = await readTensor(path, { name });
    if (options.region) throw new TypeError(`Cannot ${action}: only a dataset has regions`);
    return { ...await onHost(action, tensor), name: name ?? basename(path) };
  }
  const dataset = await inspectDataset(path);
  const variable = name === undefined
    ? onlyField(action, dataset)
    : variableNamed(action, dataset, name);
  const axes: FieldAxis[] = [];
  for (const dimension of variable.dimensions) {
    const along = dataset.variables.find(({ name, dimensions, type }) =>
      name === dimension && dimensions.length === 1 && isElementType(type)
    );
    const coordinates = along && [...(await readVariable(path, along.name, options)).data];
    axes.push({ name: ownName(dimension), unit: along && unitOf(along), coordinates });
  }
  return {
    ...await readVariable(path, variable.name, options),
    name: textOf(variable.attributes.get("long_name")) || variable.name,
    unit: unitOf(variable),
    axes,
  };
}

function unitOf({ attributes }: Variable): string | undefined {
  return textOf(attributes.get("units")) || undefined;
}

function onlyField(action: string, dataset: Dataset): Variable {
  const exact = exactVariables(dataset);
  const fields = dataset.variables.filter(({ name }) => !exact.has(name));
  if (fields.length === 1) return fields[0];
  const names = (fields.length > 0 ? fields : dataset.variables).map(({ name }) => `"${name}"`);
  throw new RangeError(
    `Cannot ${action}: it has ${fields.length} fields. Name one of ${names.join(", ")}`,
  );
}
