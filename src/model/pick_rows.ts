// Copies some rows of a tensor, as it is stored.

import { bytesOf } from "../base/arrays.ts";
import { tensorOf } from "../formats/stored.ts";
import { layoutOf } from "../formats/layout.ts";
import { type Dense, denseTensor } from "../tensors/dense.ts";
import { operandOf } from "../tensors/operand.ts";
import { matrixOf } from "../tensors/shape.ts";
import type { QuantizedTensor, Tensor } from "../tensors/types.ts";

/** A matrix of the given rows, in that order. No block of the tensor may cross rows. */
export function pickRows(
  tensor: Tensor | QuantizedTensor,
  rows: readonly number[],
): Tensor | QuantizedTensor {
  const { rows: total, cols } = matrixOf(tensor.shape);
  const pick = (array: ArrayBufferView): Uint8Array<ArrayBuffer> => {
    const bytes = bytesOf(array), rowBytes = bytes.byteLength / total;
    const picked = new Uint8Array(rows.length * rowBytes);
    rows.forEach((row, at) => {
      picked.set(bytes.subarray(row * rowBytes, (row + 1) * rowBytes), at * rowBytes);
    });
    return picked;
  };
  const { body } = operandOf("pick rows", tensor);
  const shape = [rows.length, cols];
  if (body.kind !== "stored") return denseTensor((body as Dense).type, shape, pick(tensor.data));
  return tensorOf({
    layout: layoutOf(body.layout.traits, { rows: rows.length, cols }),
    bytes: pick(body.bytes),
    scales: body.scales && new Uint32Array(pick(body.scales).buffer),
  }, shape);
}
