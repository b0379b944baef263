// What an opened file looks like, to users and to the readers that produce one.

import type { Operand } from "../tensors/operand.ts";
import type { QuantizedTensor, Tensor } from "../tensors/types.ts";

/** Values read from a file, with the marker of missing ones if the file declares it. */
export interface Field extends Tensor {
  /** The value that stands for "missing". `compress` picks it up. */
  fillValue?: number;
}

/** What a file's header says about one tensor. */
export interface TensorInfo {
  /** The tensor's name. In HDF5 it is the path, without the leading slash. */
  name: string;
  /** The length of each axis, last axis fastest. */
  shape: readonly number[];
  /** How the file stores it, in lower case: `"f32"`, `"i16"`, `"q4_k"`, `"gptq:int4"` and so on. */
  type: string;
}

/** The kinds of file that can be opened. */
export type FileKind = "safetensors" | "gguf" | "npy" | "npz" | "netcdf" | "hdf5" | "raw";

/** An opened file. It holds no handle and no values, so there is nothing to close. */
export interface TensorFile {
  /** The kind of file, told from its content. */
  kind: FileKind;
  /** Every tensor in it, including those of a type that cannot be read. */
  tensors: readonly TensorInfo[];
  /** GGUF's keys, safetensors' `__metadata__`, or the global attributes of NetCDF and HDF5. */
  metadata: Readonly<Record<string, unknown>>;
  /** Reads one tensor. The name may be left out if the file has only one, coordinates aside. */
  read(name?: string): Promise<Field | QuantizedTensor>;
}

/** A tensor that a reader has found and not yet read. */
export interface Entry extends TensorInfo {
  /** Reads it, in the form in which it is stored. */
  read(): Promise<Field | QuantizedTensor>;
  /** The values as stored, little-endian, where a copy can skip the conversion to floats. */
  readBytes?(): Promise<Uint8Array>;
  /** Whether it stands for the arrays of a layer that another library quantized. */
  isGathered?: boolean;
  /** For such a layer in NVFP4, the one factor that all its scales have had applied. */
  readGlobalScale?(): Promise<Float32Array>;
  /** Whether it reads as the transpose of what is stored. */
  isTransposed?: boolean;
  /** Whether it only locates other variables, as a latitude does. */
  isCoordinate?: boolean;
}

/** What a reader makes of a file. */
export interface Contents {
  kind: FileKind;
  entries: Entry[];
  metadata: Record<string, unknown>;
  /** In a quantized checkpoint, the arrays as they are stored. */
  rawArrays?: Entry[];
  /** Why the layers of a quantized checkpoint are not gathered, so that its entries are raw. */
  obstacle?: Error;
  /** Whether the obstacle lies within a scheme that fewbits knows, where a `.weight` is a layer. */
  hasKnownScheme?: boolean;
  /** GGUF's metadata as the file has it, for a lossless copy. */
  ggufPairs?: GgufPairs;
}

/** GGUF's metadata: by key, the bytes that encode that key and its value. */
export type GgufPairs = ReadonlyMap<string, Uint8Array>;

/** A tensor that a writer asks for when its turn comes, so that only one is in memory. */
export interface PendingTensor extends TensorInfo {
  /** For a caller's own tensor, whose arrays must stay whole until they are written. */
  operand?: Operand;
  /** The tensor, or else its little-endian bytes if `type` is a plain number type. */
  load(): Promise<QuantizedTensor | { data: ArrayBufferView }>;
}
