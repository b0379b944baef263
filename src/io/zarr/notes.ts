// What NetCDF knows and Zarr has no place for. It goes in one attribute of each group.

import { basename, dirname } from "node:path/posix";
import type { Dataset, Group } from "../dataset/types.ts";
import { type AttributeTypes, oddFillOf, typesOf } from "./attributes.ts";
import { formatJson, isObject, type JsonObject, parseJson } from "./json.ts";

/** xarray hides a group's attributes whose names start with `_nc`. */
export const NOTES = "_nc_fewbits";

/** A group's notes. Each list is in the dataset's order, and has names within the group. */
export interface Notes {
  attributes: AttributeTypes;
  groups: string[];
  dimensions: { name: string; length: number; unlimited: boolean }[];
  variables: {
    name: string;
    /** The whole path of each. */
    dimensions: readonly string[];
    attributes: AttributeTypes;
    /** The JSON text of a `_FillValue` that is not one number of the variable's own type. */
    fill?: string;
  }[];
}

/** The path of the group that holds a group, a dimension or a variable. */
export function parentOf(path: string): string {
  return path.includes("/") ? dirname(path) : "";
}

/** The attribute that holds the notes on a group. */
export function notesToJson(dataset: Dataset, group: Group): JsonObject {
  const within = <Item extends { name: string }>(items: readonly Item[]): Item[] =>
    items.filter(({ name }) => name !== "" && parentOf(name) === group.name)
      .map((item) => ({ ...item, name: basename(item.name) }));
  const notes: Notes = {
    attributes: typesOf(group.attributes),
    groups: within(dataset.groups).map(({ name }) => name),
    dimensions: within(dataset.dimensions),
    variables: within(dataset.variables).map((variable) => ({
      name: variable.name,
      dimensions: variable.dimensions,
      attributes: typesOf(variable.attributes),
      fill: oddFillOf(variable),
    })),
  };
  return { [NOTES]: parseJson(JSON.stringify(notes)) };
}

/** The notes among a group's attributes, if it has any. */
export function notesFromJson(attributes: JsonObject): Notes | undefined {
  return isObject(attributes[NOTES]) ? JSON.parse(formatJson(attributes[NOTES])) : undefined;
}
