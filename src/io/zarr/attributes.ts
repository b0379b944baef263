// Attributes as JSON, which has no types. A group's notes (`notes.ts`) say what they were.

import { Buffer } from "node:buffer";
import { type Attribute, type Attributes, numbersOf } from "../cf/variable.ts";
import type { Variable, VariableType } from "../dataset/types.ts";
import { castTo, type ElementType, isElementType, type StoredValue } from "../elements.ts";
import { formatJson, type Json, type JsonObject, parseJson } from "./json.ts";

const FILL = "_FillValue";

/** The type of each attribute: a number type, or `"text"`, `"string"` or `"json"`. */
export type AttributeTypes = Record<string, string>;

/** What to note of `attributes`. */
export function typesOf(attributes: Attributes): AttributeTypes {
  return Object.fromEntries(Array.from(attributes, ([name, attribute]) => {
    if (attribute.type !== "text") return [name, attribute.type];
    return [name, attribute.isJson ? "json" : attribute.isString ? "string" : "text"];
  }));
}

/** The attributes of a group, or of an array of the type `owner`, as xarray expects them. */
export function attributesToJson(attributes: Attributes, owner?: VariableType): JsonObject {
  return Object.fromEntries([...attributes].flatMap(([name, attribute]) => {
    const json = name === FILL && owner ? fillToJson(attribute, owner) : toJson(attribute);
    if (json === undefined) return [];
    // As the string "NaN", xarray would take it for a second fill.
    return [[name, name === "missing_value" && Number.isNaN(json) ? null : json]];
  }));
}

/** A `_FillValue` as a value of its variable's type, if it can be one. */
export function storedFill(
  owner: VariableType,
  fill: Attribute | undefined,
): StoredValue | undefined {
  const values = numbersOf(fill);
  return isElementType(owner) && values.length === 1 ? numberFromJson(owner, values[0]) : undefined;
}

/** The JSON text of a `_FillValue` that {@link attributesToJson} converts or leaves out. */
export function oddFillOf({ type, attributes }: Variable): string | undefined {
  const fill = attributes.get(FILL);
  return !fill || fill.type === type && fill.values.length === 1
    ? undefined
    : formatJson(toJson(fill));
}

/** Each attribute with its noted type if it still fits that, and otherwise with the nearest one. */
export function attributesFromJson(
  json: JsonObject,
  noted: AttributeTypes = {},
  owner?: VariableType,
): Attributes {
  return new Map(
    Object.entries(json).map(([name, value]) => {
      const isFill = name === FILL && owner !== undefined;
      const type = Object.hasOwn(noted, name) ? noted[name] : isFill ? owner : undefined;
      const plain = isFill && owner.startsWith("f") ? fromBase64(value) ?? value : value;
      const attribute = withType(plain, type) ?? withNearestType(plain);
      const isList = Array.isArray(value) && value.length === 1;
      return [name, isList ? { ...attribute, isList } : attribute];
    }),
  );
}

/** A value of `type` as JSON. */
export function numberToJson(type: ElementType, value: StoredValue): Json {
  return type === "bool" ? Boolean(value) : type.startsWith("f") ? Number(value) : BigInt(value);
}

/** The value of `type` that `json` stands for, if it stands for one. */
export function numberFromJson(type: ElementType, json: Json): StoredValue | undefined {
  if (type === "bool") return typeof json === "boolean" ? Number(json) : undefined;
  const isWord = typeof json === "string" && /^(NaN|-?Infinity)$/.test(json);
  const value = json === null ? NaN : isWord ? Number(json) : json;
  if (typeof value !== "number" && typeof value !== "bigint") return undefined;
  const cast = castTo(type, value);
  // Only loose equality compares a number with a bigint.
  return type.startsWith("f") || cast == value ? cast : undefined;
}

function toJson(attribute: Attribute): Json {
  if (attribute.type === "text" && attribute.isJson) return parseJson(attribute.values[0]);
  const values = attribute.type === "text"
    ? [...attribute.values]
    : attribute.values.map((value) => numberToJson(attribute.type, value));
  return values.length === 1 && !attribute.isList ? values[0] : values;
}

function withType(json: Json, type = ""): Attribute | undefined {
  const items = Array.isArray(json) ? json : [json];
  if (isElementType(type)) {
    const values = items.map((item) => numberFromJson(type, item));
    return values.every((value) => value !== undefined) ? { type, values } : undefined;
  }
  if (!["text", "string", "char"].includes(type)) return undefined;
  if (!items.every((item) => typeof item === "string")) return undefined;
  return { type: "text", values: items, ...type === "string" && { isString: true } };
}

/** The type that xarray would give it in a NetCDF file. What has none is kept as its JSON. */
function withNearestType(json: Json): Attribute {
  const kinds = new Set((Array.isArray(json) ? json : [json]).map((item) => typeof item));
  const only = (...allowed: string[]): boolean => kinds.isSubsetOf(new Set(allowed));
  const attribute = only("string")
    ? withType(json, "text")
    : only("bigint")
    ? withType(json, "i64") ?? withType(json, "u64")
    : withType(json, only("bigint", "number") ? "f64" : "bool");
  return attribute ?? { type: "text", values: [formatJson(json)], isJson: true };
}

/** xarray opens no store that has a fill in another form. That of floats is a double in base64. */
function fillToJson(attribute: Attribute, owner: VariableType): Json | undefined {
  const fill = storedFill(owner, attribute);
  if (fill === undefined) return undefined;
  return owner.startsWith("f")
    ? Buffer.from(Float64Array.of(Number(fill)).buffer).toString("base64")
    : numberToJson(owner as ElementType, fill);
}

function fromBase64(json: Json): number | undefined {
  const isDouble = typeof json === "string" && /^[\w+/]{11}=$/.test(json);
  return isDouble ? Buffer.from(json, "base64").readDoubleLE() : undefined;
}
