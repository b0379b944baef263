// How callers name a format, and how results record one.

/** A format's name with any of its parameters. */
export interface FormatSpec {
  /** One of `formatNames`, or `codebook`, in any case. */
  readonly name: string;
  /** How many values share a scale. The integer formats also take `"row"`. */
  readonly blockSize?: number | "row";
  /** For `nf4` and `fp4`: store the scales in 8 bits. Default false. */
  readonly doubleQuant?: boolean;
  /** For `int2` to `int8`: false adds a zero point to each block. Default true. */
  readonly symmetric?: boolean;
  /** For `codebook`: 2 to 256 levels in ascending order. */
  readonly values?: ArrayLike<number>;
}

/** A format as results carry it: the name in lower case, and every parameter filled in. */
export interface ResolvedFormat extends FormatSpec {
  /** For `codebook`: the levels, each rounded to f32. */
  readonly values?: readonly number[];
}

/** A name in any case, or a name with parameters. */
export type Format = string | FormatSpec;

/** A group of formats that work alike. */
export type FormatFamily = "float" | "ggml" | "k-quant" | "ggml-table" | "codebook" | "integer";
