// zarrita, and the view of an array's folder and metadata that it is given.

import { join } from "node:path";
import * as zarr from "npm:zarrita@0.7.7";
import { openInput } from "../input.ts";
import { registerCodec } from "./codec/zarrita.ts";
import { checkedCrc32c } from "./crc32c.ts";
import { formatJson, type JsonObject } from "./json.ts";
import type { Node } from "./nodes.ts";

/** An opened array. */
export type ZarrArray = zarr.Array<zarr.DataType>;

/** A name of its own, since the registry is shared with any other user of zarrita. */
const CHECKED_CRC32C = "fewbits.crc32c";

registerCodec(zarr.registry);
zarr.registry.set(
  CHECKED_CRC32C,
  () => Promise.resolve({ fromConfig: () => checkedCrc32c as never }),
);

/** Whether zarrita can decode a codec, by its name in version 3. */
export function hasCodec(name: string): boolean {
  return name === "sharding_indexed" || zarr.registry.has(name);
}

/**
 * Opens an array as if `metadata` were its own. Each array is a store by itself, since zarrita
 * reads a path as a URL, in which `%`, `#` and `?` mean something else. `onAbsent` hears of each
 * chunk that has no file.
 */
export async function openArray(
  { folder, version }: Node,
  metadata: JsonObject,
  onAbsent?: (key: string) => void,
): Promise<ZarrArray> {
  const text = formatJson({ ...metadata, attributes: {} })
    .replaceAll('"name":"crc32c"', `"name":"${CHECKED_CRC32C}"`);
  async function getRange(key: string, range?: zarr.RangeQuery): Promise<Uint8Array | undefined> {
    if (key === "/zarr.json" || key === "/.zarray") return new TextEncoder().encode(text);
    const file = await openInput(join(folder, key)).catch((error) => {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
      onAbsent?.(key);
    });
    if (!file || !range) return await file?.read(0, file.size);
    if ("offset" in range) return await file.read(range.offset, range.length);
    return await file.read(Math.max(file.size - range.suffixLength, 0), range.suffixLength);
  }
  const store = { get: (key: string) => getRange(key), getRange };
  return version === 2
    ? await zarr.open.v2(store, { kind: "array", attrs: false })
    : await zarr.open.v3(store, { kind: "array" });
}
