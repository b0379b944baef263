// The checks of what `dualDequantize` is given.

import { lengthOf } from "../../base/arrays.ts";
import { checkedFill } from "../../tensors/fill.ts";
import { type FloatType, typeOf } from "../../tensors/float_types.ts";
import { GpuTensor } from "../../tensors/gpu_tensor.ts";
import { heldBy, Resident } from "../../tensors/resident.ts";
import { checkedShape, countOf, show } from "../../tensors/shape.ts";
import { borrow, type Source } from "../../tensors/source.ts";
import { checkedSizes } from "./blocks.ts";
import { DualOnGpu } from "./resident.ts";
import type { Coded, DualParameters, DualQuantized } from "./types.ts";

/** A checked dual-quantized field. */
export interface DualOperand extends Source {
  readonly type: FloatType;
  readonly parameters: DualParameters;
  /** The codes and outliers, on either side of the bus. */
  readonly body: Coded | DualOnGpu;
}

/** Checks a dual-quantized field, resident or not. */
export function dualOperandOf(
  action: string,
  input: DualQuantized | Resident<DualQuantized>,
): DualOperand {
  if (!(input instanceof Resident) || input instanceof GpuTensor) {
    return hostOperand(action, input as DualQuantized);
  }
  const { home, value, verdicts, trace } = heldBy(action, input);
  if (!(value instanceof DualOnGpu)) {
    return { ...hostOperand(action, value as DualQuantized), home, trace };
  }
  return { home, verdicts, trace, type: value.type, parameters: value.parameters, body: value };
}

/** Host codes may have been edited or stored, so they are checked in full. */
function hostOperand(action: string, input: DualQuantized): DualOperand {
  const { codes, outliers, radius, blockSize, bound, step, floor } = input ?? {};
  const type = typeOf(outliers?.values);
  const complete = codes instanceof Uint16Array && outliers?.indices instanceof Uint32Array &&
    type && bound >= 0 && (floor === undefined || floor > 0) && radius !== undefined &&
    blockSize !== undefined;
  if (!complete) {
    throw new TypeError(
      `Cannot ${action}: expected all that dualQuantize returns, with its codes and outliers`,
    );
  }
  const source = borrow(action, codes, outliers.indices, outliers.values);
  const shape = checkedShape(action, input.shape);
  const sizes = checkedSizes(action, shape, { radius, blockSize });
  const body = { codes, outliers: { ...outliers } };
  checkCodes(action, body, shape, radius);
  const fillValue = checkedFill(action, type.name, input.fillValue);
  return { ...source, type, parameters: { shape, ...sizes, bound, step, floor, fillValue }, body };
}

function checkCodes(
  action: string,
  { codes, outliers: { indices, values } }: Coded,
  shape: readonly number[],
  radius: number,
): void {
  const refuse = (cause: string): never => {
    throw new RangeError(`Cannot ${action}: ${cause}`);
  };
  if (lengthOf(codes) !== countOf(shape)) {
    refuse(`shape ${show(shape)} does not hold ${codes.length} codes`);
  }
  if (lengthOf(indices) !== lengthOf(values)) {
    refuse(`the outliers have ${indices.length} indices but ${values.length} values`);
  }
  let listed = 0;
  for (let at = 0, end = lengthOf(codes); at < end; at++) {
    if (codes[at] >= 2 * radius) {
      refuse(`code ${codes[at]} at ${at} is too large for radius ${radius}`);
    }
    if (codes[at] === 0 && indices[listed++] !== at) {
      refuse(`the code at ${at} is 0, but no outlier is listed there`);
    }
  }
  if (listed < lengthOf(indices)) {
    refuse(`an outlier is listed at ${indices[listed]}, where the code is not 0`);
  }
}
