// Turns what the library gives for text, of a fixed length or of any, into strings.

import type { Metadata } from "npm:h5wasm@0.10.3/node";
import { runs } from "../../base/integers.ts";
import { decodeText } from "../cf/variable.ts";
import { library } from "./library.ts";
import { integerAt } from "./object_header.ts";

const SPACE_PADDED = 2;

/** The strings in `bytes`. Text of any length comes as pointers, which this frees. */
export function textsIn(bytes: Uint8Array, { size, vlen, strpad }: Metadata): string[] {
  return Array.from(runs(bytes.byteLength, size), ([at]) => {
    if (!vlen) {
      const text = upToNul(bytes.subarray(at, at + size));
      return strpad === SPACE_PADDED ? text.trimEnd() : text;
    }
    const pointer = integerAt(bytes, at, size);
    const text = pointer === 0 ? "" : upToNul(library.HEAPU8.subarray(pointer));
    library._free(pointer);
    return text;
  });
}

function upToNul(bytes: Uint8Array): string {
  const end = bytes.indexOf(0);
  return decodeText(end < 0 ? bytes : bytes.subarray(0, end));
}
