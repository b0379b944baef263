// An HDF5 or NetCDF-4 file, as a list of fields or as a dataset.

import { decodeVariable } from "../cf/conventions.ts";
import { namedAsCoordinate } from "../cf/coordinates.ts";
import { metadataOf } from "../cf/variable.ts";
import { wholeBox } from "../dataset/boxes.ts";
import { groupOf } from "../dataset/paths.ts";
import type { DatasetReader, Variable, VariableType } from "../dataset/types.ts";
import { isElementType } from "../elements.ts";
import { unsupportedType } from "../errors.ts";
import type { InputFile } from "../input.ts";
import type { Contents, Entry, Field } from "../types.ts";
import { describeObjects, type Hdf5Objects, type Hdf5Variable, isScale } from "./datasets.ts";
import { findDimensions } from "./dimensions.ts";
import { asNetcdfSees, hdf5FillOf, isBareDimension, isNetcdf4 } from "./netcdf4.ts";
import { LINK_ATTRIBUTES, NETCDF_ATTRIBUTES, SCALE_ATTRIBUTES } from "./reserved.ts";
import { needsPlugin, readBox } from "./values.ts";

/** A file's objects, with NetCDF's bare dimensions set apart from its variables. */
interface Described extends Hdf5Objects {
  isNetcdf: boolean;
  scales: Hdf5Variable[];
}

/** Lists the datasets of an HDF5 file, in every group. */
export async function listHdf5(input: InputFile): Promise<Contents> {
  const { variables, groups: [{ attributes }] } = await describe(input);
  const isNamed = namedAsCoordinate([attributes, ...variables.map((each) => each.attributes)]);
  const entries = variables.toSorted(byPath).map((variable): Entry => ({
    name: variable.name,
    shape: variable.shape,
    type: variable.type,
    isCoordinate: isScale(variable.attributes) || isNamed(variable.name),
    read: () => readField(input, variable),
  }));
  return { kind: "hdf5", entries, metadata: metadataOf(attributes) };
}

/** Opens an HDF5 or NetCDF-4 file as a dataset. */
export async function openHdf5(input: InputFile): Promise<DatasetReader> {
  const described = await describe(input);
  const byGroup = Map.groupBy(described.variables.filter(typeOf), ({ name }) => groupOf(name));
  const readable = described.groups.flatMap(({ path }) => byGroup.get(path) ?? []);
  const byName = new Map(readable.map((variable) => [variable.name, variable]));
  const { dimensions, namesOf } = findDimensions(described.scales, readable);
  const groups = described.groups.map(({ path, attributes }) => (
    { name: path, attributes: without(attributes, NETCDF_ATTRIBUTES) }
  ));
  const variables = readable.map((variable): Variable => {
    const { name, shape, attributes, chunkShape, fill } = variable;
    const fileFill = fileFillOf(variable);
    const hidden = [...NETCDF_ATTRIBUTES, ...isScale(attributes) ? SCALE_ATTRIBUTES : []];
    return {
      name,
      type: typeOf(variable)!,
      dimensions: namesOf.get(variable)!,
      shape,
      attributes: without(attributes, hidden),
      ...chunkShape && { chunkShape },
      ...!fill?.length && { isUnfilled: true },
      ...fileFill && { fileFill },
    };
  });
  return {
    kind: "hdf5",
    dataset: { groups, dimensions, variables },
    sources: input.sources,
    isNetcdf: described.isNetcdf,
    unreadable: [...unreadableIn(described)],
    read: ({ name, type }, box) => readBox(input, byName.get(name)!, type, box),
    storedBytes: ({ name }) => byName.get(name)!.storedBytes(),
  };
}

async function describe(input: InputFile): Promise<Described> {
  const objects = await describeObjects(input);
  const isNetcdf = isNetcdf4(objects.groups[0].attributes, objects.variables);
  const datasets = isNetcdf ? asNetcdfSees(objects.variables) : objects.variables;
  return {
    ...objects,
    isNetcdf,
    variables: datasets.filter((dataset) => !isBareDimension(dataset)),
    scales: datasets.filter(({ attributes, shape }) => isScale(attributes) && shape.length > 0),
  };
}

async function readField(input: InputFile, variable: Hdf5Variable): Promise<Field> {
  const { name, type, shape } = variable;
  if (!isElementType(type)) throw unsupportedType(input.path, name, type);
  const bytes = await readBox(input, variable, type, wholeBox(shape));
  return decodeVariable(bytes as Uint8Array<ArrayBuffer>, type, variable);
}

/** HDF5's own fill value, where neither NetCDF nor an attribute says what is missing. */
function fileFillOf(variable: Hdf5Variable): number | undefined {
  if (variable.isNetcdf || variable.attributes.has("_FillValue")) return undefined;
  return Number(hdf5FillOf(variable));
}

/** Undefined if it cannot be read. */
function typeOf({ type, datatype, plugin }: Hdf5Variable): VariableType | undefined {
  if (plugin) return undefined;
  if (type === "text") return datatype.size === 1 ? "char" : "string";
  return isElementType(type) ? type : undefined;
}

function* unreadableIn({ groups, variables, others }: Described): Generator<string> {
  for (const variable of variables) {
    if (variable.plugin) yield `variable "${variable.name}" (it ${needsPlugin(variable)})`;
    else if (!typeOf(variable)) yield `variable "${variable.name}" of type ${variable.type}`;
    else if (variable.isEnum) yield `the labels of the enum variable "${variable.name}"`;
  }
  for (const { path, otherAttributes } of [...groups, ...variables.filter(typeOf)]) {
    for (const [name, type] of without(otherAttributes, LINK_ATTRIBUTES)) {
      yield `attribute "${path}:${name}" of type ${type}`;
    }
  }
  for (const path of others) yield `the link or null dataset "${path}"`;
}

function without<Value>(map: ReadonlyMap<string, Value>, names: readonly string[]) {
  return new Map([...map].filter(([name]) => !names.includes(name)));
}

/** Alphabetical, with the members of a group together. */
function byPath(a: Hdf5Variable, b: Hdf5Variable): number {
  return a.path.replaceAll("/", "\0") < b.path.replaceAll("/", "\0") ? -1 : 1;
}
