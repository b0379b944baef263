// A dataset as plain data, and the values of one variable.

import { checkOptions } from "../base/options.ts";
import { decodeVariable } from "../io/cf/conventions.ts";
import { pathOf } from "../io/contents.ts";
import { wholeBox } from "../io/dataset/boxes.ts";
import type { Dataset, Variable } from "../io/dataset/types.ts";
import { unsupportedType } from "../io/errors.ts";
import type { Field } from "../io/types.ts";
import { checkedShape } from "../tensors/shape.ts";
import { variableNamed } from "./names.ts";
import { openReader } from "./reader.ts";
import { recordedBound } from "./record.ts";
import { select, type Selection } from "./select.ts";

/** A variable, and how its file stores it. */
export interface VariableInfo extends Variable {
  /** The bound that fewbits recorded for it. It is empty if there is none. */
  bound: { abs?: number; pointwiseRel?: number };
  /** The bytes that its values take in the file, if the file tells. */
  storedBytes?: number;
}

/** What {@link inspectDataset} finds. It survives `structuredClone`. */
export interface DatasetInfo extends Dataset {
  /** The kind of file. NetCDF-4 is `"hdf5"`. */
  kind: "netcdf" | "hdf5" | "zarr";
  /** The variables of every group. */
  variables: readonly VariableInfo[];
  /** What the file holds that a dataset cannot, such as `variable "x" of type compound`. */
  unreadable: readonly string[];
}

/**
 * Describes a NetCDF or HDF5 file or a Zarr store, without reading any values.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { inspectDataset } from "@fewbits/fewbits/dataset";
 *
 * const { variables } = await inspectDataset("examples/data/coads.nc");
 * const sst = variables.find(({ name }) => name === "SST")!;
 * assert.deepEqual(sst.dimensions, ["TIME", "COADSY", "COADSX"]);
 * ```
 */
export async function inspectDataset(source: string | URL): Promise<DatasetInfo> {
  const { kind, dataset, unreadable, storedBytes } = await openReader(pathOf(source));
  const variables: VariableInfo[] = [];
  for (const variable of dataset.variables) {
    const bound = recordedBound(variable);
    variables.push({ ...variable, bound, storedBytes: await storedBytes(variable) });
  }
  return { kind, ...dataset, variables, unreadable };
}

/**
 * Reads the numbers of a variable, or of a `region` of it, masked and unpacked as by `readTensor`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { readVariable } from "@fewbits/fewbits/dataset";
 *
 * const january = await readVariable("examples/data/coads.nc", "SST", { region: { TIME: [0, 1] } });
 * assert.deepEqual(january.shape, [1, 30, 70]);
 * ```
 */
export async function readVariable(
  source: string | URL,
  name: string,
  options: Pick<Selection, "region"> = {},
): Promise<Field> {
  checkOptions("read a variable", options, { region: true });
  const path = pathOf(source);
  const action = `read "${path}"`;
  const { dataset, isNetcdf, read } = select(action, await openReader(path), options);
  const variable = variableNamed(action, dataset, name);
  const { type, shape } = variable;
  if (type === "char" || type === "string") throw unsupportedType(path, name, type);
  const bytes = await read(variable, wholeBox(checkedShape(action, shape)));
  return decodeVariable(bytes as Uint8Array<ArrayBuffer>, type, { ...variable, isNetcdf });
}
