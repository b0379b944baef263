// Checks the tensors that a call is given, and brings them all into one form.

import { type Layout, layoutOf } from "../formats/layout.ts";
import { type Stored, storedOf } from "../formats/stored.ts";
import { traitsOf } from "../formats/table.ts";
import { kindOf } from "../base/errors.ts";
import { bytesOf, lengthOf } from "../base/arrays.ts";
import type { Dense } from "./dense.ts";
import { typeOf } from "./float_types.ts";
import { type AnyTensor, GpuTensor, TensorOnGpu } from "./gpu_tensor.ts";
import { heldBy } from "./resident.ts";
import { checkedShape, countOf, matrixOf, show } from "./shape.ts";
import { borrow, type Source } from "./source.ts";
import type { Tiled } from "./tiled.ts";
import type { FloatArray, HostTensor, QuantizedTensor, Tensor } from "./types.ts";

/** A checked tensor. */
export interface Operand extends Source {
  readonly shape: readonly number[];
  /** Plain floats on either side, a quantized matrix on the host, or one on the GPU. */
  readonly body: Dense | Stored & { readonly kind: "stored" } | Tiled;
}

function denseOperand(action: string, { data, shape: given }: Tensor): Operand {
  const type = typeOf(data as unknown)?.name;
  if (!type) {
    throw new TypeError(
      `Cannot ${action}: a tensor's data is a Float16Array, Float32Array or Float64Array, not ` +
        `${kindOf(data)}. Convert it with Float32Array.from, or give quantized bytes a format`,
    );
  }
  const source = borrow(action, data);
  const shape = checkedShape(action, given);
  if (countOf(shape) !== lengthOf(data)) {
    throw new RangeError(
      `Cannot ${action}: shape ${show(shape)} holds ${countOf(shape)} values, ` +
        `but the data has ${data.length}`,
    );
  }
  return { ...source, shape, body: { kind: "dense", type, bytes: bytesOf(data) } };
}

function checkArrays(action: string, tensor: QuantizedTensor, layout: Layout): void {
  const { traits, dataBytes, blocks } = layout;
  const what = `${traits.format.name} of shape ${show(tensor.shape)}`;
  const planes = traits.kind === "planes" && blocks ? traits.planeShapes(blocks) : {};
  const expected = { data: [Uint8Array, dataBytes] as const, ...planes };
  for (const [name, [type, length]] of Object.entries(expected)) {
    const array = tensor[name as keyof typeof expected];
    if (!(array instanceof type)) {
      throw new TypeError(
        `Cannot ${action}: ${what} needs its ${name} as a ${type.name}, not ${kindOf(array)}`,
      );
    }
    if (lengthOf(array) !== length) {
      const unit = type === Uint8Array ? "bytes" : "values";
      throw new RangeError(
        `Cannot ${action}: ${what} needs ${length} ${unit} of ${name}, but has ${array.length}`,
      );
    }
  }
  const groups = blocks?.ofColumn;
  if (groups && (groups.length !== layout.cols || groups.some((at) => at >= blocks.perRow))) {
    throw new RangeError(
      `Cannot ${action}: ${what} needs groups of ${layout.cols} numbers below ${blocks.perRow}`,
    );
  }
  if (tensor.shifts && !planes.shifts) {
    throw new TypeError(`Cannot ${action}: ${what} has shifts, but its format has no shift`);
  }
  if (tensor.zeros && !planes.zeros) {
    throw new TypeError(`Cannot ${action}: ${what} has zeros, but its format is symmetric`);
  }
  if (planes.nestedScales && !Number.isFinite(tensor.nestedOffset)) {
    throw new TypeError(`Cannot ${action}: ${what} needs a nestedOffset beside its nestedScales`);
  }
}

function quantizedOperand(action: string, tensor: QuantizedTensor): Operand {
  const shape = checkedShape(action, tensor.shape);
  const layout = layoutOf(traitsOf(action, tensor.format), matrixOf(shape));
  const source = borrow(action, ...Object.values(tensor).filter(ArrayBuffer.isView));
  checkArrays(action, tensor, layout);
  return { ...source, shape, body: { kind: "stored", ...storedOf(layout, tensor) } };
}

/** Checks a tensor of any kind. */
export function operandOf(action: string, tensor: AnyTensor): Operand {
  if (tensor instanceof GpuTensor) {
    const { home, value, verdicts, trace } = heldBy(action, tensor);
    if (value instanceof TensorOnGpu) {
      return { home, verdicts, trace, shape: value.shape, body: value.body };
    }
    return { ...operandOf(action, value as HostTensor), home, trace };
  }
  if (ArrayBuffer.isView(tensor) || Array.isArray(tensor)) {
    const data = tensor as FloatArray;
    return denseOperand(action, { data, shape: [lengthOf(data)] });
  }
  if (typeof tensor !== "object" || tensor === null || !("data" in tensor)) {
    const remedy = tensor as unknown instanceof Promise ? ". Await it first" : "";
    throw new TypeError(`Cannot ${action}: expected a tensor, not ${kindOf(tensor)}${remedy}`);
  }
  return "format" in tensor ? quantizedOperand(action, tensor) : denseOperand(action, tensor);
}
