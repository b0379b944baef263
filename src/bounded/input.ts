// The checks of every operation that takes a field and a bound.

import { checkOptions, type OptionNames } from "../base/options.ts";
import { fillOf } from "../tensors/fill.ts";
import { F32, FLOAT_TYPES, type FloatType } from "../tensors/float_types.ts";
import type { AnyTensor } from "../tensors/gpu_tensor.ts";
import { type Operand, operandOf } from "../tensors/operand.ts";
import { countOf } from "../tensors/shape.ts";
import { askedBound, type BoundOptions, type Tolerance } from "./bound.ts";

/** A checked field, and the error that it may have. */
export interface BoundedInput extends Tolerance {
  readonly operand: Operand;
  readonly shape: readonly number[];
  readonly count: number;
}

/** Checks the arguments of a call whose options are `known`. */
export function checkedInput<Options extends BoundOptions>(
  action: string,
  tensor: AnyTensor,
  options: Options | undefined,
  known: OptionNames<Options>,
): BoundedInput {
  const operand = operandOf(action, tensor);
  checkOptions(action, options ?? {}, known);
  return {
    operand,
    shape: operand.shape,
    count: countOf(operand.shape),
    type: valueTypeOf(operand),
    asked: askedBound(action, options),
    fillValue: fillOf(action, tensor, operand, options?.fillValue),
  };
}

/** A float array keeps its type. Any other tensor is read as f32. */
function valueTypeOf({ body }: Operand): FloatType {
  return body.kind === "dense" && body.type !== "bf16" ? FLOAT_TYPES[body.type] : F32;
}
