// Calibration fails far from its cause: a bad weight shows as bad activations some steps later.

import { hasErrorCode } from "../../base/errors.ts";
import { blameFor, requireFinite } from "../../quantize/faults.ts";
import { operandOf } from "../../tensors/operand.ts";
import { hostFloat32 } from "../../tensors/values.ts";
import type { Model } from "../types.ts";

/** Throws `error`, or a better one that names the tensor at fault or the remedy. */
export async function explainFailure(
  model: Model,
  error: unknown,
  verb: string = "calibrate",
): Promise<never> {
  if (hasErrorCode(error, "OUT_OF_MEMORY")) error.message += ". Fewer tokens take less memory";
  if (hasErrorCode(error, "VALUE_OUT_OF_RANGE")) {
    for (const { name, read } of model.tensors.values()) {
      const action = `${verb} tensor "${name}"`;
      const operand = operandOf(action, await read());
      requireFinite(hostFloat32(operand), blameFor(action, operand, "f32"));
    }
  }
  throw error;
}
