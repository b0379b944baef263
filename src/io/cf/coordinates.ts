// Tells the variables that only locate others from those that hold data.

import { basename } from "node:path/posix";
import { type Attributes, textOf } from "./variable.ts";

/** The attributes that name coordinates, the bounds of their cells, or their projection. */
const REFERENCES = [
  "coordinates",
  "bounds",
  "climatology",
  "grid_mapping",
  "geometry",
  "node_coordinates",
  "node_count",
  "part_node_count",
  "interior_ring",
];

/** A test of whether a variable is named as a coordinate, by another's attributes or the file's. */
export function namedAsCoordinate(owners: readonly Attributes[]): (name: string) => boolean {
  // A name may be a path, or end in a colon as in the grid_mapping "crs: x y".
  const names = new Set(
    owners.flatMap((attributes) => REFERENCES.map((name) => textOf(attributes.get(name))))
      .flatMap((text) => text.split(/:?(?:\s+|$)/)).map((path) => basename(path)),
  );
  return (name) => names.has(basename(name));
}
