// The value that marks a tensor's missing data.

import { bf16 } from "../formats/floats.ts";
import { narrowOnCpu } from "./dense.ts";
import type { Operand } from "./operand.ts";

/** The name of an operand's float type or format. */
export function typeNameOf({ body }: Operand): string {
  if (body.kind === "dense") return body.type;
  return (body.kind === "stored" ? body.layout : body.tiling).traits.format.name;
}

/** A fill value as `operand` holds it. Quantized values are read as f32. */
export function fillAsStored(operand: Operand, fillValue: number): number {
  const type = typeNameOf(operand);
  if (type === "f64") return fillValue;
  if (type === "f16") return Math.f16round(fillValue);
  const rounded = Float32Array.of(fillValue);
  if (type === "bf16") bf16.decode(narrowOnCpu(rounded, type), rounded);
  return rounded[0];
}

/** Marks a result with a fill value, so that `compress` and `compare` need no option for it. */
export function withFill<T>(result: T, fillValue: number | undefined): T {
  return fillValue === undefined ? result : Object.assign(result as T & object, { fillValue });
}
