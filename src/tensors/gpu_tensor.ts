// Tensors that stay on a device.

import { tensorOf } from "../formats/stored.ts";
import type { ResolvedFormat } from "../formats/types.ts";
import type { Job } from "../gpu/job.ts";
import type { Memory } from "../gpu/memory.ts";
import { type Dense, denseTensor, type DenseType, typeOfArray } from "./dense.ts";
import { type Holding, Resident } from "./resident.ts";
import { downloadTiled, memoriesOf, type Tiled } from "./tiled.ts";
import type { HostTensor, QuantizedTensor, Tensor } from "./types.ts";

/** A tensor as `download` returns it. */
export type Downloaded = Tensor | QuantizedTensor<ResolvedFormat>;

/** What a tensor on a GPU holds. */
export type TensorHolding = Extract<Holding<Downloaded>, { memories: unknown }> & {
  readonly body: Dense | Tiled;
  readonly shape: readonly number[];
};

/**
 * A tensor on a device, made by `upload` or by an operation. Dispose of it when done. On the device
 * `"cpu"` it holds a copy in host memory, so that the same program runs without a GPU.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { GpuTensor, quantize } from "@fewbits/fewbits";
 *
 * using weights = await quantize(new Float32Array(64), "q8_0", { resident: true });
 * assert(weights instanceof GpuTensor);
 * assert.deepEqual([weights.format, weights.shape], [{ name: "q8_0" }, [64]]);
 * ```
 */
export class GpuTensor<Host extends Downloaded = Downloaded> extends Resident<Host> {
  /** The length of each axis. */
  readonly shape: readonly number[];
  /** How its values are stored. Plain floats have the name f16, f32 or f64. */
  readonly format: ResolvedFormat;
  /** As in {@link Tensor}. */
  declare readonly fillValue?: number;

  /** @internal */
  constructor(holding: Holding<Host>, shape: readonly number[], format: ResolvedFormat) {
    super(holding);
    this.shape = [...shape];
    this.format = { ...format };
  }
}

/** Any tensor, on the host or on a device. */
export type AnyTensor = HostTensor | GpuTensor;

/** The resident tensor of plain floats that `job` wrote into `memory`. */
export function residentDense(
  job: Job,
  shape: readonly number[],
  type: DenseType,
  memory: Memory,
): GpuTensor {
  const holding: TensorHolding = {
    backend: job.gpu,
    shape,
    memories: [memory],
    verdicts: job.keep(memory),
    body: { kind: "dense", type, bytes: memory },
    toHost: async (reader) => denseTensor(type, shape, await reader.read(memory)),
  };
  return new GpuTensor(holding, shape, { name: type });
}

/** The resident tensor for a matrix that `job` wrote. */
export function residentTiled(job: Job, shape: readonly number[], matrix: Tiled): GpuTensor {
  const memories = memoriesOf(matrix);
  const holding: TensorHolding = {
    backend: job.gpu,
    shape,
    memories,
    verdicts: job.keep(...memories),
    body: matrix,
    toHost: async (reader) => tensorOf(await downloadTiled(reader, matrix), shape),
  };
  return new GpuTensor(holding, shape, matrix.tiling.traits.format);
}

/** The resident tensor on the device `"cpu"` that takes over `host`. */
export function residentOnCpu(host: Downloaded): GpuTensor {
  const format = "format" in host ? host.format : { name: typeOfArray(host.data)! };
  return new GpuTensor({ backend: "cpu", host }, host.shape, format);
}
