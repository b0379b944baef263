// Reads the attributes of an HDF5 dataset or group that are numbers or text.

import { Buffer } from "node:buffer";
import type { Dataset, Group, Metadata } from "npm:h5wasm@0.10.3/node";
import type { Attribute, Attributes } from "../cf/variable.ts";
import { isElementType, viewAs } from "../elements.ts";
import { datatypeOf } from "./datatype.ts";
import { allocate, library } from "./library.ts";
import type { ObjectHeader } from "./object_header.ts";

const UTF8 = 1;
const SPACE_PADDED = 2;

/** The attributes of `owner`, whose `header` has their types. */
export function readAttributes(owner: Dataset | Group, header: ObjectHeader): Attributes {
  const attributes = new Map<string, Attribute>();
  for (const [name, attribute] of Object.entries(owner.attrs)) {
    const { metadata } = attribute;
    const { name: type, toPlain } = datatypeOf(metadata, header.attributeDatatypes.get(name));
    if (isElementType(type)) {
      const values = viewAs(toPlain(readBytes(owner, name, metadata)), type);
      attributes.set(name, { type, values: [...values] });
    } else if (type === "text") {
      const values = metadata.vlen
        ? [attribute.json_value ?? []].flat().map((text) => asUtf8(String(text), metadata))
        : fixedTexts(readBytes(owner, name, metadata), metadata);
      attributes.set(name, { type, values });
    }
  }
  return attributes;
}

function readBytes(
  owner: Dataset | Group,
  name: string,
  { size, total_size: count }: Metadata,
): Uint8Array<ArrayBuffer> {
  // The library already holds the attribute in its memory, so it is far from 2 GB.
  using heap = allocate(count * size)!;
  library.get_attribute_data(owner.file_id, owner.path, name, heap.pointer);
  return heap.bytes().slice();
}

/** h5wasm reads text that is marked as ASCII byte by byte, but NetCDF puts UTF-8 in it. */
function asUtf8(text: string, { cset }: Metadata): string {
  return cset === UTF8 ? text : Buffer.from(text, "latin1").toString();
}

function fixedTexts(bytes: Uint8Array, { size, total_size: count, strpad }: Metadata): string[] {
  return Array.from({ length: count }, (_, i) => {
    const [text] = new TextDecoder().decode(bytes.subarray(i * size, (i + 1) * size)).split("\0");
    return strpad === SPACE_PADDED ? text.trimEnd() : text;
  });
}
