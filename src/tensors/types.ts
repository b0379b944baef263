// The plain-data tensors that every function takes and returns.

import type { QuantizedTensor } from "../formats/types.ts";

export type { QuantizedTensor };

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

/** Any tensor in host memory. A bare typed array counts as one axis. */
export type HostTensor = FloatArray | Tensor | QuantizedTensor;
