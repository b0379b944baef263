/**
 * Whole datasets: compresses NetCDF, HDF5 and Zarr with a bound for each variable, into files that
 * xarray opens.
 *
 * @module
 */

export type { Attribute, Attributes } from "../io/cf/variable.ts";
export type { Dataset, Dimension, Group, Variable, VariableType } from "../io/dataset/types.ts";
export type { StoredValue } from "../io/elements.ts";
export type { DatasetBounds, VariableBound } from "./bounds.ts";
export { compareDatasets, type CompareDatasetsOptions } from "./compare.ts";
export { compressDataset, type CompressDatasetOptions } from "./compress.ts";
export type { CopyOptions, DatasetReport, VariableReport } from "./copy.ts";
export { decompressDataset } from "./decompress.ts";
export type { ExactKind } from "./exact.ts";
export { compressFolder, decompressFolder, type FileResult, type FolderOptions } from "./folder.ts";
export { type DatasetInfo, inspectDataset, readVariable, type VariableInfo } from "./inspect.ts";
export type { UsedBound } from "./loss.ts";
export type { Selection } from "./select.ts";
