// The two kinds of output.

import { basename, extname, resolve, sep } from "node:path";
import type { DatasetWriter, Outline } from "../io/dataset/types.ts";
import { writeNetcdf } from "../io/netcdf/write/write.ts";
import { assertNotInput, assertWritable, type WriteOptions } from "../io/output.ts";
import { assertStoreWritable } from "../io/zarr/store.ts";
import { writeZarr } from "../io/zarr/write.ts";
import type { DeviceOptions } from "../tensors/placement.ts";
import type { ChunkStyle } from "./chunks.ts";

/** One kind of output. */
export interface Target {
  chunkStyle: ChunkStyle;
  assertWritable(path: string, options: WriteOptions): Promise<void>;
  write(
    path: string,
    outline: Outline,
    fill: (writer: DatasetWriter) => Promise<void>,
    options: WriteOptions & DeviceOptions,
  ): Promise<void>;
}

/** Deflate sees nothing of the map before, and a chunk should fit a reader's cache of 4 MB. */
const NETCDF: Target = {
  chunkStyle: { mostBytes: 2 ** 22, leastDepth: 1, mostDecodings: 1 },
  assertWritable,
  write: writeNetcdf,
};

/** The codec gains from depth, and dask from chunks that outweigh the cost of a task. */
const ZARR: Target = {
  chunkStyle: { mostBytes: 2 ** 23, leastDepth: 16, mostDecodings: 4 },
  assertWritable: assertStoreWritable,
  write: writeZarr,
};

const BY_EXTENSION = new Map([[".nc", NETCDF], [".nc4", NETCDF], [".zarr", ZARR]]);

/** Whether a name asks for a dataset. */
export function namesDataset(path: string): boolean {
  return BY_EXTENSION.has(extname(path).toLowerCase());
}

/** The kind of output that a name asks for. */
export function targetOf(path: string): Target {
  const target = BY_EXTENSION.get(extname(path).toLowerCase());
  if (target) return target;
  throw new TypeError(`Cannot write "${path}": a dataset's name must end in .nc or .zarr`);
}

/** Throws if writing `path` would replace one of the `sources`, or put a file inside one. */
export async function assertApart(path: string, sources: readonly string[]): Promise<void> {
  await assertNotInput(path, sources);
  const output = await Deno.realPath(path)
    .catch(async () => resolve(await Deno.realPath(resolve(path, "..")), basename(path)));
  const nested = sources.find((source) =>
    source.startsWith(output + sep) || output.startsWith(source + sep)
  );
  if (nested === undefined) return;
  throw new TypeError(
    `Cannot write "${path}": it and the input "${nested}" lie one inside the other. ` +
      "Choose another name",
  );
}
