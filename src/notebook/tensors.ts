// What studies and charts need to know of a tensor, wherever it lives.

import type { Device } from "../gpu/backend.ts";
import { download } from "../tensors/download.ts";
import type { AnyTensor } from "../tensors/gpu_tensor.ts";
import { operandOf } from "../tensors/operand.ts";
import { type DeviceOptions, placeOf } from "../tensors/placement.ts";
import type { Field } from "../io/types.ts";
import { hostValues } from "../tensors/values.ts";

/** A tensor's values on the host, with its fill value as its type holds it. They may be its own. */
export async function onHost(
  action: string,
  tensor: AnyTensor,
  fillValue: number | undefined = (tensor as Field)?.fillValue,
): Promise<Field> {
  const operand = operandOf(action, tensor);
  const data = hostValues(operand.home ? operandOf(action, await download(tensor)) : operand);
  const [rounded] = data.slice(0, 1).fill(fillValue ?? NaN);
  return { data, shape: operand.shape, fillValue: fillValue && rounded };
}

/** Whether a value of a field is data: finite, and not the fill value. */
export function isValid({ fillValue }: Field, value: number): boolean {
  return Number.isFinite(value) && value !== fillValue;
}

/** Throws if a shape has no values, since a study of none has no figures. */
function assertValues(action: string, shape: readonly number[]): void {
  if (shape.includes(0)) throw new RangeError(`Cannot ${action}: the tensor is empty`);
}

/** The device that a call on `tensors` runs on. */
export async function deviceFor(
  action: string,
  tensors: readonly AnyTensor[],
  { device }: DeviceOptions,
): Promise<Device> {
  const operands = tensors.map((tensor) => operandOf(action, tensor));
  for (const { shape } of operands) assertValues(action, shape);
  const { backend } = await placeOf(action, operands, { device });
  return backend === "cpu" ? backend : backend.device;
}
