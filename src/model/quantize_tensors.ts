// Quantizes a model's tensors one at a time, each by itself.

import { lengthOf } from "../base/arrays.ts";
import type { ProgressOptions } from "../base/progress.ts";
import type { Entry } from "../io/types.ts";
import type { QuantizeOptions } from "../quantize/recipe.ts";
import { byteLength } from "../tensors/describe.ts";
import { countOf } from "../tensors/shape.ts";
import type { QuantizedTensor, Tensor } from "../tensors/types.ts";
import type { Importance } from "./mixes/imatrix.ts";
import { quantizeInSlabs } from "./quantize_in_slabs.ts";
import type { Repacker } from "./repack.ts";
import type { Plan, StoredModel } from "./types.ts";

/** Progress counts values. */
export interface QuantizeTensorsOptions
  extends ProgressOptions, Pick<QuantizeOptions, "device" | "effort"> {
  importance?: Importance;
  /** Without one, the layers of a quantized checkpoint are rounded again. */
  repacker?: Repacker;
}

/** Yields each tensor whose type the plan changes. */
export async function* quantizeTensors(
  model: StoredModel,
  plan: Plan,
  { importance, onProgress, repacker, device, effort, signal }: QuantizeTensorsOptions,
): AsyncGenerator<[string, QuantizedTensor]> {
  const entries = changedBy(plan, model);
  const total = entries.reduce((sum, { shape }) => sum + countOf(shape), 0);
  let done = 0;
  for (const entry of entries) {
    const { name, shape } = entry;
    const onShare = (share: number): void =>
      onProgress?.({ done: done + Math.floor(share * countOf(shape)), total });
    try {
      const options = { device, effort, signal };
      const [tensor, format] = [await entry.read(), plan.get(name)!];
      yield [
        name,
        await repacker?.repack(entry, tensor, format) ??
          await quantizeExperts(tensor, format, importance?.get(name), options, onShare),
      ];
    } catch (error) {
      if (error instanceof Error && !signal?.aborted) error.message += ` (tensor "${name}")`;
      throw error;
    }
    done += countOf(shape);
  }
}

/** The tensors whose type a plan changes. Throws if one is quantized and no checkpoint's layer. */
export function changedBy(plan: Plan, { source, tensors }: StoredModel): Entry[] {
  const entries = [...tensors.values()].filter(({ name, type }) =>
    (plan.get(name) ?? type) !== type
  );
  const quantized = entries.find(({ type, isGathered }) => !isGathered && !/^b?f\d+$/.test(type));
  if (!quantized) return entries;
  throw new TypeError(
    `Cannot quantize "${source}": tensor "${quantized.name}" is ${quantized.type}. ` +
      "Start from the model in f32, f16 or bf16",
  );
}

/** Stacked experts go one by one, since each has its own importance. */
async function quantizeExperts(
  tensor: Tensor | QuantizedTensor,
  format: string,
  importance: Float32Array | undefined,
  options: Pick<QuantizeOptions, "device" | "effort" | "signal">,
  onShare: (share: number) => void,
): Promise<QuantizedTensor> {
  const { shape } = tensor;
  const experts = importance ? countOf(shape.slice(0, -2)) : 1;
  const data = new Uint8Array(byteLength({ format, shape }));
  for (let expert = 0; expert < experts; expert++) {
    const range = (length: number) => [expert, expert + 1].map((at) => at * length / experts);
    const matrix = {
      ...tensor,
      data: tensor.data.subarray(...range(lengthOf(tensor.data))),
      shape: experts === 1 ? shape : shape.slice(-2),
    } as typeof tensor;
    const quantized = await quantizeInSlabs(matrix, format, {
      ...options,
      importance: importance?.subarray(...range(importance.length)),
      onProgress: ({ done, total }) => onShare((expert + done / total) / experts),
    });
    if (experts === 1) return quantized;
    data.set(quantized.data, range(data.byteLength)[0]);
  }
  return { format, shape, data };
}
