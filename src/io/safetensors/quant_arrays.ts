// Splits a quantized tensor into the safetensors arrays that quant_state.ts puts together again.

import { dequantize } from "../../quantize/dequantize.ts";
import { describeFormat } from "../../tensors/describe.ts";
import { bytesOf, lengthOf } from "../../base/arrays.ts";
import type { FloatArray, QuantizedTensor } from "../../tensors/types.ts";
import { elementTypeOf } from "../elements.ts";
import { NESTED_BLOCK_SIZE, PLANE_SUFFIXES, STATE_VERSION } from "./quant_state.ts";
import type { TensorInfo } from "../types.ts";

/** One array of a safetensors file. */
export interface NamedArray extends TensorInfo {
  bytes: Uint8Array;
}

/** Whether bitsandbytes loads this format from a checkpoint. */
export function isBitsandbytesFormat(name: string): boolean {
  return name === "nf4" || name === "fp4";
}

/** The arrays that stand for `tensor`. */
export async function scatterQuantized(
  name: string,
  tensor: QuantizedTensor,
): Promise<NamedArray[]> {
  const { format } = describeFormat(tensor.format);
  const { shape, nestedOffset } = tensor;
  const owner = isBitsandbytesFormat(format.name) ? "bitsandbytes" : "fewbits";
  const planes = Object.entries(PLANE_SUFFIXES[owner]).flatMap(([plane, suffix]) => {
    const values = tensor[plane as keyof typeof PLANE_SUFFIXES.fewbits];
    return values ? [{ plane, array: vector(`${name}.${suffix}`, values) }] : [];
  });
  const codes = { ...vector(name, tensor.data), shape: [tensor.data.byteLength, 1] };
  const arrays = [codes, ...planes.map(({ array }) => array)];
  if (owner === "fewbits") {
    const state = {
      version: STATE_VERSION,
      format,
      shape,
      planes: planes.map(({ plane }) => plane),
    };
    return [...arrays, json(`${name}.quant_state.fewbits`, { ...state, nestedOffset })];
  }

  const state = { quant_type: format.name, blocksize: format.blockSize, dtype: "float32", shape };
  const nesting = tensor.nestedScales &&
    { nested_blocksize: NESTED_BLOCK_SIZE, nested_dtype: "float32", nested_offset: nestedOffset };
  return [
    ...arrays,
    vector(`${name}.quant_map`, await levelsOf(format.name as "nf4" | "fp4")),
    ...nesting ? [vector(`${name}.nested_quant_map`, await levelsOf("dynamic8"))] : [],
    json(`${name}.quant_state.bitsandbytes__${format.name}`, { ...state, ...nesting }),
  ];
}

function vector(name: string, values: FloatArray | Uint8Array): NamedArray {
  return { name, type: elementTypeOf(values), shape: [lengthOf(values)], bytes: bytesOf(values) };
}

function json(name: string, value: object): NamedArray {
  return vector(name, new TextEncoder().encode(JSON.stringify(value)));
}

/** A format's table, found by decoding every code at a scale of one. */
async function levelsOf(name: "nf4" | "fp4" | "dynamic8"): Promise<FloatArray> {
  const [count, data] = name === "dynamic8"
    ? [256, Uint8Array.from({ length: 256 }, (_, code) => code)]
    : [16, Uint8Array.fromHex("0123456789abcdef")];
  const tensor = { format: name, shape: [count], data, scales: Float32Array.of(1) };
  return (await dequantize(tensor, { device: "cpu" })).data;
}
