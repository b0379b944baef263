// ggml's own quantizers and dequantizers, called through FFI: the oracle for its formats.
// ggml aborts the process on a bad argument, so every size is checked here first.

import { ggmlLibrary, ggmlType } from "./ggml_library.ts";

const path = ggmlLibrary("base");
const ggml = Deno.dlopen(path, {
  ggml_blck_size: { parameters: ["i32"], result: "i64" },
  ggml_row_size: { parameters: ["i32", "i64"], result: "usize" },
  ggml_quantize_chunk: {
    parameters: ["i32", "buffer", "buffer", "i64", "i64", "i64", "buffer"],
    result: "usize",
  },
}).symbols;

/** How many values share a block in this format. */
export function blockSize(formatName: string): number {
  return Number(ggml.ggml_blck_size(ggmlType(formatName)));
}

/** The bytes that a row of `count` values takes. The row must be whole blocks. */
export function byteLength(formatName: string, count: number): number {
  const size = blockSize(formatName);
  if (count % size !== 0) {
    throw new RangeError(
      `Cannot call ggml: ${count} values are not whole ${formatName} blocks of ${size}`,
    );
  }
  return Number(ggml.ggml_row_size(ggmlType(formatName), BigInt(count)));
}

/** ggml's bytes for rows of `cols` values, optionally given one importance weight per column. */
export function quantize(
  formatName: string,
  values: Float32Array,
  cols: number,
  importance?: Float32Array,
): Uint8Array<ArrayBuffer> {
  const rows = values.length / cols;
  if (!Number.isInteger(rows)) {
    throw new RangeError(`Cannot call ggml: ${values.length} values are not rows of ${cols}`);
  }
  if (importance && importance.length !== cols) {
    throw new RangeError(`Cannot call ggml: ${importance.length} weights for ${cols} columns`);
  }
  const bytes = new Uint8Array(rows * byteLength(formatName, cols));
  ggml.ggml_quantize_chunk(
    ggmlType(formatName),
    values as Float32Array<ArrayBuffer>,
    bytes,
    0n,
    BigInt(rows),
    BigInt(cols),
    (importance as Float32Array<ArrayBuffer>) ?? null,
  );
  return bytes;
}

/** The `count` values that ggml reads from these bytes. */
export function dequantize(
  formatName: string,
  bytes: Uint8Array,
  count: number,
): Float32Array<ArrayBuffer> {
  const expected = byteLength(formatName, count);
  if (bytes.length !== expected) {
    throw new RangeError(
      `Cannot call ggml: ${count} ${formatName} values take ${expected} bytes, not ${bytes.length}`,
    );
  }
  const aligned = new Uint8Array(bytes);
  if (formatName === "f32") return new Float32Array(aligned.buffer);

  const values = new Float32Array(count);
  const library = Deno.dlopen(path, {
    decode: {
      name: decoderSymbol(formatName),
      parameters: ["buffer", "buffer", "i64"],
      result: "void",
    },
  });
  library.symbols.decode(aligned, values, BigInt(count));
  library.close();
  return values;
}

function decoderSymbol(formatName: string): string {
  if (formatName === "f16") return "ggml_fp16_to_fp32_row";
  if (formatName === "bf16") return "ggml_bf16_to_fp32_row";
  return `dequantize_row_${formatName.replace(/_k$/, "_K")}`;
}
