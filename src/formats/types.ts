// How callers name a format, and the tensors that are stored in one.

/** A format's name with any of its parameters. */
export interface FormatSpec {
  /** One of `formatNames`, `codebook` or `scaled`, in any case. */
  readonly name: string;
  /** How many values share a scale. The integer formats also take `"row"`. */
  readonly blockSize?: number | "row";
  /** For `nf4` and `fp4`: store the scales in 8 bits. Default false. */
  readonly doubleQuant?: boolean;
  /** For `int2` to `int8`: false adds a zero point to each block. Default true. */
  readonly symmetric?: boolean;
  /** For `codebook`: 2 to 256 levels in ascending order. */
  readonly values?: ArrayLike<number>;
  /** For `scaled`: `int1` to `int8`, or the floats `e2m1`, `e4m3` and `e5m2`. */
  readonly codes?: string;
  /** For `scaled`: whether each block has a zero point, or an offset that is added. Default: neither. */
  readonly shift?: "zero" | "offset";
  /** For `scaled`: the block of each column. Default: the columns in order. */
  readonly groups?: readonly number[];
}

/** A format as results carry it: the name in lower case, and every parameter filled in. */
export interface ResolvedFormat extends FormatSpec {
  /** For `codebook`: the levels, each rounded to f32. */
  readonly values?: readonly number[];
}

/**
 * A name in any case, or a name with parameters: `{ name: "int4", blockSize: 64 }`, or as text,
 * `"int4:blockSize=64"`. In text, a parameter without a value is true: `"nf4:doubleQuant"`.
 */
export type Format = string | FormatSpec;

/** A group of formats that work alike. */
export type FormatFamily =
  | "float"
  | "ggml"
  | "k-quant"
  | "ggml-table"
  | "lattice"
  | "codebook"
  | "integer";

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
  /** The zero point or the offset of each block, in `scaled` with a `shift`. */
  shifts?: Float32Array;
  /** Under `doubleQuant`, the scale of each run of 256 `scales`. */
  nestedScales?: Float32Array;
  /** Under `doubleQuant`, the mean that was taken off the scales before they were quantized. */
  nestedOffset?: number;
}
