// A variable of a NetCDF or HDF5 file, as its header describes it.

import { Buffer, isUtf8 } from "node:buffer";
import type { ElementType, StoredValue } from "../elements.ts";
import type { TensorInfo } from "../types.ts";

/** An attribute's values: numbers or texts. Most have just one. */
export type Attribute =
  | {
    type: ElementType;
    values: readonly StoredValue[];
    /** Whether Zarr has its one value in a list. */
    isList?: boolean;
  }
  | {
    type: "text";
    values: readonly string[];
    /** Whether it has NetCDF-4's type `string`, where one text is otherwise an array of `char`. */
    isString?: boolean;
    /** Whether its one text is the JSON of a Zarr attribute that is neither numbers nor text. */
    isJson?: boolean;
    /** Whether Zarr has its one value in a list. */
    isList?: boolean;
  };

/** Attributes by name. */
export type Attributes = ReadonlyMap<string, Attribute>;

/** What the CF conventions need to know of a variable. */
export interface CfVariable extends TensorInfo {
  attributes: Attributes;
  /** Whether NetCDF wrote it, which has a fill for variables that declare none. */
  isNetcdf: boolean;
}

/** Text is meant to be UTF-8. What is not, as the degree signs in old files, is read as Latin-1. */
export function decodeText(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString(isUtf8(bytes) ? "utf8" : "latin1");
}

/** An attribute as text, without the spaces that Fortran pads it with. Empty if there is none. */
export function textOf(attribute: Attribute | undefined): string {
  return attribute?.values.join(" ").trim() ?? "";
}

/** An attribute as numbers. Text counts if it is a number and nothing else, and is otherwise NaN. */
export function numbersOf(attribute: Attribute | undefined): readonly StoredValue[] {
  if (attribute?.type !== "text") return attribute?.values ?? [];
  return attribute.values.map((text) => text.trim() === "" ? NaN : Number(text));
}

/** Attributes as a file's `metadata` has them, where a single value stands alone. */
export function metadataOf(attributes: Attributes): Record<string, unknown> {
  return Object.fromEntries([...attributes].map(([name, { type, values }]) => {
    const plain = type === "text" ? values : values.map(Number);
    return [name, plain.length === 1 ? plain[0] : plain];
  }));
}

/** Warns, as netCDF4 does, that an attribute cannot have its usual effect. */
export function warnUnused({ name, attributes }: CfVariable, attribute: string, why: string): void {
  const value = JSON.stringify(textOf(attributes.get(attribute)));
  console.warn(`fewbits ignores the ${attribute} ${value} of ${JSON.stringify(name)}: ${why}`);
}
