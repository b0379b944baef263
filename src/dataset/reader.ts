// Opens a dataset with the reader for its kind.

import type { DatasetReader } from "../io/dataset/types.ts";
import { unsupported } from "../io/errors.ts";
import { openInput } from "../io/input.ts";
import { identify } from "../io/signature.ts";
import { openZarr } from "../io/zarr/read.ts";
import { isZarrStore } from "../io/zarr/store.ts";

/** Whether `path` is a Zarr store, or starts like a NetCDF or HDF5 file. */
export async function isDataset(path: string): Promise<boolean> {
  const kind = await openInput(path).then(identify).catch(() => undefined);
  return kind === "netcdf" || kind === "hdf5" || await isZarrStore(path);
}

/** Whether `path` is a folder, and no Zarr store. */
export async function isPlainFolder(path: string): Promise<boolean> {
  const info = await Deno.stat(path).catch(() => undefined);
  return info?.isDirectory === true && !await isZarrStore(path);
}

/** Reads what a NetCDF or HDF5 file or a Zarr store says about itself. */
export async function openReader(path: string): Promise<DatasetReader> {
  if (await isZarrStore(path)) return await openZarr(path);
  if (await isPlainFolder(path)) throw unsupported(path, "it is a folder, and no Zarr store");
  const input = await openInput(path);
  const kind = await identify(input);
  if (kind === "netcdf") return await (await import("../io/netcdf/read.ts")).openNetcdf(input);
  if (kind === "hdf5") return await (await import("../io/hdf5/read.ts")).openHdf5(input);
  throw unsupported(path, "it is no NetCDF or HDF5 file, and no Zarr store");
}
