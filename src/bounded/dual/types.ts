// The result of dual quantization, as plain data.

import type { FloatArray } from "../../tensors/types.ts";

/** All that a dual-quantized field has besides its arrays. */
export interface DualParameters {
  /** The length of each axis. */
  shape: readonly number[];
  /** The code of a residual of zero. */
  radius: number;
  /** The side of a block. */
  blockSize: number;
  /** The bound in force: absolute, or a fraction of each value if there is a `floor`. */
  bound: number;
  /**
   * The width of the grid's cells, about twice the bound. It is 0 if the grid has no even cells.
   */
  step: number;
  /** Under a pointwise bound, where the cells start. No value but zero has a smaller magnitude. */
  floor?: number;
  /** The value that marks missing data, rounded to the field's type. */
  fillValue?: number;
}

/** A field as codes and outliers. It is plain data. */
export interface DualQuantized extends DualParameters {
  /** For each value in row-major order, `residual + radius`, or 0 for an outlier. */
  codes: Uint16Array;
  /**
   * The values with code 0: their positions, rising, and what comes back there, in the field's
   * type.
   */
  outliers: { indices: Uint32Array; values: FloatArray };
}

/** The arrays of a dual-quantized field. */
export type Coded = Pick<DualQuantized, "codes" | "outliers">;
