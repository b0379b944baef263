// How callers name a format, and how results record one.

/** The names of the built-in formats. */
export type FormatName =
  | "f32"
  | "f16"
  | "bf16"
  | `q${4 | 5}_${0 | 1}`
  | "q8_0"
  | `q${2 | 3 | 4 | 5 | 6}_k`
  | "iq4_nl"
  | "iq4_xs"
  | "mxfp4"
  | "nf4"
  | "fp4"
  | "dynamic8"
  | "codebook"
  | `int${2 | 3 | 4 | 5 | 6 | 7 | 8}`
  | "q8_split";

/** A format's name with any of its parameters. */
export interface FormatSpec {
  /** The name, in any case. */
  readonly name: FormatName | (string & Record<never, never>);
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
export type Format = FormatSpec["name"] | FormatSpec;

/** A group of formats that work alike. */
export type FormatFamily = "float" | "ggml" | "k-quant" | "ggml-table" | "codebook" | "integer";
