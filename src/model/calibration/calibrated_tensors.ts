// The tensors of a calibrated model, as the writer takes them.

import { describeFormat } from "../../tensors/describe.ts";
import { changedBy, quantizeTensors } from "../quantize_tensors.ts";
import type { RunOptions } from "../stages.ts";
import type { Model, Plan } from "../types.ts";
import type { ArrivingTensors } from "../write_model.ts";
import { calibrate } from "./calibrate.ts";
import type { CalibrationText } from "./calibration_text.ts";
import { explainFailure } from "./explain.ts";

/** Yields every tensor that the plan changes. It asks for the text only if one of them needs it. */
export async function* calibratedTensors(
  model: Model,
  plan: Plan,
  text: CalibrationText,
  options: RunOptions,
): ArrivingTensors {
  const [floats, rounded] = [new Map<string, string>(), new Map<string, string>()];
  for (const { name } of changedBy(plan, model)) {
    const format = plan.get(name)!;
    (describeFormat(format).family === "float" ? floats : rounded).set(name, format);
  }
  yield* quantizeTensors(model, floats, { ...options, onProgress: undefined });
  try {
    if (rounded.size > 0) yield* calibrate(model, rounded, await text(), options);
  } catch (error) {
    await explainFailure(model, error);
  }
}
