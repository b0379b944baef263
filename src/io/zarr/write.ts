// Writes a dataset as a Zarr v3 store, with dimension names and consolidated metadata.

import { join } from "node:path/posix";
import type { DeviceOptions } from "../../tensors/placement.ts";
import type { DatasetWriter, Outline } from "../dataset/types.ts";
import type { WriteOptions } from "../output.ts";
import { arrayWriter } from "./array_writer.ts";
import { attributesToJson } from "./attributes.ts";
import { formatJson, type JsonObject } from "./json.ts";
import { notesToJson } from "./notes.ts";
import { writeStore } from "./store.ts";

const METADATA = "zarr.json";

/** Lets `fill` write the chunks of a store that appears at `path` only once it is whole. */
export async function writeZarr(
  path: string,
  { dataset, storage }: Outline,
  fill: (writer: DatasetWriter) => Promise<void>,
  options: WriteOptions & DeviceOptions = {},
): Promise<void> {
  const arrays = new Map(
    dataset.variables.map((
      variable,
    ) => [variable.name, arrayWriter(variable, storage.get(variable.name)!, options)]),
  );
  const [[, root], ...members] = [
    ...dataset.groups.map((group): [string, JsonObject] => [group.name, {
      zarr_format: 3n,
      node_type: "group",
      attributes: { ...attributesToJson(group.attributes), ...notesToJson(dataset, group) },
    }]),
    ...Array.from(arrays, ([name, { metadata }]): [string, JsonObject] => [name, metadata]),
  ];
  for (const [name] of members) checkName(path, name);
  const consolidated = {
    kind: "inline",
    must_understand: false,
    metadata: Object.fromEntries(members),
  };

  await writeStore(path, options, async (store) => {
    const describe = (name: string, metadata: JsonObject): Promise<void> =>
      store.set(join(name, METADATA), new TextEncoder().encode(formatJson(metadata, 2)));
    await store.makeNode("");
    for (const [name, metadata] of members) {
      await store.makeNode(name);
      await describe(name, metadata);
    }
    await fill({
      async write({ name }, { start, shape }, given) {
        const { bytes, values } = await arrays.get(name)!.encode(shape, given);
        const place = start.map((first, axis) => first / storage.get(name)!.chunkShape[axis]);
        await store.set([name, "c", ...place].join("/"), bytes);
        return { storedBytes: bytes.byteLength, values };
      },
    });
    // Last, so that what a killed process leaves under the temporary name does not open.
    await describe("", { ...root, consolidated_metadata: consolidated });
  });
}

/** Each part of a name becomes a folder, so it must name a new one inside its parent's. */
function checkName(path: string, name: string): void {
  const isFolderName = (part: string): boolean =>
    !/^\.*$|[\\\0]/.test(part) && part.toLowerCase() !== METADATA;
  if (name.split("/").every(isFolderName)) return;
  throw new TypeError(
    `Cannot write "${path}": Zarr cannot hold the name ${JSON.stringify(name)}. Write a .nc file`,
  );
}
