// The plain-data tensors that every function takes and returns.

import type { Format } from "../formats/types.ts";

/** The typed arrays that hold unquantized values. */
export type FloatArray = Float16Array | Float32Array | Float64Array;

/** Unquantized values in row-major order. */
export interface Tensor<Data extends FloatArray = FloatArray> {
  /** The values, last axis fastest. */
  data: Data;
  /** The length of each axis. */
  shape: readonly number[];
  /** The value that marks missing data, if any does. `compress` and `compare` honour it. */
  fillValue?: number;
}

/** Values stored in a {@link Format}. Its rows run along the last axis. */
export interface QuantizedTensor<F extends Format = Format> {
  /** How to read the bytes. A result has every parameter filled in. */
  format: F;
  /** The shape of the values that the bytes stand for, without padding. */
  shape: readonly number[];
  /** ggml's blocks, or the packed codes of a format that keeps its scales apart. */
  data: Uint8Array;
  /** One scale per block: f32, f16 for `int2` to `int8`, 8-bit codes under `doubleQuant`. */
  scales?: Float32Array | Float16Array | Uint8Array;
  /** The packed zero points of an asymmetric integer format. */
  zeros?: Uint8Array;
  /** Under `doubleQuant`, the scale of each run of 256 `scales`. */
  nestedScales?: Float32Array;
  /** Under `doubleQuant`, the mean that was taken off the scales before they were quantized. */
  nestedOffset?: number;
}

/** Any tensor in host memory. A bare typed array counts as one axis. */
export type HostTensor = FloatArray | Tensor | QuantizedTensor;
