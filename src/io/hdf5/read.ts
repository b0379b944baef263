// Lists the datasets of an HDF5 file, or the variables of a NetCDF-4 file.

import type { Dataset } from "npm:h5wasm@0.10.3/node";
import { decodeVariable } from "../cf/conventions.ts";
import { namedAsCoordinate } from "../cf/coordinates.ts";
import { metadataOf } from "../cf/variable.ts";
import { elementSize, isElementType } from "../elements.ts";
import { unsupportedType } from "../errors.ts";
import type { InputFile } from "../input.ts";
import type { Contents, Entry, Field } from "../types.ts";
import { describeDatasets, type Hdf5Variable, isScale } from "./datasets.ts";
import { withFile } from "./library.ts";
import { asNetcdfVariables, isNetcdf4, unwrittenValue, withAllRecords } from "./netcdf4.ts";
import { readValues } from "./values.ts";

/** Lists the datasets of an HDF5 file, in every group. */
export async function listHdf5(input: InputFile): Promise<Contents> {
  const { variables: datasets, attributes } = await describeDatasets(input);
  const variables = isNetcdf4(attributes, datasets) ? asNetcdfVariables(datasets) : datasets;
  const isNamed = namedAsCoordinate([attributes, ...variables.map((each) => each.attributes)]);
  const entries = variables.map((variable): Entry => ({
    name: variable.name,
    shape: variable.shape,
    type: variable.type,
    isCoordinate: isScale(variable.attributes) || isNamed(variable.name),
    read: () => readVariable(input, variable),
  }));
  return { kind: "hdf5", entries, metadata: metadataOf(attributes) };
}

async function readVariable(input: InputFile, variable: Hdf5Variable): Promise<Field> {
  const { name, path, type, datatype, holder, isNetcdf } = variable;
  if (!isElementType(type)) throw unsupportedType(input.path, name, type);
  const blank = isNetcdf ? unwrittenValue(variable, type) : new Uint8Array(elementSize(type));
  // The library reads for itself, so the files are checked before it does, and after.
  const assertUnchanged = () => Promise.all([input.assertUnchanged(), holder.assertUnchanged()]);
  await assertUnchanged();
  const stored = withFile(
    input,
    (file) => readValues(input.path, file.get(path) as Dataset, blank),
  );
  await assertUnchanged();
  return decodeVariable(withAllRecords(variable, datatype.toPlain(stored), blank), type, variable);
}
