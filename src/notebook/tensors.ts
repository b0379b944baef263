// What studies and charts need to know of a tensor, wherever it lives.

import { asDevice, type Device } from "../gpu/backend.ts";
import type { Field } from "../io/types.ts";
import { fetchValues } from "../tensors/download.ts";
import { fillOf } from "../tensors/fill.ts";
import type { AnyTensor } from "../tensors/gpu_tensor.ts";
import { operandOf } from "../tensors/operand.ts";
import { backendOf, type DeviceOptions } from "../tensors/placement.ts";

/** A tensor's values on the host, not always a copy, and its fill value rounded to their type. */
export async function onHost(
  action: string,
  tensor: AnyTensor,
  fillValue?: number,
): Promise<Field> {
  const operand = operandOf(action, tensor);
  const data = await fetchValues(tensor, operand);
  return { data, shape: operand.shape, fillValue: fillOf(action, tensor, operand, fillValue) };
}

/** Whether a value of a field is data: finite, and not the fill value. */
export function isValid({ fillValue }: Field, value: number): boolean {
  return Number.isFinite(value) && value !== fillValue;
}

/** The device that a study of `tensor` runs on. An empty one has no figures, and is refused. */
export async function deviceFor(
  action: string,
  tensor: AnyTensor,
  { device }: DeviceOptions,
): Promise<Device> {
  const operand = operandOf(action, tensor);
  if (operand.shape.includes(0)) throw new RangeError(`Cannot ${action}: the tensor is empty`);
  return asDevice(await backendOf(action, operand.home, device));
}
