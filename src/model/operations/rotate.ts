// Rotary position embedding (RoPE).

import { kernel } from "../../gpu/kernel.ts";
import type { GpuTensor } from "../../tensors/gpu_tensor.ts";
import type { Tensor } from "../../tensors/types.ts";
import { dispatchEachValue, runStep, type Values } from "./step.ts";

const ROTATE = kernel("model/each_value#rotate");

/** How to rotate the heads of sequences. */
export interface Rotation {
  /** From {@link angleTable}. */
  readonly angles: GpuTensor;
  /** Whether a pair is two neighbours. Otherwise it takes a value from each half of the head. */
  readonly neighbours: boolean;
  /** Its first value is the position of each sequence's first token. Default: 0. */
  readonly start?: Values;
}

/**
 * For each position, the cosine and sine of each pair's angle. A GPU's own are too coarse for
 * angles of hundreds of radians.
 */
export function angleTable(frequencies: Float64Array, positions: number): Tensor<Float32Array> {
  const headSize = 2 * frequencies.length;
  const data = new Float32Array(positions * headSize).map((_, at) => {
    const angle = Math.floor(at / headSize) * frequencies[at % headSize >> 1];
    return at % 2 === 0 ? Math.cos(angle) : Math.sin(angle);
  });
  return { data, shape: [positions, headSize] };
}

/** Rotates every pair of `[sequences, length, heads·headSize]` values by its position's angle. */
export function rotate(values: Values, { angles, neighbours, start }: Rotation): Promise<Values> {
  const { shape } = values;
  const [, length, width] = shape;
  const [, headSize] = angles.shape;
  const apart = neighbours ? 1 : headSize / 2;
  return runStep({
    inputs: { values, angles, start },
    shape,
    definition({ values, angles, start }, results) {
      for (let head = 0; head < values.length; head += headSize) {
        const position = (start?.[0] ?? 0) + Math.floor(head / width) % length;
        for (let pair = 0; pair < headSize / 2; pair++) {
          const at = head + (neighbours ? 2 * pair : pair);
          const cos = angles[position * headSize + 2 * pair];
          const sin = angles[position * headSize + 2 * pair + 1];
          results[at] = values[at] * cos - values[at + apart] * sin;
          results[at + apart] = values[at + apart] * cos + values[at] * sin;
        }
      }
    },
    kernels: (job, { values, angles, start }, results) =>
      dispatchEachValue(job, ROTATE, shape, {
        byRow: { values, results },
        shared: { angles, start },
        params: { continues: start ? 1 : 0, length, headSize, apart },
      }),
  });
}
