// Sweeps a model's matrices with their errors weighted by an imatrix.

import { lengthOf } from "../base/arrays.ts";
import type { HubOptions } from "../io/hub/options.ts";
import { toTensorFile } from "../io/tensor_file.ts";
import type { TensorFile } from "../io/types.ts";
import { combineSweeps, sweep, type SweepOptions, type SweepRow } from "../metrics/sweep/sweep.ts";
import { countOf } from "../tensors/shape.ts";
import type { QuantizedTensor, Tensor } from "../tensors/types.ts";
import { type Importance, importanceFor, readImatrix } from "./mixes/imatrix.ts";
import { openStoredModel } from "./open_model.ts";

/** A model, and the importance of those of its tensors that its imatrix covers. */
export interface WeightedModel {
  file: TensorFile;
  importance: Importance;
}

/** Opens a model under the names that its imatrix has, which are GGUF's. */
export async function openWithImatrix(
  source: string,
  imatrixSource: string,
  options: HubOptions,
): Promise<WeightedModel> {
  const imatrix = await readImatrix(imatrixSource, options);
  const model = await openStoredModel(source, options);
  const entries = [...model.tensors.values()];
  return {
    file: toTensorFile(source, { kind: "gguf", entries, metadata: model.metadata }),
    importance: importanceFor(model, imatrix),
  };
}

/** A sweep, with `weightedSqnr` if there is an `importance`. Each stacked expert has its own. */
export async function sweepWeighted(
  tensor: Tensor | QuantizedTensor,
  importance: Float32Array | undefined,
  options: SweepOptions,
): Promise<SweepRow[]> {
  if (!importance) return await sweep(tensor, options);
  const experts = countOf(tensor.shape.slice(0, -2));
  const sweeps: SweepRow[][] = [];
  for (let expert = 0; expert < experts; expert++) {
    const shareOf = (length: number): number[] =>
      [expert, expert + 1].map((edge) => edge * length / experts);
    const data = tensor.data.subarray(...shareOf(lengthOf(tensor.data)));
    sweeps.push(
      await sweep({ ...tensor, data, shape: tensor.shape.slice(-2) } as typeof tensor, {
        ...options,
        importance: importance.subarray(...shareOf(importance.length)),
        isWeighted: true,
        onProgress: ({ done, total }) =>
          options.onProgress?.({ done: expert * total + done, total: experts * total }),
      }),
    );
  }
  return combineSweeps(sweeps);
}
