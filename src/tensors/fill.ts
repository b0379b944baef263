// The value that marks a tensor's missing data.

import { bf16 } from "../formats/floats.ts";
import { narrowOnCpu } from "./dense.ts";
import { F32, FLOAT_TYPES, type FloatName } from "./float_types.ts";
import type { AnyTensor } from "./gpu_tensor.ts";
import type { Operand } from "./operand.ts";
import type { Tensor } from "./types.ts";

/** The name of an operand's float type or format. */
export function typeNameOf({ body }: Operand): string {
  if (body.kind === "dense") return body.type;
  return (body.kind === "stored" ? body.layout : body.tiling).traits.format.name;
}

/** The fill value of a call: its `option`, or else that of the `tensor` behind `operand`. */
export function fillOf(
  action: string,
  tensor: AnyTensor,
  operand: Operand,
  option: number | undefined,
): number | undefined {
  return checkedFill(action, typeNameOf(operand), option ?? (tensor as Tensor).fillValue);
}

/**
 * `given` as a tensor of this type or format holds it. There is none for NaN and the infinities,
 * which mark missing data without being declared.
 */
export function checkedFill(action: string, type: string, given: unknown): number | undefined {
  if (given === undefined || given === null) return undefined;
  if (typeof given !== "number") {
    throw new TypeError(`Cannot ${action}: fillValue must be a number, not a ${typeof given}`);
  }
  const stored = roundedTo(type, given);
  return Number.isFinite(stored) ? stored : undefined;
}

/** Quantized values are read as f32. */
function roundedTo(type: string, value: number): number {
  if (type !== "bf16") return (FLOAT_TYPES[type as FloatName] ?? F32).round(value);
  const rounded = Float32Array.of(value);
  bf16.decode(narrowOnCpu(rounded, type), rounded);
  return rounded[0];
}

/** Marks a result with a fill value, so that `compress` and `compare` need no option for it. */
export function withFill<T>(result: T, fillValue: number | undefined): T {
  return fillValue === undefined ? result : Object.assign(result as T & object, { fillValue });
}
