// Reads the attributes of an HDF5 dataset or group that are numbers or text.

import type { Dataset, Group, Metadata } from "npm:h5wasm@0.10.3/node";
import type { Attribute, Attributes } from "../cf/variable.ts";
import { isElementType, viewAs } from "../elements.ts";
import { datatypeOf } from "./datatype.ts";
import { allocate, library } from "./library.ts";
import type { ObjectHeader } from "./object_header.ts";
import { textsIn } from "./texts.ts";

/** The attributes of a dataset or a group. */
export interface Attributed {
  attributes: Attributes;
  /** The type of each other attribute, which is neither numbers nor text. */
  otherAttributes: ReadonlyMap<string, string>;
}

/** The attributes of `owner`, whose `header` has their types. */
export function readAttributes(owner: Dataset | Group, header: ObjectHeader): Attributed {
  const [attributes, otherAttributes] = [new Map<string, Attribute>(), new Map<string, string>()];
  for (const [name, { metadata }] of Object.entries(owner.attrs)) {
    const { name: type, toPlain } = datatypeOf(metadata, header.attributeDatatypes.get(name));
    if (isElementType(type)) {
      const values = viewAs(toPlain(readBytes(owner, name, metadata)), type);
      attributes.set(name, { type, values: [...values] });
    } else if (type === "text") {
      const values = textsIn(readBytes(owner, name, metadata), metadata);
      // NetCDF stores an empty text as no value at all.
      if (metadata.vlen || values.length > 1) {
        attributes.set(name, { type, values, isString: true });
      } else attributes.set(name, { type, values: [values[0] ?? ""] });
    } else otherAttributes.set(name, type);
  }
  return { attributes, otherAttributes };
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
