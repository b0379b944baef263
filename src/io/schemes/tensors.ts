// Makes a tensor of a layer's codes and scales, in a format that holds exactly the same values.

import { layoutOf } from "../../formats/layout.ts";
import { wordOf } from "../../formats/planar/scale_words.ts";
import { tensorOf } from "../../formats/stored.ts";
import { traitsOf } from "../../formats/table.ts";
import type { ResolvedFormat } from "../../formats/types.ts";
import { matrixOf } from "../../tensors/shape.ts";
import type { QuantizedTensor } from "../../tensors/types.ts";

const ACTION = "read a quantized layer";

/** A layer with its rows along the inputs. The floats are `[rows, blocks]`. */
export interface Planes {
  /** As the format `scaled` names them. */
  codes: string;
  shape: readonly number[];
  /** Infinite if a row is one block. */
  blockSize: number;
  /** Each row's codes, from a byte of their own. */
  data: Uint8Array;
  scales: Float32Array;
  /** Without these or `offsets`, the zero point of integers is the middle code. */
  zeros?: Float32Array;
  offsets?: Float32Array;
  groups?: number[];
}

/** The layer as `int2` to `int8` if one of those holds it, and otherwise as `scaled`. */
export function planarTensor(planes: Planes): QuantizedTensor<ResolvedFormat> {
  const { codes, shape, scales, offsets, groups } = planes;
  const matrix = matrixOf(shape);
  const blockSize = planes.blockSize === Infinity ? "row" : planes.blockSize;
  const middle = 2 ** (Number(codes.replace("int", "")) - 1);
  const zeros = planes.zeros?.some((zero) => zero !== middle) ? planes.zeros : undefined;

  const fitsInteger = middle > 1 && !offsets && !groups &&
    scales.every((scale) => Math.f16round(scale) === scale);
  const shift = zeros ? "zero" : offsets && "offset";
  const traits = traitsOf(
    ACTION,
    fitsInteger
      ? { name: codes, blockSize, symmetric: !zeros }
      : { name: "scaled", codes, blockSize, shift, groups },
  );
  const layout = layoutOf(traits, matrix);
  const data = padded(planes.data, matrix.rows, layout.rowBytes);
  if (!fitsInteger) {
    const shifts = zeros ?? offsets;
    return { format: traits.format, shape: [...shape], data, scales, ...shifts && { shifts } };
  }
  const words = new Uint32Array(scales.length)
    .map((_, block) => wordOf({ scale: scales[block], zero: zeros?.[block] ?? 0 }));
  return tensorOf({ layout, bytes: data, scales: words }, shape);
}

function padded(data: Uint8Array, rows: number, rowBytes: number): Uint8Array {
  if (data.byteLength === rows * rowBytes) return data;
  const length = data.byteLength / rows, result = new Uint8Array(rows * rowBytes);
  for (let row = 0; row < rows; row++) {
    result.set(data.subarray(row * length, (row + 1) * length), row * rowBytes);
  }
  return result;
}
