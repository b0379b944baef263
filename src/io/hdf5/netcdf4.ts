// How NetCDF-4 keeps its variables in HDF5's datasets.

import { checkedShape, countOf } from "../../tensors/shape.ts";
import { NETCDF_FILLS } from "../cf/missing.ts";
import { type Attributes, numbersOf, textOf } from "../cf/variable.ts";
import { type ElementType, fillWith, isElementType, packAs, viewAs } from "../elements.ts";
import { type Hdf5Variable, isScale } from "./datasets.ts";

/** Goes before a variable that is named like a dimension but is not its coordinate. */
const PREFIX = /(?<=^|\/)_nc4_non_coord_/;

/** The attributes that only NetCDF writes. Before version 4.4.1, it could write none of them. */
const OWN_ATTRIBUTES = ["_NCProperties", "_nc3_strict", "_Netcdf4Dimid", "_Netcdf4Coordinates"];

/** Whether NetCDF wrote the file that has these root attributes and datasets. */
export function isNetcdf4(root: Attributes, datasets: readonly Hdf5Variable[]): boolean {
  const owners = [root, ...datasets.map(({ attributes }) => attributes)];
  return owners.some((attributes) => OWN_ATTRIBUTES.some((name) => attributes.has(name))) ||
    datasets.some(isBareDimension) ||
    datasets.some(({ attributes }) => isScale(attributes)) && datasets.some(hasNetcdfFill);
}

/** The variables that NetCDF sees in a file's datasets. */
export function asNetcdfVariables(datasets: readonly Hdf5Variable[]): Hdf5Variable[] {
  const variables = datasets.filter((dataset) => !isBareDimension(dataset));
  // Each dataset grows by itself. An unlimited dimension is as long as the longest that uses it.
  const lengths = new Map<string | undefined, number>();
  for (const { shape, unlimitedScales } of variables) {
    unlimitedScales.forEach((scale, axis) => {
      if (scale) lengths.set(scale, Math.max(lengths.get(scale) ?? 0, shape[axis]));
    });
  }
  return variables.map((variable) => ({
    ...variable,
    isNetcdf: true,
    name: variable.path.replace(PREFIX, ""),
    shape: variable.shape.map((length, axis) =>
      lengths.get(variable.unlimitedScales[axis]) ?? length
    ),
  }));
}

/** The bytes of the value that NetCDF gives where a variable was never written. */
export function unwrittenValue({ attributes }: Hdf5Variable, type: ElementType): Uint8Array {
  const [fill = NETCDF_FILLS[type] ?? 0] = numbersOf(attributes.get("_FillValue"));
  return packAs(type, 1, () => fill);
}

/** A variable's stored values in its whole shape, with `blank` in the records that it lacks. */
export function withAllRecords(
  { name, shape, storedShape }: Hdf5Variable,
  bytes: Uint8Array<ArrayBuffer>,
  blank: Uint8Array,
): Uint8Array<ArrayBuffer> {
  const lastShort = shape.findLastIndex((length, axis) => length !== storedShape[axis]);
  if (lastShort < 0) return bytes;
  const whole = new Uint8Array(countOf(checkedShape(`read "${name}"`, shape)) * blank.length);
  fillWith(whole, blank);
  const runBytes = countOf(storedShape.slice(lastShort)) * blank.length;
  let source = 0;
  const copy = (axis: number, target: number): void => {
    if (axis === lastShort) return whole.set(bytes.subarray(source, source += runBytes), target);
    const stride = countOf(shape.slice(axis + 1)) * blank.length;
    for (let i = 0; i < storedShape[axis]; i++) copy(axis + 1, target + i * stride);
  };
  copy(0, 0);
  return whole;
}

/** NetCDF keeps a dimension that has no coordinates as an empty dataset. */
function isBareDimension({ attributes }: Hdf5Variable): boolean {
  return textOf(attributes.get("NAME")).startsWith("This is a netCDF dimension");
}

/** Whether HDF5's fill value is NetCDF's default, as it is in the datasets that NetCDF makes. */
function hasNetcdfFill({ type, fill, datatype }: Hdf5Variable): boolean {
  if (!isElementType(type) || fill?.length !== datatype.size) return false;
  return viewAs(datatype.toPlain(fill.slice()), type)[0] === NETCDF_FILLS[type];
}
