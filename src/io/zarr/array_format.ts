// What an array's metadata says of its values, in version 2 or 3.

import { Buffer } from "node:buffer";
import type { VariableType } from "../dataset/types.ts";
import { type ElementType, isElementType, viewAs } from "../elements.ts";
import { numberFromJson } from "./attributes.ts";
import { typeOfDataType } from "./data_types.ts";
import { formatJson, isObject, type Json, type JsonObject } from "./json.ts";
import type { Node } from "./nodes.ts";

/** The type of an array's values. */
export interface ArrayFormat {
  type: VariableType;
  /** The length of byte strings longer than 1. As in NetCDF, their characters are a last axis. */
  characters?: number;
  /** The array's metadata, with the type and the fill in forms that zarrita reads. */
  metadata: JsonObject;
}

/** Undefined if no {@link VariableType} holds the values. */
export function formatOf({ version, metadata }: Node): ArrayFormat | undefined {
  const code = version === 2 ? String(metadata.dtype).slice(1) : numpyCodeOf(metadata.data_type);
  const [kind, length] = [code[0], Number(code.slice(1))];
  const fill = metadata.fill_value ?? "";
  const withFill = (fill: Json): JsonObject => ({ ...metadata, fill_value: fill });
  const fixed = (fill: Json): JsonObject => ({ ...withFill(fill), data_type: `v2:${code}` });
  if (kind === "U") return { type: "string", metadata: fixed(fill) };
  if (kind === "S") {
    const text = Buffer.from(String(fill), "base64").toString();
    return { type: "char", ...length > 1 && { characters: length }, metadata: fixed(text) };
  }
  if (kind === "O") {
    const isText = version === 3 || codecsOf(metadata).includes("numcodecs.vlen-utf8");
    return isText ? { type: "string", metadata: withFill(fill || "") } : undefined;
  }
  const type = version === 3
    ? typeOfDataType(metadata.data_type)
    : code === "b1"
    ? "bool"
    : `${kind}${8 * length}`;
  if (type === undefined || !isElementType(type)) return undefined;
  return { type, metadata: withFill(numberFill(type, fill)) };
}

/** The type as the metadata spells it, for a message. */
export function dataTypeNameOf({ metadata }: Node): string {
  const type = metadata.dtype ?? metadata.data_type ?? null;
  return String(isObject(type) ? type.name : typeof type === "string" ? type : formatJson(type));
}

/** The names of an array's codecs as version 3 has them, with those inside shards. */
export function codecsOf({ codecs, filters, compressor }: JsonObject): string[] {
  return [codecs, filters, compressor].flat().filter(isObject).flatMap((codec) => [
    String(codec.name ?? `numcodecs.${codec.id}`),
    ...isObject(codec.configuration) ? codecsOf(codec.configuration) : [],
  ]);
}

/** NumPy's code for a version 3 type of text, such as `"U8"`, and otherwise nothing. */
function numpyCodeOf(dataType: Json): string {
  if (dataType === "string") return "O";
  if (!isObject(dataType) || !isObject(dataType.configuration)) return "";
  const bytes = Number(dataType.configuration.length_bytes);
  if (dataType.name === "fixed_length_utf32") return `U${bytes / 4}`;
  return dataType.name === "null_terminated_bytes" ? `S${bytes}` : "";
}

/** A float may be given by its bits. A 64-bit integer survives zarrita's parser only as text. */
function numberFill(type: ElementType, fill: Json): Json {
  const value = typeof fill === "string" && fill.startsWith("0x")
    ? viewAs(new Uint8Array(Buffer.from(fill.slice(2), "hex")).reverse(), type)[0]
    : numberFromJson(type, fill) ?? 0;
  return typeof value === "bigint" ? String(value) : value;
}
