// Quantizes a large matrix a slab of rows at a time, so that only one slab is ever held as f32 or
// on the device.

import type { Format } from "../formats/types.ts";
import { quantize } from "../quantize/quantize.ts";
import type { QuantizeOptions } from "../quantize/recipe.ts";
import { byteLength, describeFormat } from "../tensors/describe.ts";
import { runs } from "../base/integers.ts";
import { lengthOf } from "../base/arrays.ts";
import { matrixOf } from "../tensors/shape.ts";
import type { QuantizedTensor, Tensor } from "../tensors/types.ts";
import { pickRows } from "./pick_rows.ts";

const SLAB_VALUES = 2 ** 24;

/** Gives what `quantize` gives. Only ggml's formats, whose rows stand alone, are cut into slabs. */
export async function quantizeInSlabs(
  tensor: Tensor | QuantizedTensor,
  requested: Format,
  options: Omit<QuantizeOptions, "resident">,
  slabValues = SLAB_VALUES,
): Promise<QuantizedTensor> {
  const { format, ggml } = describeFormat(requested);
  const { shape } = tensor;
  const { rows, cols } = matrixOf(shape);
  if (!ggml || rows * cols <= slabValues) return await quantize(tensor, format, options);

  const data = new Uint8Array(byteLength({ format, shape }));
  for (const [first, count] of runs(rows, Math.ceil(slabValues / cols))) {
    const slab = slabOf(tensor, first, count);
    const quantized = await quantize(slab, format, { ...options, onProgress: undefined })
      .catch((error) => {
        if (error instanceof RangeError && first > 0) {
          error.message += `, counting from row ${first}`;
        }
        throw error;
      });
    data.set(quantized.data, first * (data.byteLength / rows));
    options.onProgress?.({ done: first + count, total: rows });
  }
  return { format, shape, data };
}

/** A run of rows. Where they hold their own scales, it shares the tensor's memory. */
function slabOf(
  tensor: Tensor | QuantizedTensor,
  first: number,
  count: number,
): Tensor | QuantizedTensor {
  if ("scales" in tensor) {
    return pickRows(
      tensor,
      Array.from({ length: count }, (_, i) => first + i),
    );
  }
  const { rows, cols } = matrixOf(tensor.shape);
  const rowLength = lengthOf(tensor.data) / rows;
  const data = tensor.data.subarray(first * rowLength, (first + count) * rowLength);
  return { ...tensor, data, shape: [count, cols] } as typeof tensor;
}
