// Gives every axis of an HDF5 dataset a dimension: its scale's, or else one made up as NetCDF does.

import { groupOf, isWithin, pathIn } from "../dataset/paths.ts";
import type { Dimension } from "../dataset/types.ts";
import type { Hdf5Variable } from "./datasets.ts";
import { dimensionIdOf } from "./netcdf4.ts";

/** The dimensions of a file, and the names of those of each variable. */
export function findDimensions(
  scales: readonly Hdf5Variable[],
  variables: readonly Hdf5Variable[],
): { dimensions: Dimension[]; namesOf: Map<Hdf5Variable, string[]> } {
  const named = new Map<string | undefined, Dimension>(
    scales.toSorted((a, b) => dimensionIdOf(a) - dimensionIdOf(b) || 0)
      .map(({ path: name, shape: [length], axes: [{ unlimited }] }) => [
        name,
        { name, length, unlimited },
      ]),
  );
  const phony: Dimension[] = [];
  let count = 0;
  const addPhony = (group: string, length: number, unlimited: boolean): Dimension => {
    let name: string;
    do name = pathIn(group, `phony_dim_${count++}`); while (named.has(name));
    phony.push({ name, length, unlimited });
    return phony.at(-1)!;
  };

  // NetCDF numbers those of a group after those of its subgroups.
  const rank = ({ name }: Hdf5Variable): string => pathIn(groupOf(name), "\uffff");
  const deepestFirst = variables.toSorted((a, b) => rank(a) < rank(b) ? -1 : +(rank(a) > rank(b)));
  const namesOf = new Map(deepestFirst.map((variable) => {
    const group = groupOf(variable.name);
    const names: string[] = [];
    variable.axes.forEach(({ scale, unlimited }, axis) => {
      const length = variable.shape[axis];
      const own = named.get(scale);
      // HDF5 lets any scale be attached, but a dimension must be in sight and of the right length.
      const dimension = own?.length === length && isWithin(group, groupOf(own.name))
        ? own
        : phony.find((each) =>
          each.length === length && each.unlimited === unlimited &&
          groupOf(each.name) === group && !names.includes(each.name)
        ) ?? addPhony(group, length, unlimited);
      names.push(dimension.name);
    });
    return [variable, names];
  }));
  return { dimensions: [...named.values(), ...phony], namesOf };
}
