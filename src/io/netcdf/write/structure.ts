// Describes a dataset in HDF5's objects, as NetCDF-4 does: a dimension is a scale, and a variable a
// dataset that lists its scales.

import { NETCDF_FILLS } from "../../cf/missing.ts";
import { type Attribute, type Attributes, numbersOf } from "../../cf/variable.ts";
import { widthOf } from "../../dataset/boxes.ts";
import { groupOf, ownName, pathIn } from "../../dataset/paths.ts";
import type { Dataset, Dimension, Variable } from "../../dataset/types.ts";
import { isElementType, packAs } from "../../elements.ts";
import { BARE_DIMENSION, NON_COORDINATE_PREFIX } from "../../hdf5/reserved.ts";
import type { Arena } from "../../hdf5/write/arena.ts";
import type { Hdf5Attribute } from "../../hdf5/write/attributes.ts";
import { pack, u32, u64 } from "../../hdf5/write/bytes.ts";
import {
  numberType,
  SCALE_USE_TYPE,
  SCALES_TYPE,
  SEQUENCE_BYTES,
  STRING_TYPE,
  textType,
} from "../../hdf5/write/datatypes.ts";
import {
  objectAddress,
  placeDataset,
  placeGroup,
  type StoredValues,
} from "../../hdf5/write/objects.ts";

/** A variable or a bare dimension, under the path that it has in HDF5. */
interface Member {
  path: string;
  variable: Variable;
  /** Set if it is a dimension's scale. */
  scaleName?: string;
}

const LONGEST_NAME = 256;

/** Places all of a file but its values. Returns the address of the root group. */
export function placeStructure(
  arena: Arena,
  dataset: Dataset,
  stored: ReadonlyMap<string, StoredValues>,
): number {
  const members = membersOf(dataset);
  const ids = new Map(dataset.dimensions.map(({ name }, id) => [name, id]));
  const reference = (path: string): Uint8Array => u64(objectAddress(arena, path));
  const uses = Map.groupBy(
    members.filter(({ scaleName }) => !scaleName).flatMap(({ path, variable }) =>
      variable.dimensions.map((scale, axis) => ({ scale, bytes: pack(reference(path), u32(axis)) }))
    ),
    ({ scale }) => scale,
  );

  for (const { path, variable, scaleName } of members) {
    const { type, shape, dimensions } = variable;
    const numbers = dimensions.map((name) => ids.get(name)!);
    const attributes = new Map(variable.attributes);
    if (shape.length > 0) attributes.set("_Netcdf4Coordinates", { type: "i32", values: numbers });
    if (scaleName) {
      attributes.set("CLASS", { type: "text", values: ["DIMENSION_SCALE\0"] });
      attributes.set("NAME", { type: "text", values: [`${scaleName}\0`] });
    }
    const links = scaleName
      ? [
        { name: "_Netcdf4Dimid", datatype: numberType("i32"), shape: [], bytes: u32(numbers[0]) },
        ...listed("REFERENCE_LIST", SCALE_USE_TYPE, uses.get(path)?.map(({ bytes }) => bytes)),
      ]
      : listed(
        "DIMENSION_LIST",
        SCALES_TYPE,
        dimensions.map((scale) => arena.sequence(reference(scale), 1)),
      );
    const unlimited = numbers.map((id) => isUnlimited(dataset.dimensions[id]));
    const values = scaleName?.startsWith(BARE_DIMENSION)
      ? { chunks: [], chunkShape: unlimited[0] ? [1] : undefined }
      : stored.get(variable.name)!;
    placeDataset(arena, path, {
      ...values,
      datatype: type === "string" ? STRING_TYPE : type === "char" ? textType(1) : numberType(type),
      valueBytes: type === "string" ? SEQUENCE_BYTES : widthOf(type),
      shape,
      unlimited,
      fill: fillOf(variable),
      attributes: [...encodeAttributes(arena, attributes), ...links],
    });
  }

  const subgroups = dataset.groups.slice(1).map(({ name }) => name);
  const byGroup = Map.groupBy([...members.map(({ path }) => path), ...subgroups], groupOf);
  for (const { name, attributes } of dataset.groups) {
    placeGroup(arena, name, byGroup.get(name) ?? [], encodeAttributes(arena, attributes));
  }
  return objectAddress(arena, "");
}

/** Throws for a name that NetCDF's readers would cut short, or could not tell from another. */
export function assertNamesFit(path: string, { groups, dimensions, variables }: Dataset): void {
  const refuse = (cause: string) => new RangeError(`Cannot write "${path}": ${cause}`);
  const groupNames = new Set(groups.map(({ name }) => name));
  const clash = dimensions.find(({ name }) => groupNames.has(name));
  if (clash) throw refuse(`NetCDF cannot have both a group and a dimension "${clash.name}"`);
  const names = [
    ...[...groups, ...dimensions, ...variables].map(({ name }) => ownName(name)),
    ...[...groups, ...variables].flatMap(({ attributes }) => [...attributes.keys()]),
  ];
  const long = names.find((name) => pack(name).length > LONGEST_NAME);
  if (long) throw refuse(`the name "${long}" is past NetCDF's limit of ${LONGEST_NAME} bytes`);
}

/** To NetCDF, a dimension of no length is unlimited. */
export function isUnlimited({ unlimited, length }: Dimension): boolean {
  return unlimited || length === 0;
}

/** The bytes that stand wherever a number was never written. */
export function fillOf({ type, attributes, isUnfilled }: Variable): Uint8Array | undefined {
  const [declared] = numbersOf(attributes.get("_FillValue"));
  if (!isElementType(type) || isUnfilled && declared === undefined) return undefined;
  return packAs(type, 1, () => declared ?? NETCDF_FILLS[type]!);
}

function membersOf({ dimensions, variables }: Dataset): Member[] {
  const bare = new Map(dimensions.map((dimension) => [dimension.name, dimension]));
  const members = variables.map((variable): Member => {
    const { name } = variable;
    if (!bare.has(name)) return { path: name, variable };
    if (variable.dimensions[0] !== name) {
      return { path: pathIn(groupOf(name), NON_COORDINATE_PREFIX + ownName(name)), variable };
    }
    bare.delete(name);
    return { path: name, variable, scaleName: ownName(name) };
  });
  const scales = Array.from(bare.values(), ({ name, length }): Member => ({
    path: name,
    variable: { name, type: "f32", dimensions: [name], shape: [length], attributes: new Map() },
    scaleName: BARE_DIMENSION + String(length).padStart(10),
  }));
  return [...scales, ...members];
}

/** An attribute of these values, unless there are none. */
function listed(name: string, datatype: Uint8Array, values: Uint8Array[] = []): Hdf5Attribute[] {
  return values.length > 0 ? [{ name, datatype, shape: [values.length], bytes: pack(values) }] : [];
}

function encodeAttributes(arena: Arena, attributes: Attributes): Hdf5Attribute[] {
  return Array.from(attributes, ([name, value]) => ({ name, ...encodeAttribute(arena, value) }));
}

function encodeAttribute(arena: Arena, attribute: Attribute): Omit<Hdf5Attribute, "name"> {
  const shape = [attribute.values.length];
  if (attribute.type !== "text") {
    const { type, values } = attribute;
    return { datatype: numberType(type), shape, bytes: packAs(type, shape[0], (i) => values[i]) };
  }
  if (attribute.isString || shape[0] !== 1) {
    const bytes = pack(attribute.values.map((text) => arena.sequence(pack(text))));
    return { datatype: STRING_TYPE, shape, bytes };
  }
  const bytes = pack(attribute.values[0] || "\0");
  return { datatype: textType(bytes.length), shape: [], bytes };
}
