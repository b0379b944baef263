// NetCDF-4 keeps some attributes' names for itself. Its readers hide those, or crash on them.

import type { Attributes } from "../../cf/variable.ts";
import type { Dataset } from "../../dataset/types.ts";
import { LINK_ATTRIBUTES, NETCDF_ATTRIBUTES, SCALE_ATTRIBUTES } from "../../hdf5/reserved.ts";

const RESERVED = new Set([...NETCDF_ATTRIBUTES, ...SCALE_ATTRIBUTES, ...LINK_ATTRIBUTES]);

/** The dataset with an underscore after each such name. It warns of each. */
export function withoutReservedNames(dataset: Dataset): Dataset {
  return {
    ...dataset,
    groups: dataset.groups.map(renamed),
    variables: dataset.variables.map(renamed),
  };
}

function renamed<Owner extends { name: string; attributes: Attributes }>(owner: Owner): Owner {
  const freeName = (name: string): string => {
    if (!RESERVED.has(name)) return name;
    let free = `${name}_`;
    while (owner.attributes.has(free)) free += "_";
    console.warn(
      `fewbits writes the attribute "${owner.name}:${name}" as "${free}": NetCDF-4 reserves its name`,
    );
    return free;
  };
  const attributes = Array.from(owner.attributes, ([name, it]) => [freeName(name), it] as const);
  return { ...owner, attributes: new Map(attributes) };
}
