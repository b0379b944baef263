// How NetCDF-4 keeps its variables in HDF5's datasets.

import { NETCDF_FILLS } from "../cf/missing.ts";
import { type Attributes, numbersOf, textOf } from "../cf/variable.ts";
import { type ElementType, isElementType, packAs, type StoredValue, viewAs } from "../elements.ts";
import { type Hdf5Variable, isScale } from "./datasets.ts";
import { BARE_DIMENSION, NETCDF_ATTRIBUTES, NON_COORDINATE_PREFIX } from "./reserved.ts";

const PREFIX = new RegExp(`(^|/)${NON_COORDINATE_PREFIX}`);

/** Whether NetCDF wrote the file that has these root attributes and datasets. */
export function isNetcdf4(root: Attributes, datasets: readonly Hdf5Variable[]): boolean {
  const owners = [root, ...datasets.map(({ attributes }) => attributes)];
  return owners.some((attributes) => NETCDF_ATTRIBUTES.some((name) => attributes.has(name))) ||
    datasets.some(isBareDimension) ||
    datasets.some(({ attributes }) => isScale(attributes)) && datasets.some(hasNetcdfFill);
}

/** The datasets as NetCDF sees them. Those that are only dimensions are still among them. */
export function asNetcdfSees(datasets: readonly Hdf5Variable[]): Hdf5Variable[] {
  // No scale can be attached to another, so coordinates with several axes list theirs by number.
  const scales = new Map(
    datasets.filter(({ attributes }) => isScale(attributes))
      .map((scale) => [dimensionIdOf(scale), scale.path]),
  );
  const variables = datasets.map((dataset) => {
    const ids = numbersOf(dataset.attributes.get("_Netcdf4Coordinates"));
    const axes = dataset.axes.map(({ scale, unlimited }, axis) => (
      { scale: scale ?? scales.get(Number(ids[axis] ?? NaN)), unlimited }
    ));
    return { ...dataset, axes, isNetcdf: true, name: dataset.path.replace(PREFIX, "$1") };
  });
  // Each dataset grows by itself. An unlimited dimension is as long as the longest that uses it.
  const lengths = new Map<string | undefined, number>();
  for (const { shape, axes } of variables.filter((variable) => !isBareDimension(variable))) {
    axes.forEach(({ scale, unlimited }, axis) => {
      if (scale && unlimited) lengths.set(scale, Math.max(lengths.get(scale) ?? 0, shape[axis]));
    });
  }
  return variables.map((variable) => ({
    ...variable,
    shape: variable.shape.map((length, axis) => lengths.get(variable.axes[axis].scale) ?? length),
  }));
}

/** The number of the dimension that a scale stands for. Old files have none. */
export function dimensionIdOf({ attributes }: Hdf5Variable): number {
  return Number(numbersOf(attributes.get("_Netcdf4Dimid"))[0] ?? Infinity);
}

/** The bytes of the value that NetCDF gives where a variable was never written. */
export function unwrittenValue({ attributes }: Hdf5Variable, type: ElementType): Uint8Array {
  const [fill = NETCDF_FILLS[type] ?? 0] = numbersOf(attributes.get("_FillValue"));
  return packAs(type, 1, () => fill);
}

/** NetCDF keeps a dimension that has no coordinates as an empty dataset. */
export function isBareDimension({ attributes }: Hdf5Variable): boolean {
  return textOf(attributes.get("NAME")).startsWith(BARE_DIMENSION);
}

/** HDF5's own fill value, if a dataset of numbers sets one. */
export function hdf5FillOf({ type, fill, datatype }: Hdf5Variable): StoredValue | undefined {
  if (!isElementType(type) || fill?.length !== datatype.size) return undefined;
  return viewAs(datatype.toPlain(fill.slice()), type)[0];
}

/** Whether HDF5's fill value is NetCDF's default, as it is in the datasets that NetCDF makes. */
function hasNetcdfFill(variable: Hdf5Variable): boolean {
  const fill = hdf5FillOf(variable);
  return fill !== undefined && fill === NETCDF_FILLS[variable.type as ElementType];
}
