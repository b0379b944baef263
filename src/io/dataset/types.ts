// A dataset as plain data, and what every kind of file offers to read or write one.

import type { CompressMode } from "../../bounded/header.ts";
import type { Attributes } from "../cf/variable.ts";
import type { ElementType, StoredValue } from "../elements.ts";

/** How a variable is stored: as numbers, as NetCDF's one-byte characters, or as strings. */
export type VariableType = ElementType | "char" | "string";

/** A folder of variables. */
export interface Group {
  /** Its path, such as `"ocean/surface"`. The root's is `""`. */
  name: string;
  /** Its attributes. The root's are the global ones. */
  attributes: Attributes;
}

/** An axis that variables share. */
export interface Dimension {
  /** Its path: the group that defines it, then its own name. */
  name: string;
  /** The number of positions along it. */
  length: number;
  /** Whether records can be appended along it. */
  unlimited: boolean;
}

/** What a dataset says about one of its arrays. */
export interface Variable {
  /** Its path, such as `"ocean/sst"`. */
  name: string;
  /** The type of its values as stored, before any unpacking. */
  type: VariableType;
  /** The path of each axis's {@link Dimension}. */
  dimensions: readonly string[];
  /** The length of each axis, last axis fastest. */
  shape: readonly number[];
  /** Its attributes, with `_FillValue` but without those that only serve the kind of file. */
  attributes: Attributes;
  /** The shape of the pieces that the file stores it in, if it does. */
  chunkShape?: readonly number[];
  /** Set if the file has no fill for values that were never written, as under NetCDF's no-fill. */
  isUnfilled?: boolean;
  /** The fill that plain HDF5 or Zarr gives a variable with no `_FillValue`, unless it is 0 or NaN. */
  fileFill?: number;
}

/** All of a dataset but its values. It survives `structuredClone`. */
export interface Dataset {
  /** The root, then the others, each after its parent. */
  groups: readonly Group[];
  /** The dimensions of every group. */
  dimensions: readonly Dimension[];
  /** The variables of every group. */
  variables: readonly Variable[];
}

/** A rectangular part of a variable. A scalar's has no axes. */
export interface Box {
  start: readonly number[];
  shape: readonly number[];
}

/** Stored values, last axis fastest: strings, or else the little-endian bytes of the values. */
export type Values = Uint8Array<ArrayBuffer> | string[];

/** An opened dataset. It holds no handle, so there is nothing to close. */
export interface DatasetReader {
  kind: "netcdf" | "hdf5" | "zarr";
  dataset: Dataset;
  /** The files or folders that it is read from. */
  sources: readonly string[];
  /** Whether NetCDF's default fill marks missing values in variables that declare none. */
  isNetcdf: boolean;
  /** What the file holds that a {@link Dataset} cannot, such as `variable "x" of type compound`. */
  unreadable: readonly string[];
  /** Reads a box, touching only the chunks that it needs. */
  read(variable: Variable, box: Box): Promise<Values>;
  /** The bytes that a variable's values take in the file, if it tells. */
  storedBytes(variable: Variable): Promise<number | undefined>;
}

/** How far the values of a variable may move. All of it speaks of stored values, not unpacked ones. */
export interface Loss {
  /** The type to view the bytes as, which is unsigned if the attribute `_Unsigned` says so. */
  type: ElementType;
  /** More than zero. For integers it is `abs`, and whole. */
  bound: { abs: number } | { pointwiseRel: number };
  /** Values that stay exact, and that no other may become. NaN and the infinities always do. */
  fills: readonly StoredValue[];
  /** Values outside it stay exact, and those inside stay inside. */
  validRange?: readonly [least: StoredValue, greatest: StoredValue];
}

/** How to store one variable. */
export interface Storage {
  /** At least 1 along each axis. */
  chunkShape: readonly number[];
  /** Undefined if every value stays exact. */
  loss?: Loss;
  /** For files that use the fewbits codec. Undefined asks for standard codecs, and has no `loss`. */
  mode?: CompressMode;
}

/** What became of a box. */
export interface Written {
  /** The bytes that it takes in the file. */
  storedBytes: number;
  /** Its values as they will be read. */
  values: Values;
}

/** A dataset being written. */
export interface DatasetWriter {
  /**
   * Writes one chunk, cut short where the variable ends. Each chunk comes once, and each call is
   * awaited before the next. A variable with no values has no chunks.
   */
  write(variable: Variable, chunk: Box, values: Values): Promise<Written>;
}

/** A dataset to write, and how to store each of its variables, by name. */
export interface Outline {
  dataset: Dataset;
  storage: ReadonlyMap<string, Storage>;
}
